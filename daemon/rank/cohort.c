#include "daemon/rank/cohort.h"

/* A cohort grows only while the budget has room for this many of its rounds. */
enum { ROUNDS_WANTED = 128 };

static size_t index_of(const struct cohort *cohort, int64_t judging)
{
    size_t index = 0;
    while (index < cohort->count && cohort->candidates[index].judging != judging)
        index++;
    return index;
}

bool cohort_has(const struct cohort *cohort, int64_t judging)
{
    return index_of(cohort, judging) < cohort->count;
}

double cohort_round_s(const struct cohort *cohort)
{
    double seconds = 0;
    for (size_t i = 0; i < cohort->count; i++)
        seconds += cohort->candidates[i].round_s;
    return seconds;
}

static bool can_run(const struct candidate *candidate)
{
    return candidate->settling != SETTLING_IMPOSSIBLE;
}

static bool is_new(const struct candidate *candidate)
{
    return candidate->settling == SETTLING_OPEN && candidate->rounds == 0;
}

/* Returns false, and adds neither, if there is no room for both. The first pair always fits. */
static bool add_pair(struct cohort *cohort, const struct doubt *doubt, double *room_s)
{
    size_t before = cohort->count;
    for (size_t i = 0; i < 2; i++) {
        const struct candidate *candidate = &doubt->pair[i];
        if (!can_run(candidate) || cohort_has(cohort, candidate->judging))
            continue;
        *room_s -= candidate->round_s;
        if (cohort->count == COHORT_MAX || (before > 0 && *room_s < 0)) {
            cohort->count = before;
            return false;
        }
        cohort->candidates[cohort->count++] = *candidate;
    }
    return true;
}

static bool add_doubts(struct cohort *cohort, void *const *rankings, guint count, bool only_new,
                       double *room_s)
{
    for (guint i = 0; i < count; i++) {
        const GArray *doubts = ((const struct ranking *)rankings[i])->doubts;
        for (guint j = 0; j < doubts->len; j++) {
            const struct doubt *doubt = &g_array_index(doubts, struct doubt, j);
            if ((!only_new || is_new(&doubt->pair[0]) || is_new(&doubt->pair[1])) &&
                !add_pair(cohort, doubt, room_s))
                return false;
        }
    }
    return true;
}

/* If every rival may get a new score, the nearest other entry with shared rounds ties them to the ranking's
 * scale. */
static void add_anchor(struct cohort *cohort, const struct ranking *ranking)
{
    for (size_t i = 0; i < cohort->count; i++)
        if (cohort->candidates[i].settling != SETTLING_OPEN && cohort->candidates[i].rounds > 0)
            return;
    const struct candidate *nearest = NULL;
    int64_t value = cohort->candidates[0].value;
    for (guint i = 0; i < ranking->placings->len; i++) {
        const struct candidate *candidate = &placing_at(ranking, i)->candidate;
        if (candidate->rounds > 0 && can_run(candidate) && !cohort_has(cohort, candidate->judging) &&
            (!nearest || llabs(candidate->value - value) < llabs(nearest->value - value)))
            nearest = candidate;
    }
    if (nearest)
        cohort->candidates[cohort->count++] = *nearest;
}

struct cohort cohort_choose(const GPtrArray *rankings, double budget_s)
{
    struct cohort cohort = {0};
    double room_s = budget_s / ROUNDS_WANTED;
    /* The last ranking waits for the others, so that practice never holds up a contest. An entry's first
     * rounds remove most of its doubt and take little time, so new entries go first. */
    for (guint count = MAX(rankings->len, 1) - 1; cohort.count == 0 && count <= rankings->len; count++)
        if (add_doubts(&cohort, rankings->pdata, count, true, &room_s))
            add_doubts(&cohort, rankings->pdata, count, false, &room_s);
    cohort.rivals = cohort.count;
    if (cohort.count > 0)
        add_anchor(&cohort, rankings->pdata[rankings->len - 1]);
    return cohort;
}

size_t cohort_count_in_doubt(const struct cohort *cohort, const GPtrArray *rankings)
{
    bool in_doubt[COHORT_MAX + 2] = {0};
    for (guint i = 0; i < rankings->len; i++) {
        const GArray *doubts = ((const struct ranking *)rankings->pdata[i])->doubts;
        for (guint j = 0; j < doubts->len; j++) {
            const struct candidate *pair = g_array_index(doubts, struct doubt, j).pair;
            size_t first = index_of(cohort, pair[0].judging), second = index_of(cohort, pair[1].judging);
            if ((first < cohort->rivals || !can_run(&pair[0])) &&
                (second < cohort->rivals || !can_run(&pair[1])))
                in_doubt[first] = in_doubt[second] = true;
        }
    }
    size_t count = 0;
    for (size_t i = 0; i < cohort->rivals; i++)
        count += in_doubt[i];
    return count;
}
