/* Rankings, standings and the graders' queue, as the API shows them. */
#pragma once

#include "daemon/store/store.h"

struct ranking_query {
    const char *problem; /* for a ranking */
    const char *contest; /* for standings; narrows a ranking to the contest's time */
    const char *language, *contestant;
    int64_t as_of_us; /* or -1 */
    bool all;         /* every accepted submission, and not each contestant's best */
    bool frozen;      /* the viewer is subject to freezes */
    struct page page;
    /* Gets each entry, which it must free. */
    void (*take_entry)(json_t *entry, void *data);
    void *data;
};

/* Both return what is said of the whole, and next_cursor. */
json_t *rankings_of_problem(struct store *store, const struct ranking_query *query, GError **error);
json_t *rankings_of_contest(struct store *store, const struct ranking_query *query, GError **error);

/* The submissions with open flags, those that could change a rank first. */
json_t *rankings_review_queue(struct store *store, const struct page *page, GError **error);
