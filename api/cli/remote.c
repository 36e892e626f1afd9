#include "api/cli/remote.h"

#include "daemon/base/text.h"

#define TOKEN_ADVICE "set CYCLEJUDGE_TOKEN; the first one is in admin.token in the daemon's data folder"

struct client *remote_client(GError **error)
{
    static struct client *client;
    const char *url = g_getenv("CYCLEJUDGE_URL"), *given = g_getenv("CYCLEJUDGE_TOKEN");
    g_autofree char *token = text_trimmed(given ? given : "");
    if (!*token)
        g_set_error(error, ERROR_DOMAIN, ERROR_UNAUTHORIZED, "there is no token: " TOKEN_ADVICE);
    else if (!client)
        client = client_new(url && *url ? url : "http://127.0.0.1:7380", token);
    return client;
}

json_t *remote_call(const struct call *call, GError **error)
{
    struct client *client = remote_client(error);
    g_autoptr(GError) fault = NULL;
    json_t *reply = client ? client_call(client, call, &fault) : NULL;
    if (!fault)
        return reply;
    const char *advice = error_code(fault) == ERROR_UNAUTHORIZED ? "; " TOKEN_ADVICE
                         : error_code(fault) == ERROR_FORBIDDEN  ? "; set CYCLEJUDGE_TOKEN to one that may"
                         : g_str_has_prefix(fault->message, "cannot reach")
                             ? "; start cyclejudge serve, or set CYCLEJUDGE_URL"
                             : "";
    g_set_error(error, ERROR_DOMAIN, error_code(fault), "%s%s", fault->message, advice);
    return NULL;
}

json_t *remote_send(const char *method, const GString *path, json_t *body, GError **error)
{
    json_auto_t *owned = body;
    return remote_call(&(struct call){method, path->str, .json = owned}, error);
}

json_t *remote_list(const GString *path, const char *key, GError **error)
{
    json_auto_t *whole = NULL;
    do {
        g_autoptr(GString) next = g_string_new(path->str);
        path_add(next, "limit", "1000");
        path_add(next, "cursor", get_text(whole, "next_cursor"));
        json_auto_t *page = remote_send("GET", next, NULL, error);
        if (!page)
            return NULL;
        if (whole)
            json_array_extend(json_object_get(whole, key), json_object_get(page, key));
        whole = whole ? whole : json_incref(page);
        json_object_set(whole, "next_cursor", json_object_get(page, "next_cursor"));
    } while (get_text(whole, "next_cursor"));
    return g_steal_pointer(&whole);
}

GString *path_new(const char *prefix, const char *id, const char *suffix)
{
    return g_string_append(g_string_append_uri_escaped(g_string_new(prefix), id, NULL, false), suffix);
}

void path_add(GString *path, const char *key, const char *value)
{
    if (!value)
        return;
    g_string_append_printf(path, "%c%s=", strchr(path->str, '?') ? '&' : '?', key);
    g_string_append_uri_escaped(path, value, NULL, false);
}

void path_add_number(GString *path, const char *key, int64_t value)
{
    g_autofree char *digits = value ? g_strdup_printf("%" PRId64, value) : NULL;
    path_add(path, key, digits);
}

json_t *json_option(const char *text)
{
    return text ? json_text(text) : NULL;
}

bool remote_wants_text(const struct invocation *invocation, const json_t *reply)
{
    if (reply && invocation->json)
        print_json(reply);
    return reply && !invocation->json;
}
