/* The state machine of a settling session, in which a cohort of judgings shares rounds on one core.
 *
 * In a turn, every participant runs one test, in a shuffled order and with the last cache gauged in between.
 * A round is one turn of each test that counted (see condition.h). After 16 rounds, and each time their
 * number has doubled, the session looks at them and gives new scores. It ends when the cohort's doubts are
 * gone, or its budget is spent. Like the judging's, this machine reads no clock, file or database. */
#pragma once

#include "daemon/rank/cohort.h"
#include "daemon/rank/condition.h"
#include "daemon/rank/rounds.h"

/* What came of one step of a session, which takes about a second. */
struct turns {
    int64_t session;
    int64_t elapsed_ns;
    GArray *runs; /* whole turns, each in the order of the participants; one that could not be judged is JE */
    GArray *waiting; /* of double: the readings at which no turn was begun */
    /* What the machine's gauge usually reads, and the standard deviation of its logarithm. */
    double cache_usual_ns, cache_spread;
    char *fault;        /* why the step stopped early, or NULL */
    bool transient;     /* as in struct outcome */
    int64_t unrunnable; /* the index of a participant that can no longer be built as it was, or -1 */
};

struct turns *turns_new(int64_t session);
void turns_free(struct turns *turns);
typedef struct turns Turns;
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Turns, turns_free)

struct session {
    int64_t id;
    struct problem *problem;
    struct cohort cohort;
    struct participant participants[COHORT_MAX + 1];
    double standard_ns; /* the problem's standard condition; NAN until a step has set it */
    struct condition condition;
    bool exposed; /* some participant may feel the last cache */
    double cache_spread;
    int64_t *turn_counts; /* by test */
    size_t rounds, next_look, rounds_max;
    int64_t entry_budget_ns, budget_ns; /* of each judging in all, and of this session */
    int64_t patience_ns;                /* with a target that the host does not visit */
    int64_t spent_ns, span_ns;          /* in all, and since the rounds last began */
    int spoiled_in_a_row;               /* turns */
};

/* The caller then fills in each participant's contestant and score, and calls session_begin. */
struct session *session_new(int64_t id, struct problem *problem, const struct cohort *cohort,
                            double standard_ns);
/* `budget_ns` is what each judging may spend in all its sessions together. */
void session_begin(struct session *session, int64_t budget_ns);
void session_free(struct session *session);
typedef struct session Session;
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Session, session_free)

/* The turns to make next, as an array of struct attempt whose repeat is the round. */
GArray *session_due_turns(const struct session *session);

enum session_event {
    SESSION_INVALID, /* the turns make no sense; the session is unchanged, and the error says why */
    SESSION_MEASURING,
    SESSION_LOOKED, /* participants have new scores; ask session_review whether to go on */
    SESSION_SPENT,  /* likewise, and the session is over */
};

/* Removes the turns that do not count from `turns`, and marks the runs of the others with the session and
 * round. */
enum session_event session_advance(struct session *session, struct turns *turns, GError **error);

enum session_verdict {
    SESSION_CONTINUES,
    SESSION_ENDS,     /* few of its doubts are left, and a smaller cohort will settle those faster */
    SESSION_RESTARTS, /* a new entry should join, which costs the others none of their budget */
};

/* `rankings` hold the participants' latest scores. `next` is the cohort that would be chosen from them now.
 */
enum session_verdict session_review(const struct session *session, const GPtrArray *rankings,
                                    const struct cohort *next);
/* Charges the time that the session took to its rivals' budgets. */
void session_end(struct session *session);
