#include "api/cli/remote.h"

static bool is_action(const struct invocation *invocation, const char *action, int operands)
{
    return invocation->count == operands + 1 && g_str_equal(invocation->words[0], action);
}

int token_main(struct invocation *invocation)
{
    const struct syntax syntax = {
        "create NAME ROLE | list | revoke ID", 1, 3, OPTION_JSON,
        "A role is submitter, grader, admin or worker. A new token is shown only once."};
    invocation_parse(invocation, &syntax, NULL);
    char **words = invocation->words;
    bool revoking = is_action(invocation, "revoke", 1);
    g_autoptr(GString) path = revoking ? path_new("/v1/tokens/", words[1], "") : g_string_new("/v1/tokens");
    g_autoptr(GError) error = NULL;
    json_auto_t *reply = NULL;
    if (is_action(invocation, "create", 2)) {
        reply = remote_send(
            "POST", path, json_pack("{so so}", "name", json_option(words[1]), "role", json_option(words[2])),
            &error);
        if (remote_wants_text(invocation, reply))
            print("%s\n", get_text(reply, "token"));
    } else if (is_action(invocation, "list", 0)) {
        if (remote_wants_text(invocation, reply = remote_list(path, "tokens", &error)))
            print_table((const struct column[]){{"id", "id", STYLE_NUMBER},
                                                {"name", "name"},
                                                {"role", "role"},
                                                {"created", "created_at"},
                                                {"revoked", "revoked_at"},
                                                {0}},
                        json_object_get(reply, "tokens"));
    } else if (revoking) {
        if (remote_wants_text(invocation, reply = remote_send("DELETE", path, NULL, &error)))
            print("Token %" PRId64 " (%s) is revoked.\n", get_integer(reply, "id"), get_text(reply, "name"));
    } else {
        invocation_refuse(invocation, "it takes %s", syntax.operands);
    }
    return exit_status(error);
}
