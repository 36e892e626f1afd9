#include "daemon/queue/queue.h"

/* How often a priority is passed over before it gets a turn. */
static const int64_t skips_max[PRIORITY_COUNT] = {[PRIORITY_REPEAT] = 8, [PRIORITY_REJUDGE] = 32};

struct slot {
    struct task task;
    enum stage stage;
    bool taken, started;
    bool ahead; /* built, and not yet run */
    bool again; /* added anew while it was taken */
    int64_t due_us;
};

/* One contestant's slots in a line, oldest first. */
struct flow {
    const char *contestant;
    GSequence *slots;
    uint64_t since;
};

/* The slots that have the same need, stage and priority, so that a taker looks only at lines. */
struct line {
    struct need need;
    enum stage stage;
    enum priority priority;
    GQueue flows;
    GHashTable *by_contestant;
};

struct queue {
    GMutex lock;
    GCond changed;
    uint64_t generation, clock;
    GHashTable *slots; /* by judging */
    GHashTable *loads; /* slots and reservations, by contestant */
    int64_t load;
    GPtrArray *lines;
    GSequence *delayed;
    int64_t ahead[PRIORITY_COUNT], passed_over[2][PRIORITY_COUNT];
    struct queue_counts counts;
};

static void flow_free(void *pointer)
{
    g_sequence_free(((struct flow *)pointer)->slots);
    g_free(pointer);
}

static void line_free(void *pointer)
{
    struct line *line = pointer;
    g_queue_clear(&line->flows);
    g_hash_table_unref(line->by_contestant);
    g_free(line);
}

struct queue *queue_new(void)
{
    struct queue *queue = g_new0(struct queue, 1);
    queue->slots = g_hash_table_new_full(g_int64_hash, g_int64_equal, NULL, g_free);
    queue->loads = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free);
    queue->lines = g_ptr_array_new_with_free_func(line_free);
    queue->delayed = g_sequence_new(NULL);
    return queue;
}

void queue_free(struct queue *queue)
{
    g_ptr_array_unref(queue->lines);
    g_sequence_free(queue->delayed);
    g_hash_table_unref(queue->slots);
    g_hash_table_unref(queue->loads);
    g_free(queue);
}

static void note_change(struct queue *queue)
{
    queue->generation++;
    g_cond_broadcast(&queue->changed);
}

/* Returns the contestant's new load. */
static int64_t change_load(struct queue *queue, const char *contestant, int64_t change)
{
    int64_t *load = g_hash_table_lookup(queue->loads, contestant);
    if (!load)
        g_hash_table_insert(queue->loads, g_strdup(contestant), load = g_new0(int64_t, 1));
    queue->load += change;
    int64_t now = *load += change;
    if (now == 0)
        g_hash_table_remove(queue->loads, contestant);
    return now;
}

bool queue_reserve(struct queue *queue, const char *contestant, int64_t total_max, int64_t contestant_max,
                   GError **error)
{
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&queue->lock);
    if (queue->load >= total_max)
        return error_set(error, ERROR_UNAVAILABLE,
                         "the queue is full, with %" PRId64 " unfinished submissions", total_max);
    if (change_load(queue, contestant, 1) <= contestant_max)
        return true;
    change_load(queue, contestant, -1);
    return error_set(error, ERROR_TOO_MANY,
                     "contestant: has %" PRId64 " unfinished submissions in the queue already",
                     contestant_max);
}

void queue_unreserve(struct queue *queue, const char *contestant)
{
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&queue->lock);
    change_load(queue, contestant, -1);
}

static int by_judging(const void *a, const void *b, void *unused)
{
    int64_t first = ((const struct slot *)a)->task.judging, second = ((const struct slot *)b)->task.judging;
    return (first > second) - (first < second);
}

static int by_due(const void *a, const void *b, void *unused)
{
    int64_t first = ((const struct slot *)a)->due_us, second = ((const struct slot *)b)->due_us;
    return (first > second) - (first < second);
}

static gboolean is_line_of(const void *line_pointer, const void *slot_pointer)
{
    const struct line *line = line_pointer;
    const struct slot *slot = slot_pointer;
    const struct need *a = &line->need, *b = &slot->task.need;
    return line->stage == slot->stage && line->priority == slot->task.priority &&
           a->language == b->language && a->machine_class == b->machine_class &&
           a->toolchain == b->toolchain && a->checker_language == b->checker_language &&
           a->metric == b->metric;
}

static void join_line(struct queue *queue, struct slot *slot)
{
    guint index = queue->lines->len;
    if (!g_ptr_array_find_with_equal_func(queue->lines, slot, is_line_of, &index)) {
        struct line *line = g_new(struct line, 1);
        *line = (struct line){slot->task.need, slot->stage, slot->task.priority, G_QUEUE_INIT,
                              g_hash_table_new_full(NULL, NULL, NULL, flow_free)};
        g_ptr_array_add(queue->lines, line);
    }
    struct line *line = queue->lines->pdata[index];
    struct flow *flow = g_hash_table_lookup(line->by_contestant, slot->task.contestant);
    if (!flow) {
        flow = g_new(struct flow, 1);
        *flow = (struct flow){slot->task.contestant, g_sequence_new(NULL), queue->clock++};
        g_hash_table_insert(line->by_contestant, (char *)flow->contestant, flow);
        g_queue_push_tail(&line->flows, flow);
    }
    g_sequence_insert_sorted(flow->slots, slot, by_judging, NULL);
}

