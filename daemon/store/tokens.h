/* Bearer tokens. Only their hashes are kept. */
#pragma once

#include "daemon/store/store.h"

enum role { ROLE_SUBMITTER, ROLE_GRADER, ROLE_ADMIN, ROLE_WORKER };
extern const char *const role_names[];

enum { TOKEN_NAME_MAX = 100 };

struct token {
    int64_t id;
    enum role role;
    char name[TOKEN_NAME_MAX + 1];
};

void tokens_load(struct store *store, struct db *db);
/* Does not touch the database. */
bool tokens_find(struct store *store, const char *secret, struct token *ret_token);
/* Returns the token's record. A secret that is known already, even if revoked, stays as it is. */
json_t *tokens_add(struct store *store, const char *secret, const char *name, enum role role, GError **error);
json_t *tokens_revoke(struct store *store, int64_t id, GError **error);
json_t *tokens_list(struct db *db, const struct page *page);
