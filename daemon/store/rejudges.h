/* Judging submissions again. Their earlier judgings are kept, and rank until the new ones are done. */
#pragma once

#include "daemon/store/submissions.h"

/* Exactly one of the first four is set. */
struct rejudge_order {
    int64_t submission;
    const char *problem, *contest;
    const GArray *leaders; /* ids of submissions, to be measured side by side with `repeats` */
    int64_t repeats;
    bool stale_only;
    const json_t *scope; /* how the order is shown */
    const struct token *admin;
    /* Whether any machine has the class. A problem whose class has gone is free to move. */
    bool (*class_is_present)(const char *machine_class, void *data);
    void *data;
};

/* Appends the new judgings to `tickets`, and returns the rejudge's id. */
int64_t rejudges_add(struct db *db, const struct rejudge_order *order, GArray *tickets);
json_t *rejudges_describe(struct db *db, int64_t id);
json_t *rejudges_list(struct db *db, const struct page *page);
