/* Validates an untrusted JSON object against a table of its fields, and stores their values. A field that is
 * not in the table is an error. One that is absent or null leaves its target as it was. */
#pragma once

#include "daemon/base/json.h"

/* The largest whole number that every JSON reader keeps exact. */
#define ID_NUMBER_MAX (INT64_C(1) << 53)

struct field {
    const char *name;
    /* Exactly one target is set. Texts and values belong to the object. */
    int64_t *integer; /* from min to max */
    double *real;     /* likewise */
    bool *flag;
    int *choice;        /* an index into choices */
    int64_t *time_us;   /* RFC 3339 */
    const char **text;  /* of min to max bytes, without NUL */
    const char **label; /* likewise, without control characters */
    json_t **string;    /* of any content */
    GBytes **base64;    /* the caller frees it, even after a failure */
    json_t **object;
    json_t **array; /* of min to max items */
    int64_t min, max;
    const char *const *choices; /* ends with NULL */
    bool required;
};

/* `fields` ends with an entry without a name. `prefix` goes before names in messages: "limits.". */
bool fields_read(json_t *object, const char *prefix, const struct field *fields, GError **error);

/* Turns texts that spell a number or a truth value into one, where the field wants that. */
void fields_coerce(json_t *object, const struct field *fields);
/* The index of `text` among `choices`, or -1 and an error that lists them. */
int choice_parse(const char *name, const char *text, const char *const *choices, GError **error);
/* The name of a choice, or NULL for -1. */
const char *choice_name(int choice, const char *const *choices);
/* A set of 1 << choice, to and from an array of their names. Unknown names are left out. */
json_t *choice_set_to_json(unsigned set, const char *const *choices);
unsigned choice_set_from_json(const json_t *names, const char *const *choices);
/* Checks the form of an id of a problem, contest, language or worker. */
bool id_check(const char *what, const char *id, GError **error);
