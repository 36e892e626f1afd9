/* A judging's life: it is created, handed out step by step, and settled from its runs. */
#pragma once

#include "daemon/judge/job.h"
#include "daemon/queue/task.h"
#include "daemon/store/store.h"

/* What a change to a judging asks of the daemon once it is committed. */
struct progress {
    struct task ticket;  /* what is left to do; its judging is -1 if nothing is */
    int64_t finished;    /* the submission that now has its result, or -1 */
    const char *verdict; /* and that result */
    int64_t new_runs;
};
#define PROGRESS_NONE                        \
    {                                        \
        .ticket.judging = -1, .finished = -1 \
    }

struct judging_order {
    int64_t submission, revision;
    const char *kind;         /* live, rejudge or final */
    int64_t rejudge, repeats; /* or -1 */
};

/* Makes it the submission's current judging. One that is still under way is superseded. */
struct task judgings_add(struct db *db, const struct judging_order *order);
/* The ticket of an unfinished judging; else one whose judging is -1. */
struct task judgings_ticket(struct db *db, int64_t judging);
/* An array of struct task, for all that are unfinished. */
GArray *judgings_unfinished(struct db *db);

struct claimant {
    const char *machine_class, *toolchain;
    bool sole; /* no other machine judges, so a problem follows this one's class */
};

/* The next step of a judging. Returns NULL if there is none for this machine, and then `ret_ticket`
 * says what is to be queued instead. */
struct job *judgings_claim(struct store *store, int64_t judging, const struct claimant *claimant,
                           struct task *ret_ticket, GError **error);
/* Takes a step's outcome, unless that step is over. */
struct progress judgings_commit(struct store *store, struct db *db, const struct config *config,
                                const struct outcome *outcome);
/* Works the result out again, after a ruling on one of the runs. */
struct progress judgings_reconsider(struct store *store, struct db *db, const struct config *config,
                                    int64_t judging);
