/* The running daemon: its store and queue, the machines that judge, and what is done to them. */
#pragma once

#include "daemon/queue/queue.h"
#include "daemon/store/flags.h"
#include "daemon/store/rejudges.h"

#include <stdatomic.h>

struct broker;
struct service;

/* A callback's request, but for its signature. */
struct callback_message {
    const char *method;
    json_t *body;
};

struct service_hooks {
    void (*finished)(int64_t submission, void *data);
    struct callback_message (*callback_message)(struct service *service, struct db *db, int64_t submission);
    void *data;
};

struct service {
    const struct config *config;
    struct judge *judge;
    struct store *store;
    struct queue *queue;
    struct executor_pool *executors;
    struct fleet *fleet; /* NULL without a broker */
    struct callback_sender *sender;
    struct service_hooks hooks;
    atomic_bool stopping;
    /* Since start-up. */
    atomic_int_fast64_t submissions, runs, faults, verdicts[VERDICT_JE + 1];
};

/* Takes over the broker, which may be NULL. Nothing is judged before service_start. */
struct service *service_open(const struct config *config, struct judge *judge, struct broker *broker,
                             GError **error);
void service_start(struct service *service, const struct service_hooks *hooks);
/* Refuses new work, and returns when the steps under way are committed. */
void service_drain(struct service *service);
void service_close(struct service *service);

/* Whether submissions are accepted, and if not, why. */
bool service_is_ready(struct service *service, GError **error);
bool service_measures(struct service *service, enum metric metric);
/* The languages on offer, here or on a worker. With `only`, just that one, which spares the others'
 * self-tests. */
json_t *service_languages(struct service *service, const struct language *only, GError **error);

/* Makes the problem's next revision, once its checker is known to build. */
json_t *service_put_problem(struct service *service, const char *id, const struct problem *problem,
                            GError **error);
/* Returns the id once the submission is on the disk, or -1. */
int64_t service_submit(struct service *service, const struct submission_order *order, GError **error);
/* Adds to a submission from the store what only the queue knows. */
json_t *service_annotate(struct service *service, json_t *submission);

/* Returns the flags that were decided. */
json_t *service_review(struct service *service, const struct review *review, GError **error);
json_t *service_rejudge(struct service *service, const struct rejudge_order *order, GError **error);

/* Commits a step's outcome. `ret_next` is what remains of its judging. */
bool service_commit(struct service *service, const struct outcome *outcome, struct task *ret_next,
                    GError **error);
