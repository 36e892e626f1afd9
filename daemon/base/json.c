#include "daemon/base/json.h"

#include "daemon/base/text.h"

#include <math.h>

enum { DEPTH_MAX = 16 };

json_t *json_integer_or_null(int64_t value)
{
    return value < 0 ? json_null() : json_integer(value);
}

json_t *json_real_or_null(double value)
{
    return isfinite(value) ? json_real(value) : json_null();
}

static json_t *valid_string(const char *bytes, size_t size)
{
    json_t *string = json_stringn(size ? bytes : "", size);
    if (string)
        return string;
    g_autofree char *text = g_utf8_make_valid(bytes, (gssize)size);
    return json_string(text);
}

json_t *json_text(const char *text)
{
    return text ? valid_string(text, strlen(text)) : json_null();
}

json_t *json_bytes(GBytes *bytes)
{
    return valid_string(g_bytes_get_data(bytes, NULL), g_bytes_get_size(bytes));
}

json_t *json_texts(char *const *texts)
{
    json_t *list = json_array();
    for (; texts && *texts; texts++)
        json_array_append_new(list, json_text(*texts));
    return list;
}

json_t *json_integers(const GArray *integers)
{
    json_t *list = json_array();
    for (guint i = 0; i < integers->len; i++)
        json_array_append_new(list, json_integer(g_array_index(integers, int64_t, i)));
    return list;
}

json_t *json_base64(GBytes *bytes)
{
    g_autofree char *text = g_base64_encode(g_bytes_get_data(bytes, NULL), g_bytes_get_size(bytes));
    return json_string_nocheck(text);
}

json_t *json_time(int64_t time_us)
{
    if (time_us < 0)
        return json_null();
    time_t seconds = time_us / G_USEC_PER_SEC;
    struct tm utc;
    char text[32];
    strftime(text, sizeof text, "%FT%T", gmtime_r(&seconds, &utc));
    return json_sprintf("%s.%06dZ", text, (int)(time_us % G_USEC_PER_SEC));
}

json_t *json_choice(int choice, const char *const *choices)
{
    return choice < 0 ? json_null() : json_string_nocheck(choices[choice]);
}

json_t *json_object_of_members(const struct json_member *members)
{
    json_t *object = json_object();
    for (; members->key; members++)
        json_object_set_new_nocheck(object, members->key, members->value);
    return object;
}

char *json_compact(const json_t *value)
{
    return json_dumps(value, JSON_FORMAT);
}

int64_t get_integer(const json_t *object, const char *key)
{
    const json_t *value = json_object_get(object, key);
    return json_is_integer(value) ? json_integer_value(value) : -1;
}

double get_real(const json_t *object, const char *key)
{
    const json_t *value = json_object_get(object, key);
    return json_is_number(value) ? json_number_value(value) : NAN;
}

const char *get_text(const json_t *object, const char *key)
{
    return json_string_value(json_object_get(object, key));
}

char **get_texts(const json_t *object, const char *key)
{
    const json_t *array = json_object_get(object, key);
    g_autoptr(GStrvBuilder) builder = g_strv_builder_new();
    for (size_t i = 0; i < json_array_size(array); i++)
        if (json_is_string(json_array_get(array, i)))
            g_strv_builder_add(builder, json_string_value(json_array_get(array, i)));
    return json_array_size(array) > 0 ? g_strv_builder_end(builder) : NULL;
}

bool get_bool(const json_t *object, const char *key)
{
    return json_is_true(json_object_get(object, key));
}

bool json_has_text(const json_t *array, const char *text)
{
    for (size_t i = 0; i < json_array_size(array); i++)
        if (!g_strcmp0(json_string_value(json_array_get(array, i)), text))
            return true;
    return false;
}

static bool check_shape(const char *text, size_t size, size_t values_max, GError **error)
{
    size_t values = 0;
    long depth = 0;
    bool quoted = false;
    for (size_t i = 0; i < size; i++) {
        char c = text[i];
        if (quoted && c == '\\')
            i++;
        else if (c == '"')
            quoted = !quoted;
        else if (quoted)
            continue;
        depth += !quoted * ((c == '[' || c == '{') - (c == ']' || c == '}'));
        values += !quoted && (c == ',' || c == '[' || c == '{');
        if (depth > DEPTH_MAX)
            return error_set(error, ERROR_TOO_LARGE, "the JSON is nested more than %d deep", DEPTH_MAX);
        if (values > values_max)
            return error_set(error, ERROR_TOO_LARGE, "the JSON has more than %zu values", values_max);
    }
    return true;
}

json_t *json_parse_object(const char *text, size_t size, size_t values_max, GError **error)
{
    size_t bom = text_bom_size(text, size);
    text += bom;
    size -= bom;
    if (!check_shape(text, size, values_max, error))
        return NULL;
    json_error_t fault;
    json_auto_t *value = json_loadb(size ? text : "", size, JSON_REJECT_DUPLICATES | JSON_ALLOW_NUL, &fault);
    if (!value)
        g_set_error(error, ERROR_DOMAIN, ERROR_MALFORMED, "not valid JSON at line %d, column %d: %s",
                    fault.line, fault.column, fault.text);
    else if (!json_is_object(value))
        g_set_error(error, ERROR_DOMAIN, ERROR_MALFORMED, "the JSON must be an object");
    return json_is_object(value) ? g_steal_pointer(&value) : NULL;
}

/* GLib's decoder skips what it does not know and needs the padding, so the text is checked and padded. */
GBytes *base64_parse(const char *text, size_t size)
{
    g_autofree char *digits = g_malloc(size + 4);
    size_t length = 0;
    for (size_t i = 0; i < size; i++) {
        if (g_ascii_isalnum(text[i]) || text[i] == '+' || text[i] == '/')
            digits[length++] = text[i];
        else if (text[i] != '=' && !g_ascii_isspace(text[i]))
            return NULL;
    }
    if (length % 4 == 1)
        return NULL;
    g_strlcpy(digits + length, "==", (4 - length % 4) % 4 + 1);
    void *bytes = g_base64_decode(digits, &length);
    return g_bytes_new_take(bytes, length);
}

int64_t time_parse(const char *text)
{
    g_autoptr(GDateTime) time = g_date_time_new_from_iso8601(text, NULL);
    if (!time || g_date_time_to_unix(time) < 0)
        return -1;
    return g_date_time_to_unix(time) * G_USEC_PER_SEC + g_date_time_get_microsecond(time);
}
