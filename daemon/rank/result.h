/* Where a judging stands, from its runs so far. */
#pragma once

#include "daemon/rank/score.h"

enum status { STATUS_QUEUED, STATUS_RUNNING, STATUS_MEASURING, STATUS_DONE };
extern const char *const status_names[];

struct result {
    enum status status;
    enum verdict verdict; /* from STATUS_MEASURING on */
    char *reason;
    char *public_reason; /* says nothing of a secret test */
    struct plan plan;
    bool has_score;
    struct score score;
};

/* Marks the runs that are scored. The result points into `runs`. */
struct result result_of_runs(const struct plan_rules *rules, GArray *runs);
/* A judging that ended with CE or JE. */
struct result result_of_failure(enum verdict verdict, const char *reason);
void result_clear(struct result *result);
typedef struct result Result;
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Result, result_clear)
