/* One run of a built submission on one test, from opening the input to the verdict. */
#pragma once

#include "daemon/judge/build.h"
#include "daemon/rank/plan.h"

struct trial {
    struct lane *lane;
    const struct problem *problem;
    const struct build *submission;
    const struct build *checker; /* NULL unless the problem has a program for that */
    struct attempt attempt;
};

/* Fails only if we, or the problem's checker, are at fault. */
bool trial_run(const struct trial *trial, struct run *ret_run, GError **error);

/* The rest is shared by the files that carry a trial out. */

struct trial_files {
    int input, answer;
};

/* Sets a run's verdict, with the details of its reason. */
void run_reject(struct run *run, enum cause cause, const char *format, ...) G_GNUC_PRINTF(3, 4);
/* Rejects the run if the kernel's evidence is against it. */
bool verdict_from_evidence(const struct trial *trial, const struct execution *execution, struct run *run,
                           GError **error);
/* Copies and derives the run's figures. */
void figures_record(const struct lane *lane, const struct box_result *result, const struct ambient *before,
                    struct run *run);

bool check_output(const struct trial *trial, const struct trial_files *files, const struct capture *output,
                  struct run *run, GError **error);
/* Runs the submission against an interactive validator, and gives the verdict. */
bool interact(const struct trial *trial, const struct trial_files *files, struct box_spec *spec,
              struct execution *submission, struct run *run, GError **error);
