/* Submissions, and how they are shown. What is not there fails the transaction with ERROR_NOT_FOUND. */
#pragma once

#include "daemon/store/judgings.h"
#include "daemon/store/tokens.h"

struct submission_order {
    const struct token *token;
    const char *problem; /* or NULL, and then: */
    const struct problem *own_problem;
    const char *contestant, *language;
    GBytes *source;
    const char *idempotency_key, *callback_url, *alias;
    const json_t *attributes;
};

/* The submission that the order's idempotency key made, or -1. The key of another order is a conflict. */
int64_t submissions_find_repeat(struct db *db, const struct submission_order *order);
int64_t submissions_add(struct db *db, const struct submission_order *order, struct task *ret_ticket);

/* Graders and admins see secret tests. */
bool token_sees_secrets(const struct token *token);

json_t *submissions_describe(struct db *db, int64_t id, const struct token *viewer);
/* Its current judging or, if `wanted` is not -1, that one. */
int64_t submissions_judging(struct db *db, int64_t id, int64_t wanted, const struct token *viewer);
/* For graders, admins and the token that sent it. */
GBytes *submissions_source(struct db *db, int64_t id, const struct token *viewer);
GBytes *submissions_compile_output(struct db *db, int64_t id);
/* Every judging, and every decision of a grader or admin. */
json_t *submissions_history(struct db *db, int64_t id);
bool submissions_is_done(struct db *db, int64_t id);

struct submission_filter {
    const char *problem, *contestant;
};

/* Newest first. A submitter's list has what its own token sent. */
json_t *submissions_list(struct db *db, const struct submission_filter *filter, const struct token *viewer,
                         const struct page *page);

void submissions_disqualify(struct db *db, int64_t id, bool disqualified, const char *note,
                            const struct token *admin);

/* {id, token, revision, judging, attributes}, or NULL; by alias, or else by id. */
json_t *submissions_find_alias(struct db *db, const char *alias, int64_t id);
/* Only for one that belongs to no problem. */
void submissions_delete(struct db *db, int64_t id);
