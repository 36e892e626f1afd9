/* Looks up rankings, standings and the graders' queue. Each function must be the first to use its
 * transaction, because it takes the ranking cache's lock. */
#pragma once

#include "daemon/rank/review.h"
#include "daemon/store/contests.h"
#include "daemon/store/problems.h"

struct ranking_query {
    const char *contest; /* narrows a problem's ranking to the contest's time */
    const char *language;
    const char *contestant; /* is looked up for the caller, and does not change the ranking */
    int64_t as_of_us;       /* or -1 */
    bool all;               /* every accepted submission, and not only each contestant's best */
    bool frozen;            /* the viewer is subject to freezes */
};

struct ranking_view {
    struct ranking *ranking; /* NULL if the transaction has failed */
    struct revision revision;
    const struct contestant *contestant; /* the query's, or NULL */
    int64_t frozen_us;                   /* the time that the ranking is frozen at, or -1 */
};

struct ranking_view rankings_of_problem(struct store *store, struct db *db, const char *problem,
                                        const struct ranking_query *query);
void ranking_view_clear(struct ranking_view *view);
typedef struct ranking_view RankingView;
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(RankingView, ranking_view_clear)

struct standings_view {
    struct contest contest;
    GPtrArray *rankings; /* one for each of the contest's problems */
    GArray *standings;   /* of struct standing; NULL if the transaction has failed */
    const struct contestant *contestant;
    int64_t frozen_us;
};

struct standings_view rankings_of_contest(struct store *store, struct db *db,
                                          const struct ranking_query *query);
void standings_view_clear(struct standings_view *view);
typedef struct standings_view StandingsView;
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(StandingsView, standings_view_clear)

/* An array of struct review_case, in the order in which graders should take them. */
const GArray *rankings_review_queue(struct store *store, struct db *db);