static struct slot *insert(struct queue *queue, const struct task *task, enum stage stage)
{
    struct slot *slot = task->judging < 0 ? NULL : g_hash_table_lookup(queue->slots, &task->judging);
    if (slot)
        slot->again = slot->taken;
    if (slot || task->judging < 0)
        return NULL;
    slot = g_new(struct slot, 1);
    *slot = (struct slot){*task, stage, .due_us = g_get_monotonic_time() + task->delay_us};
    slot->task.delay_us = 0;
    g_hash_table_insert(queue->slots, &slot->task.judging, slot);
    change_load(queue, task->contestant, 1);
    queue->counts.waiting[task->priority]++;
    if (task->delay_us > 0)
        g_sequence_insert_sorted(queue->delayed, slot, by_due, NULL);
    else
        join_line(queue, slot);
    return slot;
}

void queue_add(struct queue *queue, const struct task *task)
{
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&queue->lock);
    if (insert(queue, task, STAGE_UNBUILT))
        note_change(queue);
}

static struct slot *first_delayed(const struct queue *queue)
{
    return g_sequence_is_empty(queue->delayed) ? NULL
                                               : g_sequence_get(g_sequence_get_begin_iter(queue->delayed));
}

static void admit_due(struct queue *queue)
{
    for (struct slot *slot; (slot = first_delayed(queue)) && slot->due_us <= g_get_monotonic_time();) {
        g_sequence_remove(g_sequence_get_begin_iter(queue->delayed));
        join_line(queue, slot);
        note_change(queue);
    }
}

static uint64_t waiting_since(const struct line *line)
{
    return ((const struct flow *)line->flows.head->data)->since;
}

static struct line *choose_line(struct queue *queue, const struct taker *taker)
{
    struct line *best[PRIORITY_COUNT] = {0}, *chosen = NULL;
    for (guint i = 0; i < queue->lines->len; i++) {
        struct line *line = queue->lines->pdata[i], **rival = &best[line->priority];
        if ((line->stage & taker->stages) &&
            (!taker->ahead_max || queue->ahead[line->priority] < taker->ahead_max) &&
            (!*rival || waiting_since(line) < waiting_since(*rival)) &&
            (!taker->can_do || taker->can_do(&line->need, taker->data)))
            *rival = line;
    }
    int64_t *passed_over = queue->passed_over[taker->stages == STAGE_UNBUILT];
    for (int priority = 0; priority < PRIORITY_COUNT; priority++)
        if (best[priority] && (!chosen || ++passed_over[priority] > skips_max[priority]))
            chosen = best[priority];
    if (chosen)
        passed_over[chosen->priority] = 0;
    return chosen;
}

static struct slot *leave_line(struct queue *queue, struct line *line)
{
    struct flow *flow = g_queue_pop_head(&line->flows);
    struct slot *slot = g_sequence_get(g_sequence_get_begin_iter(flow->slots));
    g_sequence_remove(g_sequence_get_begin_iter(flow->slots));
    flow->since = queue->clock++;
    if (g_sequence_is_empty(flow->slots))
        g_hash_table_remove(line->by_contestant, flow->contestant);
    else
        g_queue_push_tail(&line->flows, flow);
    if (g_queue_is_empty(&line->flows))
        g_ptr_array_remove_fast(queue->lines, line);
    return slot;
}

bool queue_take(struct queue *queue, const struct taker *taker, struct task *ret_task)
{
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&queue->lock);
    admit_due(queue);
    struct line *line = choose_line(queue, taker);
    if (!line)
        return false;
    struct slot *slot = leave_line(queue, line);
    slot->taken = slot->started = true;
    queue->counts.waiting[slot->task.priority]--;
    queue->counts.running++;
    if (slot->ahead) {
        queue->ahead[slot->task.priority]--;
        note_change(queue);
    }
    *ret_task = slot->task;
    return true;
}

static struct slot *release(struct queue *queue, int64_t judging, const struct task *next, enum stage stage)
{
    g_autofree struct slot *old = g_hash_table_lookup(queue->slots, &judging);
    g_hash_table_steal(queue->slots, &judging);
    change_load(queue, old->task.contestant, -1);
    queue->counts.running--;
    if (old->again && next->judging != judging)
        insert(queue, &old->task, STAGE_UNBUILT);
    note_change(queue);
    return insert(queue, next, next->judging == judging ? stage : STAGE_UNBUILT);
}

void queue_release(struct queue *queue, int64_t judging, const struct task *next, enum stage stage)
{
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&queue->lock);
    release(queue, judging, next, stage);
}

void queue_release_built(struct queue *queue, const struct task *task)
{
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&queue->lock);
    struct slot *slot = release(queue, task->judging, task, STAGE_BUILT);
    slot->ahead = slot->started = true;
    queue->ahead[task->priority]++;
}

uint64_t queue_generation(struct queue *queue)
{
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&queue->lock);
    return queue->generation;
}

void queue_wait(struct queue *queue, uint64_t generation, int64_t until_us)
{
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&queue->lock);
    admit_due(queue);
    const struct slot *delayed = first_delayed(queue);
    if (queue->generation == generation)
        g_cond_wait_until(&queue->changed, &queue->lock, delayed ? MIN(delayed->due_us, until_us) : until_us);
}

void queue_wake(struct queue *queue)
{
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&queue->lock);
    note_change(queue);
}

bool queue_find(struct queue *queue, int64_t judging, struct need *ret_need, bool *ret_started)
{
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&queue->lock);
    const struct slot *slot = g_hash_table_lookup(queue->slots, &judging);
    if (slot) {
        *ret_need = slot->task.need;
        *ret_started = slot->started;
    }
    return slot != NULL;
}

struct queue_counts queue_count(struct queue *queue)
{
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&queue->lock);
    return queue->counts;
}
