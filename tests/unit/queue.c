#include "daemon/queue/queue.h"

#include "tests/unit/unit.h"

static void add(struct queue *queue, int64_t judging, const char *contestant, enum priority priority)
{
    queue_add(queue, &(struct task){judging, g_intern_string(contestant), .priority = priority});
}

static int64_t take(struct queue *queue)
{
    struct task task;
    if (!queue_take(queue, &(struct task_filter){STAGE_UNBUILT | STAGE_BUILT}, &task))
        return -1;
    queue_release(queue, task.judging, &(struct task){.judging = -1}, STAGE_BUILT);
    return task.judging;
}

static void contestants_take_turns_and_first_passes_go_first(void **state)
{
    struct queue *queue = queue_new();
    add(queue, 1, "a", PRIORITY_REJUDGE);
    add(queue, 2, "a", PRIORITY_REPEAT);
    for (int64_t judging = 3; judging < 6; judging++)
        add(queue, judging, "flood", PRIORITY_FIRST_PASS);
    add(queue, 6, "b", PRIORITY_FIRST_PASS);
    add(queue, 6, "b", PRIORITY_FIRST_PASS);
    const int64_t order[] = {3, 6, 4, 5, 2, 1, -1};
    for (size_t i = 0; i < G_N_ELEMENTS(order); i++)
        assert_int_equal(take(queue), order[i]);
    queue_free(queue);
}

static void nothing_starves(void **state)
{
    struct queue *queue = queue_new();
    add(queue, 1, "a", PRIORITY_REPEAT);
    add(queue, 2, "a", PRIORITY_REJUDGE);
    int served = 0;
    for (int64_t judging = 3; judging < 50; judging++) {
        add(queue, judging, "b", PRIORITY_FIRST_PASS);
        served += take(queue) < 3;
    }
    assert_int_equal(served, 2);
    queue_free(queue);
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(contestants_take_turns_and_first_passes_go_first),
                                       cmocka_unit_test(nothing_starves)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
