/* Flags as graders see them, and graders' decisions. */
#pragma once

#include "daemon/store/submissions.h"

enum decision { DECISION_ACCEPT, DECISION_RERUN, DECISION_VOID };
extern const char *const decision_names[];
extern const char *const flag_state_names[];

/* NULL or -1 where any will do. */
struct flag_filter {
    const char *state, *problem, *kind;
    int64_t submission;
};

json_t *flags_list(struct db *db, const struct flag_filter *filter, const struct page *page);
/* With `fellows`, also every run of the same test in the same judging. */
json_t *flags_describe(struct store *store, struct db *db, int64_t id, bool fellows);

int64_t flags_count_open(struct db *db);

struct review {
    int64_t flag, submission; /* one of them is -1; a submission stands for all its open flags */
    enum decision decision;
    const char *note;
    const struct token *grader;
};

/* Returns the judging that must be reconsidered, and adds the ids of the decided flags to `decided`. */
int64_t flags_review(struct db *db, const struct review *review, json_t *decided);
