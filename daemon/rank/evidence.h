/* Reading a run's evidence against what is usual for its machine. */
#pragma once

#include "daemon/rank/run.h"

enum { BASELINE_WINDOW = 512 };
enum signal_kind { SIGNAL_AVG_GHZ, SIGNAL_START_GHZ, SIGNAL_ISSUE_WIDTH, SIGNAL_MEMORY_NS, SIGNAL_COUNT };

/* A machine's recent readings. Zeroed, it is empty. */
struct baseline {
    struct window {
        double readings[BASELINE_WINDOW];
        size_t total;
        double usual, deviation; /* both 0 while there are no readings */
    } windows[SIGNAL_COUNT];
};

/* Runs that are too short to judge are left out. */
void baseline_learn(struct baseline *baseline, const struct run *run);
void baseline_add(struct baseline *baseline, enum signal_kind signal, double reading);

/* Sets the run's flags, noise and conditions, and its smt_share if the probe saw more than is known. */
void evidence_assess(const struct baseline *baseline, struct run *run);

/* A sentence for a grader, and the unit of the flag's two figures. */
char *flag_describe(enum flag_kind kind, const struct flag *flag);
const char *flag_unit(enum flag_kind kind);
