/* Decides which judging takes the next step. The queue is in memory, and is filled again from the database at
 * start-up.
 *
 * First passes over the tests go ahead of repeats, and repeats ahead of rejudges, but a lower priority gets a
 * turn now and then. Within a priority contestants take turns, each with their oldest judging. */
#pragma once

#include "daemon/queue/task.h"

/* A judging is built on a service core, so that a measuring core does not wait for a compiler. */
enum stage { STAGE_UNBUILT = 1, STAGE_BUILT = 2 };

/* Which tasks a caller of queue_take can do. */
struct task_filter {
    unsigned stages;
    int64_t ahead_max; /* a builder stops at this many judgings that wait for their first run; else 0 */
    bool (*can_do)(const struct need *need, void *data); /* NULL if it can do all */
    void *data;
};

struct queue_counts {
    int64_t waiting[PRIORITY_COUNT], running;
};

struct queue *queue_new(void);
void queue_free(struct queue *queue);

/* Holds a place for a contestant's new submission until queue_unreserve. */
bool queue_reserve(struct queue *queue, const char *contestant, int64_t total_max, int64_t contestant_max,
                   GError **error);
void queue_unreserve(struct queue *queue, const char *contestant);
/* Does nothing for a task whose judging is -1, or is waiting already. */
void queue_add(struct queue *queue, const struct task *task);

/* Takes the next task that the filter allows. Returns false at once if there is none. */
bool queue_take(struct queue *queue, const struct task_filter *filter, struct task *ret_task);
/* Gives back a task that was taken. `next` is queued at `stage`. It may be of another judging, which is then
 * queued as unbuilt, or TASK_NONE. */
void queue_release(struct queue *queue, int64_t judging, const struct task *next, enum stage stage);
/* Gives back a task whose program has been built, so that a measuring core can take it. */
void queue_release_built(struct queue *queue, const struct task *task);

/* A number that rises with each change. Read it before queue_take, so that queue_wait misses none. */
uint64_t queue_generation(struct queue *queue);
/* Returns once something may have changed since that generation, or at `until_us` (monotonic). */
void queue_wait(struct queue *queue, uint64_t generation, int64_t until_us);
void queue_wake(struct queue *queue);

/* Returns false if the judging is not in the queue. */
bool queue_find(struct queue *queue, int64_t judging, struct need *ret_need, bool *ret_started);
struct queue_counts queue_count(struct queue *queue);
