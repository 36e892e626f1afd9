#include "daemon/queue/queue.h"

/* How often a priority is passed over before it gets a turn. */
static const int64_t skips_max[PRIORITY_COUNT] = {[PRIORITY_REPEAT] = 8, [PRIORITY_REJUDGE] = 32};

struct queue_entry {
    struct task task;
    enum stage stage;
    bool taken, started;
    bool ahead; /* built, and not yet run */
    bool again; /* added anew while it was taken */
    int64_t due_us;
};

/* One contestant's entries in a bucket, oldest first. */
struct backlog {
    const char *contestant;
    GSequence *entries;
    uint64_t since;
};

/* The entries that have the same need, stage and priority. queue_take tests its filter once for each bucket,
 * and not for each entry. */
struct bucket {
    struct need need;
    enum stage stage;
    enum priority priority;
    GQueue backlogs;
    GHashTable *by_contestant;
};

struct queue {
    GMutex lock;
    GCond changed;
    uint64_t generation, clock;
    GHashTable *entries; /* by judging */
    GHashTable *loads;   /* the number of entries and reservations, by contestant */
    int64_t load;
    GPtrArray *buckets;
    GSequence *delayed;
    int64_t ahead[PRIORITY_COUNT], passed_over[2][PRIORITY_COUNT];
    struct queue_counts counts;
};

static void backlog_free(void *pointer)
{
    g_sequence_free(((struct backlog *)pointer)->entries);
    g_free(pointer);
}

static void bucket_free(void *pointer)
{
    struct bucket *bucket = pointer;
    g_queue_clear(&bucket->backlogs);
    g_hash_table_unref(bucket->by_contestant);
    g_free(bucket);
}

struct queue *queue_new(void)
{
    struct queue *queue = g_new0(struct queue, 1);
    queue->entries = g_hash_table_new_full(g_int64_hash, g_int64_equal, NULL, g_free);
    queue->loads = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free);
    queue->buckets = g_ptr_array_new_with_free_func(bucket_free);
    queue->delayed = g_sequence_new(NULL);
    return queue;
}

void queue_free(struct queue *queue)
{
    g_ptr_array_unref(queue->buckets);
    g_sequence_free(queue->delayed);
    g_hash_table_unref(queue->entries);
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
    int64_t first = ((const struct queue_entry *)a)->task.judging,
            second = ((const struct queue_entry *)b)->task.judging;
    return (first > second) - (first < second);
}

static int by_due(const void *a, const void *b, void *unused)
{
    int64_t first = ((const struct queue_entry *)a)->due_us, second = ((const struct queue_entry *)b)->due_us;
    return (first > second) - (first < second);
}

static gboolean is_bucket_of(const void *bucket_pointer, const void *entry_pointer)
{
    const struct bucket *bucket = bucket_pointer;
    const struct queue_entry *entry = entry_pointer;
    const struct need *a = &bucket->need, *b = &entry->task.need;
    return bucket->stage == entry->stage && bucket->priority == entry->task.priority &&
           a->language == b->language && a->machine_class == b->machine_class &&
           a->toolchain == b->toolchain && a->checker_language == b->checker_language &&
           a->metric == b->metric;
}

static void bucket_add(struct queue *queue, struct queue_entry *entry)
{
    guint index = queue->buckets->len;
    if (!g_ptr_array_find_with_equal_func(queue->buckets, entry, is_bucket_of, &index)) {
        struct bucket *bucket = g_new(struct bucket, 1);
        *bucket = (struct bucket){entry->task.need, entry->stage, entry->task.priority, G_QUEUE_INIT,
                                  g_hash_table_new_full(NULL, NULL, NULL, backlog_free)};
        g_ptr_array_add(queue->buckets, bucket);
    }
    struct bucket *bucket = queue->buckets->pdata[index];
    struct backlog *backlog = g_hash_table_lookup(bucket->by_contestant, entry->task.contestant);
    if (!backlog) {
        backlog = g_new(struct backlog, 1);
        *backlog = (struct backlog){entry->task.contestant, g_sequence_new(NULL), queue->clock++};
        g_hash_table_insert(bucket->by_contestant, (char *)backlog->contestant, backlog);
        g_queue_push_tail(&bucket->backlogs, backlog);
    }
    g_sequence_insert_sorted(backlog->entries, entry, by_judging, NULL);
}

