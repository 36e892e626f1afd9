#include "daemon/rank/condition.h"

#include "daemon/rank/statistics.h"

#include <math.h>

/* A turn whose reading is further than this ratio from the target never counts. */
#define CONDITION_BAND 1.8
/* The mean distance of the counted turns from the target is kept within this, apart from one turn's worth. */
#define OFFSET_MAX 0.03
/* The host has left the target if fewer of its turns count than this share. */
#define VISITING_SHARE 0.04
/* After this many moves every turn counts, so that a session always ends. */
enum { MOVES_MAX = 2, TURNS_REVIEWED_MIN = 8 };

struct condition condition_new(double target_ns)
{
    return (struct condition){target_ns, .readings = g_array_new(false, false, sizeof(double))};
}

void condition_clear(struct condition *condition)
{
    g_array_unref(condition->readings);
}

void condition_note_waiting(struct condition *condition, double reading_ns)
{
    condition->seen++;
    if (reading_ns > 0)
        g_array_append_val(condition->readings, reading_ns);
}

double condition_awaited_ns(const struct condition *condition)
{
    return condition->moves <= MOVES_MAX ? condition->target_ns : NAN;
}

bool condition_is_far(double awaited_ns, double reading_ns)
{
    /* One reading is noisier than the mean of a turn's. */
    return fabs(log(reading_ns / awaited_ns)) > 1.25 * log(CONDITION_BAND);
}

bool condition_admit(struct condition *condition, double reading_ns, bool disturbed)
{
    condition_note_waiting(condition, reading_ns);
    double distance = reading_ns > 0 && condition->target_ns > 0 ? log(reading_ns / condition->target_ns) : 0;
    double offset = condition->offset + distance, band = log(CONDITION_BAND);
    bool centred = fabs(offset) <= band + OFFSET_MAX * condition->counted;
    if (condition->moves <= MOVES_MAX && (disturbed || fabs(distance) > band || !centred))
        return false;
    condition->offset = offset;
    condition->counted++;
    condition->accepted++;
    return true;
}

bool condition_review(struct condition *condition, int64_t elapsed_ns, int64_t patience_ns)
{
    condition->waited_ns += elapsed_ns;
    if (condition->waited_ns < patience_ns || condition->seen < TURNS_REVIEWED_MIN)
        return false;
    bool left = condition->accepted < VISITING_SHARE * condition->seen && condition->moves <= MOVES_MAX;
    if (left) {
        GArray *readings = condition->readings;
        if (condition->target_ns > 0 && readings->len > 0)
            condition->target_ns = sort_for_median((double *)readings->data, readings->len);
        condition->offset = condition->counted = 0;
        condition->moves++;
    }
    condition->waited_ns = condition->seen = condition->accepted = 0;
    g_array_set_size(condition->readings, 0);
    return left;
}
