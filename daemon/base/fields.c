#include "daemon/base/fields.h"

enum { ID_MAX = 64 };

int choice_parse(const char *name, const char *text, const char *const *choices, GError **error)
{
    for (int i = 0; text && choices[i]; i++)
        if (g_str_equal(text, choices[i]))
            return i;
    g_autofree char *list = g_strjoinv(", ", (char **)choices);
    g_set_error(error, ERROR_DOMAIN, ERROR_INVALID, "%s: must be one of %s", name, list);
    return -1;
}

const char *choice_name(int choice, const char *const *choices)
{
    return choice < 0 ? NULL : choices[choice];
}

json_t *choice_set_to_json(unsigned set, const char *const *choices)
{
    json_t *names = json_array();
    for (int i = 0; choices[i]; i++)
        if (set & (1U << i))
            json_array_append_new(names, json_string(choices[i]));
    return names;
}

unsigned choice_set_from_json(const json_t *names, const char *const *choices)
{
    unsigned set = 0;
    for (int i = 0; choices[i]; i++)
        set |= (unsigned)json_has_text(names, choices[i]) << i;
    return set;
}

bool id_check(const char *what, const char *id, GError **error)
{
    size_t length = strspn(id, G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS "._-");
    if (g_ascii_isalnum(id[0]) && !id[length] && length <= ID_MAX)
        return true;
    return error_set(
        error, ERROR_INVALID,
        "%s: an id is 1 to %d letters, digits, '.', '_' and '-', and starts with a letter or digit", what,
        ID_MAX);
}

static bool read_number(const struct field *field, const char *name, const json_t *value, GError **error)
{
    double number = json_number_value(value);
    if (!(field->integer ? json_is_integer(value) : json_is_number(value)) || number < (double)field->min ||
        number > (double)field->max)
        return error_set(error, ERROR_INVALID, "%s: must be %s from %" PRId64 " to %" PRId64, name,
                         field->integer ? "a whole number" : "a number", field->min, field->max);
    if (field->integer)
        *field->integer = json_integer_value(value);
    else
        *field->real = number;
    return true;
}

static bool read_string(const struct field *field, const char *name, json_t *value, GError **error)
{
    if (!json_is_string(value))
        return error_set(error, ERROR_INVALID, "%s: must be a string", name);
    const char *text = json_string_value(value);
    int64_t size = (int64_t)json_string_length(value);
    if (field->string) {
        *field->string = value;
        return true;
    }
    if (field->base64)
        return (*field->base64 = base64_parse(text, (size_t)size)) ||
               error_set(error, ERROR_INVALID, "%s: is not base64", name);
    if ((int64_t)strlen(text) != size)
        return error_set(error, ERROR_INVALID, "%s: must not contain NUL", name);
    if (field->choice)
        return (*field->choice = choice_parse(name, text, field->choices, error)) >= 0;
    if (field->time_us)
        return (*field->time_us = time_parse(text)) >= 0 ||
               error_set(error, ERROR_INVALID, "%s: must be a time like 2030-01-31T09:00:00Z", name);
    if (size < field->min || size > field->max)
        return error_set(error, ERROR_INVALID, "%s: must be %" PRId64 " to %" PRId64 " bytes long", name,
                         field->min, field->max);
    for (const char *c = text; field->label && *c; c = g_utf8_next_char(c))
        if (g_unichar_iscntrl(g_utf8_get_char(c)))
            return error_set(error, ERROR_INVALID, "%s: must not contain control characters", name);
    *(field->label ? field->label : field->text) = text;
    return true;
}

static bool read_array(const struct field *field, const char *name, json_t *value, GError **error)
{
    int64_t size = (int64_t)json_array_size(value);
    *field->array = value;
    return (json_is_array(value) && size >= field->min && size <= field->max) ||
           error_set(error, size > field->max ? ERROR_TOO_LARGE : ERROR_INVALID,
                     "%s: must be an array of %" PRId64 " to %" PRId64 " items", name, field->min,
                     field->max);
}

static bool read_field(const struct field *field, const char *name, json_t *value, GError **error)
{
    if (!value || json_is_null(value))
        return !field->required || error_set(error, ERROR_INVALID, "%s: is required", name);
    if (field->integer || field->real)
        return read_number(field, name, value, error);
    if (field->array)
        return read_array(field, name, value, error);
    if (field->flag) {
        *field->flag = json_is_true(value);
        return json_is_boolean(value) || error_set(error, ERROR_INVALID, "%s: must be true or false", name);
    }
    if (field->object) {
        *field->object = value;
        return json_is_object(value) || error_set(error, ERROR_INVALID, "%s: must be an object", name);
    }
    return read_string(field, name, value, error);
}

bool fields_read(json_t *object, const char *prefix, const struct field *fields, GError **error)
{
    if (object && !json_is_object(object))
        return error_set(error, ERROR_INVALID, "%.*s: must be an object", MAX((int)strlen(prefix) - 1, 0),
                         prefix);
    const char *key = NULL;
    json_t *value = NULL;
    json_object_foreach(object, key, value) {
        const struct field *field = fields;
        while (field->name && !g_str_equal(field->name, key))
            field++;
        if (!field->name)
            return error_set(error, ERROR_INVALID, "%s%.100s: unknown field", prefix, key);
    }
    for (const struct field *field = fields; field->name; field++) {
        char name[128];
        g_strlcpy(name, prefix, sizeof name);
        g_strlcat(name, field->name, sizeof name);
        if (!read_field(field, name, json_object_get(object, field->name), error))
            return false;
    }
    return true;
}

void fields_coerce(json_t *object, const struct field *fields)
{
    for (const struct field *field = fields; field->name; field++) {
        const char *text = get_text(object, field->name);
        json_t *typed = text && (field->integer || field->real || field->flag)
                            ? json_loads(text, JSON_DECODE_ANY, NULL)
                            : NULL;
        if (typed)
            json_object_set_new(object, field->name, typed);
    }
}
