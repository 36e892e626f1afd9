/* Our conventions on top of jansson. A number that is missing is -1 or NAN in C, and null in JSON. */
#pragma once

#include "daemon/base/error.h"

#include <jansson.h>
#include <stdint.h>

json_t *json_integer_or_null(int64_t value);
json_t *json_real_or_null(double value);
/* These make a string of any bytes, replacing what is not UTF-8. A NULL text gives JSON's null. */
json_t *json_text(const char *text);
json_t *json_bytes(GBytes *bytes);
/* An array of the texts. `texts` may be NULL. */
json_t *json_texts(char *const *texts);
/* An array from one of int64_t. */
json_t *json_integers(const GArray *integers);
json_t *json_base64(GBytes *bytes);
/* Microseconds since 1970 as RFC 3339, or null for -1. */
json_t *json_time(int64_t time_us);
/* The name of a choice, or null for -1. */
json_t *json_choice(int choice, const char *const *choices);

struct json_member {
    const char *key;
    json_t *value;
};

/* json_object_of({"id", json_integer(1)}, ...) makes an object that takes over the values. The keys must be
 * UTF-8. */
#define json_object_of(...) json_object_of_members((const struct json_member[]){__VA_ARGS__, {0}})
json_t *json_object_of_members(const struct json_member *members);

#define JSON_FORMAT (JSON_COMPACT | JSON_ENCODE_ANY | JSON_REAL_PRECISION(10))
char *json_compact(const json_t *value);

/* These read a member without validating it. A missing one gives -1, NAN, NULL or false. */
int64_t get_integer(const json_t *object, const char *key);
double get_real(const json_t *object, const char *key);
const char *get_text(const json_t *object, const char *key);
/* Copies the texts of an array. NULL if the array is missing or empty. */
char **get_texts(const json_t *object, const char *key);
bool get_bool(const json_t *object, const char *key);
bool json_has_text(const json_t *array, const char *text);

/* Parses an object from outside. Depth and the number of values are bounded before memory is spent. */
json_t *json_parse_object(const char *text, size_t size, size_t values_max, GError **error);

/* These return NULL or -1 for text that is not what they parse. Base64 may be wrapped over lines. */
GBytes *base64_parse(const char *text, size_t size);
int64_t time_parse(const char *text);
