/* Reading a run's evidence against what is usual for its machine. */
#pragma once

#include "counters/clock.h"
#include "daemon/rank/run.h"

/* A shorter run shows too little of the machine to be judged. */
#define SHORTEST_JUDGED_NS (5 * NS_PER_MS)

enum { BASELINE_WINDOW = 512 };
enum signal_kind {
    SIGNAL_AVG_GHZ,
    SIGNAL_START_GHZ,
    SIGNAL_ISSUE_WIDTH,
    SIGNAL_MEMORY_NS,
    SIGNAL_CACHE_NS,
    SIGNAL_COUNT
};

/* A machine's recent readings. Zeroed, it is empty. */
struct baseline {
    struct window {
        double readings[BASELINE_WINDOW];
        size_t total;
        double usual, deviation; /* both 0 while there are no readings */
        double log_deviation;
    } windows[SIGNAL_COUNT];
};

/* Runs that are too short to judge are left out. */
void baseline_learn(struct baseline *baseline, const struct run *run);
void baseline_add(struct baseline *baseline, enum signal_kind signal, double reading);

/* How much the gauge of the last cache varies on this machine: the standard deviation of its logarithm. */
double baseline_cache_spread(const struct baseline *baseline);

/* For keeping what is usual across a restart. A signal that the JSON lacks stays as it is. */
json_t *baseline_to_json(const struct baseline *baseline);
void baseline_from_json(struct baseline *baseline, const json_t *json);

/* Sets the run's flags, noise and conditions, and its smt_share if the probe saw more than is known. */
void evidence_assess(const struct baseline *baseline, struct run *run);

/* A sentence for a grader, and the unit of the flag's two figures. */
char *flag_describe(enum flag_kind kind, const struct flag *flag);
const char *flag_unit(enum flag_kind kind);
