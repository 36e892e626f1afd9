/* From the figures of shared rounds to scores.
 *
 * A score that is settled does not change when a newer entry comes. It is run beside the newcomer as an
 * anchor instead. What the anchor takes now, over its own score, shows how the machine differs from when the
 * anchor was measured, and the newcomer's batches are corrected by that, batch by batch. So all the scores of
 * a problem share one scale, and the difference between any two entries' batches carries the errors that lie
 * between them. */
#pragma once

#include "daemon/rank/score.h"

/* One judging's figures in one round, summed over the tests. */
struct round {
    double value, cycles, instructions, task_clock_ns, ghz_ns;
    bool failed;
};

/* A judging that takes part in a session. */
struct participant {
    int64_t judging;
    const void *contestant; /* only compared with the others' */
    struct score score;
    double first_value; /* its score when the session began */
    bool rival;         /* its order against another participant is in doubt */
    bool rescored;      /* the session has given it a new score */
    GArray *rounds;     /* of struct round; the last may be incomplete */
};

/* Whether the session may give it a new score. */
static inline bool participant_is_open(const struct participant *participant)
{
    return participant->rival && participant->score.settling == SETTLING_OPEN;
}

struct scoring {
    enum metric metric;
    int64_t session;
    size_t rounds;       /* that are complete; at least BATCH_COUNT */
    double span_s;       /* the time over which they were made */
    bool last;           /* no more will follow */
    double cache_spread; /* the standard deviation of the logarithm of this host's gauge */
    double
        displacement; /* the distance, as a logarithm, between the gauge in these rounds and its standard */
};

/* Gives a new score to each rival that may have one, and would gain rounds by it. The others serve as
 * anchors. */
void rounds_score(struct participant *participants, size_t count, const struct scoring *scoring);
