/* Tokens, and the key that signs callbacks. */
#include "api/v1/handlers.h"
#include "daemon/base/log.h"
#include "daemon/store/callbacks.h"

static json_t *render_token(const struct request *request, struct db *db, const void *record)
{
    const struct token *token = record;
    return json_object_of({"id", json_integer(token->id)}, {"name", json_text(token->name)},
                          {"role", json_choice(token->role, role_names)},
                          {"created_at", json_time(token->created_us)},
                          {"revoked_at", json_time(token->revoked_us)});
}

json_t *get_own_token(struct request *request, GError **error)
{
    const struct token *token = &request->token;
    return json_pack("{sI ss ss}", "id", (json_int_t)token->id, "name", token->name, "role",
                     role_names[token->role]);
}

json_t *post_token(struct request *request, GError **error)
{
    const char *name = NULL;
    int role = 0;
    const struct field fields[] = {
        {"name", .label = &name, .min = 1, .max = TOKEN_NAME_MAX, .required = true},
        {"role", .choice = &role, .choices = role_names, .required = true},
        {0},
    };
    struct hash secret = hash_random();
    json_auto_t *body = request_fields(request, fields, error);
    struct token token;
    if (!body || !service_add_token(request->service, secret.hex, name, (enum role)role, &token, error))
        return NULL;
    json_t *record = render_token(request, NULL, &token);
    log_event("token_created", "{sO ss}", "token", record, "by", request->token.name);
    json_object_set_new(record, "token", json_string(secret.hex));
    request->reply.status = 201;
    return record;
}

json_t *list_tokens(struct request *request, GError **error)
{
    return request_list(request, "tokens", tokens_list, render_token, error);
}

json_t *delete_token(struct request *request, GError **error)
{
    int64_t id = request_number(request, error);
    struct token token;
    if (id < 0 || !service_revoke_token(request->service, id, &token, error))
        return NULL;
    json_t *record = render_token(request, NULL, &token);
    log_event("token_revoked", "{sO ss}", "token", record, "by", request->token.name);
    return record;
}

static json_t *render_callback(const struct request *request, struct db *db, const void *record)
{
    const struct callback *callback = record;
    return json_object_of(
        {"id", json_integer(callback->id)}, {"submission", json_integer(callback->submission)},
        {"url", json_text(callback->url)}, {"attempts", json_integer(callback->attempts)},
        {"due_at", json_time(callback->due_us)}, {"last_error", json_text(callback->last_error)});
}

json_t *list_callbacks(struct request *request, GError **error)
{
    json_t *list = request_list(request, "callbacks", callbacks_list, render_callback, error);
    json_object_set_new(list, "secret",
                        json_text(callback_secret(request->service->config, request->service->store)));
    return list;
}