static struct queue_entry *insert(struct queue *queue, const struct task *task, enum stage stage)
{
    struct queue_entry *entry =
        task->judging < 0 ? NULL : g_hash_table_lookup(queue->entries, &task->judging);
    if (entry)
        entry->again = entry->taken;
    if (entry || task->judging < 0)
        return NULL;
    entry = g_new(struct queue_entry, 1);
    *entry = (struct queue_entry){*task, stage, .due_us = g_get_monotonic_time() + task->delay_us};
    entry->task.delay_us = 0;
    g_hash_table_insert(queue->entries, &entry->task.judging, entry);
    change_load(queue, task->contestant, 1);
    queue->counts.waiting[task->priority]++;
    if (task->delay_us > 0)
        g_sequence_insert_sorted(queue->delayed, entry, by_due, NULL);
    else
        bucket_add(queue, entry);
    return entry;
}

void queue_add(struct queue *queue, const struct task *task)
{
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&queue->lock);
    if (insert(queue, task, STAGE_UNBUILT))
        note_change(queue);
}

static struct queue_entry *first_delayed(const struct queue *queue)
{
    return g_sequence_is_empty(queue->delayed) ? NULL
                                               : g_sequence_get(g_sequence_get_begin_iter(queue->delayed));
}

static void admit_due(struct queue *queue)
{
    for (struct queue_entry *entry;
         (entry = first_delayed(queue)) && entry->due_us <= g_get_monotonic_time();) {
        g_sequence_remove(g_sequence_get_begin_iter(queue->delayed));
        bucket_add(queue, entry);
        note_change(queue);
    }
}

static uint64_t waiting_since(const struct bucket *bucket)
{
    return ((const struct backlog *)bucket->backlogs.head->data)->since;
}

static struct bucket *choose_bucket(struct queue *queue, const struct task_filter *filter)
{
    struct bucket *best[PRIORITY_COUNT] = {0}, *chosen = NULL;
    for (guint i = 0; i < queue->buckets->len; i++) {
        struct bucket *bucket = queue->buckets->pdata[i], **rival = &best[bucket->priority];
        if ((bucket->stage & filter->stages) &&
            (!filter->ahead_max || queue->ahead[bucket->priority] < filter->ahead_max) &&
            (!*rival || waiting_since(bucket) < waiting_since(*rival)) &&
            (!filter->can_do || filter->can_do(&bucket->need, filter->data)))
            *rival = bucket;
    }
    int64_t *passed_over = queue->passed_over[filter->stages == STAGE_UNBUILT];
    for (int priority = 0; priority < PRIORITY_COUNT; priority++)
        if (best[priority] && (!chosen || ++passed_over[priority] > skips_max[priority]))
            chosen = best[priority];
    if (chosen)
        passed_over[chosen->priority] = 0;
    return chosen;
}

static struct queue_entry *bucket_pop(struct queue *queue, struct bucket *bucket)
{
    struct backlog *backlog = g_queue_pop_head(&bucket->backlogs);
    struct queue_entry *entry = g_sequence_get(g_sequence_get_begin_iter(backlog->entries));
    g_sequence_remove(g_sequence_get_begin_iter(backlog->entries));
    backlog->since = queue->clock++;
    if (g_sequence_is_empty(backlog->entries))
        g_hash_table_remove(bucket->by_contestant, backlog->contestant);
    else
        g_queue_push_tail(&bucket->backlogs, backlog);
    if (g_queue_is_empty(&bucket->backlogs))
        g_ptr_array_remove_fast(queue->buckets, bucket);
    return entry;
}

bool queue_take(struct queue *queue, const struct task_filter *filter, struct task *ret_task)
{
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&queue->lock);
    admit_due(queue);
    struct bucket *bucket = choose_bucket(queue, filter);
    if (!bucket)
        return false;
    struct queue_entry *entry = bucket_pop(queue, bucket);
    entry->taken = entry->started = true;
    queue->counts.waiting[entry->task.priority]--;
    queue->counts.running++;
    if (entry->ahead) {
        queue->ahead[entry->task.priority]--;
        note_change(queue);
    }
    *ret_task = entry->task;
    return true;
}

static struct queue_entry *release(struct queue *queue, int64_t judging, const struct task *next,
                                   enum stage stage)
{
    g_autofree struct queue_entry *old = g_hash_table_lookup(queue->entries, &judging);
    g_hash_table_steal(queue->entries, &judging);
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
    struct queue_entry *entry = release(queue, task->judging, task, STAGE_BUILT);
    entry->ahead = entry->started = true;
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
    const struct queue_entry *delayed = first_delayed(queue);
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
    const struct queue_entry *entry = g_hash_table_lookup(queue->entries, &judging);
    if (entry) {
        *ret_need = entry->task.need;
        *ret_started = entry->started;
    }
    return entry != NULL;
}

struct queue_counts queue_count(struct queue *queue)
{
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&queue->lock);
    return queue->counts;
}
