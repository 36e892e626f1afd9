#include "daemon/rank/contenders.h"

enum { BRIEF_COHORT_FACTOR = 6 };

static struct contender *contender_at(const struct contenders *contenders, int64_t index)
{
    return &g_array_index(contenders->all, struct contender, index);
}

struct ranking *contenders_rank(const struct contenders *contenders)
{
    guint count = contenders->all->len;
    g_autoptr(GArray) entries = g_array_new(false, false, sizeof(struct entry));
    g_autoptr(GPtrArray) contestants = g_ptr_array_new_with_free_func(g_free);
    for (guint i = 0; i < count; i++) {
        const struct contender *contender = contender_at(contenders, i);
        g_ptr_array_add(contestants, g_memdup2(&(struct contestant){i}, sizeof(struct contestant)));
        if (contender->score.value < 0)
            continue;
        struct entry entry = entry_of_score(i, &contender->score);
        entry.submission = i;
        entry.contestant = contestants->pdata[contender->contestant];
        g_array_append_val(entries, entry);
    }
    g_array_sort(entries, entry_compare);
    struct ranking *ranking = ranking_make(entries,
                                           &(struct ranking_filter){.until_us = INT64_MAX,
                                                                    .settles = contenders->budget_ns > 0,
                                                                    .for_points = contenders->for_points},
                                           count);
    for (guint i = 0; i < ranking->placings->len; i++)
        placing_at(ranking, i)->contestant = NULL;
    return ranking;
}

static GPtrArray *rankings_of(const struct contenders *contenders)
{
    GPtrArray *rankings = g_ptr_array_new_with_free_func((GDestroyNotify)ranking_unref);
    g_ptr_array_add(rankings, contenders_rank(contenders));
    return rankings;
}

static void keep_scores(struct contenders *contenders, const struct session *session)
{
    for (size_t i = 0; i < session->cohort.count; i++)
        contender_at(contenders, session->participants[i].judging)->score = session->participants[i].score;
    contenders->standard_ns = session->standard_ns;
}

/* Returns false if settling is to stop. */
static bool run_session(struct contenders *contenders, const struct cohort *cohort)
{
    g_autoptr(Session) session = session_new(1, contenders->problem, cohort, contenders->standard_ns);
    for (size_t i = 0; i < cohort->count; i++) {
        const struct contender *contender = contender_at(contenders, cohort->candidates[i].judging);
        session->participants[i].score = contender->score;
        session->participants[i].contestant = contender_at(contenders, (int64_t)contender->contestant);
    }
    session_begin(session, contenders->budget_ns);
    for (;;) {
        g_autoptr(Turns) turns = contenders->make_turns(session, contenders->data);
        enum session_event event =
            turns && !turns->fault ? session_advance(session, turns, NULL) : SESSION_INVALID;
        if (event == SESSION_MEASURING)
            continue;
        keep_scores(contenders, session);
        if (event != SESSION_LOOKED)
            return event == SESSION_SPENT;
        g_autoptr(GPtrArray) rankings = rankings_of(contenders);
        if (session_review(session, rankings, &(struct cohort){0}) == SESSION_ENDS) {
            session_end(session);
            keep_scores(contenders, session);
            return true;
        }
    }
}

void contenders_settle(struct contenders *contenders)
{
    for (;;) {
        g_autoptr(GPtrArray) rankings = rankings_of(contenders);
        struct cohort cohort = cohort_choose(rankings, (double)contenders->budget_ns / 1e9 *
                                                           (contenders->brief ? BRIEF_COHORT_FACTOR : 1));
        if (cohort.count == 0 || !run_session(contenders, &cohort))
            return;
    }
}
