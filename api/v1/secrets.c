/* Tokens, and the key that signs callbacks. */
#include "api/v1/handlers.h"
#include "daemon/base/log.h"
#include "daemon/service/callback_sender.h"
#include "daemon/store/callbacks.h"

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
    json_t *record =
        body ? tokens_add(request->service->store, secret.hex, name, (enum role)role, error) : NULL;
    if (!record)
        return NULL;
    log_event("token_created", "{sO ss}", "token", record, "by", request->token.name);
    json_object_set_new(record, "token", json_string(secret.hex));
    request->reply.status = 201;
    return record;
}

json_t *list_tokens(struct request *request, GError **error)
{
    return request_list(request, tokens_list, error);
}

json_t *delete_token(struct request *request, GError **error)
{
    int64_t id = request_number(request, error);
    json_t *record = id < 0 ? NULL : tokens_revoke(request->service->store, id, error);
    if (record)
        log_event("token_revoked", "{sO ss}", "token", record, "by", request->token.name);
    return record;
}

json_t *list_callbacks(struct request *request, GError **error)
{
    json_t *list = request_list(request, callbacks_list, error);
    json_object_set_new(list, "secret", json_string(callback_secret(request->service)));
    return list;
}
