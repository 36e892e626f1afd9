#include "daemon/rank/run.h"

#include "daemon/base/fields.h"

#include <math.h>

const char *const verdict_names[] = {"AC", "WA", "TLE", "MLE", "OLE", "RTE", "SV", "CE", "JE", NULL};
const char *const cycles_source_names[] = {"pmu", "estimated", NULL};
const char *const ruling_names[] = {"rerun", "void", NULL};
const char *const flag_kind_names[] = {"frequency",    "smt_contention", "memory_contention",
                                       "preempted",    "throttled",      "counters_incomplete",
                                       "kernel_heavy", "unstable",       NULL};
static const char *const smt_source_names[] = {"pmu", "sibling", "probe", NULL};
static const char *const conditions_names[] = {"quiet", "disturbed", "too_short", NULL};
static const char *const cause_names[] = {"none",           "wrong_output",   "cpu_limit", "wall_limit",
                                          "memory_limit",   "output_limit",   "exit_code", "signal",
                                          "not_executable", "forbidden_call", NULL};

static const struct {
    enum verdict verdict;
    const char *text;
} causes[] = {
    [CAUSE_NONE] = {VERDICT_AC, "accepted"},
    [CAUSE_WRONG_OUTPUT] = {VERDICT_WA, "the output is wrong"},
    [CAUSE_CPU_LIMIT] = {VERDICT_TLE, "the CPU time limit was exceeded"},
    [CAUSE_WALL_LIMIT] = {VERDICT_TLE, "the wall clock limit was exceeded"},
    [CAUSE_MEMORY_LIMIT] = {VERDICT_MLE, "the memory limit was exceeded"},
    [CAUSE_OUTPUT_LIMIT] = {VERDICT_OLE, "the output limit was exceeded"},
    [CAUSE_EXIT_CODE] = {VERDICT_RTE, "the program ended with a non-zero exit code"},
    [CAUSE_SIGNAL] = {VERDICT_RTE, "the program was killed by a signal"},
    [CAUSE_NOT_EXECUTABLE] = {VERDICT_RTE, "the program cannot be executed"},
    [CAUSE_FORBIDDEN_CALL] = {VERDICT_SV, "the program made a forbidden system call"},
};

#define COLUMN(member, type) #member, type, offsetof(struct run, member)

const struct run_column run_columns[] = {
    {COLUMN(test_index, COLUMN_COUNT)},
    {COLUMN(repeat, COLUMN_COUNT)},
    {COLUMN(verdict, COLUMN_CHOICE), verdict_names},
    {COLUMN(cause, COLUMN_CHOICE), cause_names},
    {COLUMN(reason, COLUMN_TEXT)},
    {COLUMN(checker_message, COLUMN_TEXT)},
    {COLUMN(exit_code, COLUMN_COUNT)},
    {COLUMN(signal, COLUMN_COUNT)},
    {COLUMN(machine, COLUMN_TEXT)},
    {COLUMN(core, COLUMN_COUNT)},
    {COLUMN(ended_us, COLUMN_COUNT)},
    {COLUMN(cycles_source, COLUMN_CHOICE), cycles_source_names},
    {COLUMN(cycles, COLUMN_COUNT)},
    {COLUMN(kernel_cycles, COLUMN_COUNT)},
    {COLUMN(ref_cycles, COLUMN_COUNT)},
    {COLUMN(instructions, COLUMN_COUNT)},
    {COLUMN(branches, COLUMN_COUNT)},
    {COLUMN(branch_misses, COLUMN_COUNT)},
    {COLUMN(cache_references, COLUMN_COUNT)},
    {COLUMN(cache_misses, COLUMN_COUNT)},
    {COLUMN(one_thread_active, COLUMN_COUNT)},
    {COLUMN(smt_companion, COLUMN_COUNT)},
    {COLUMN(task_clock_ns, COLUMN_COUNT)},
    {COLUMN(cpu_ns, COLUMN_COUNT)},
    {COLUMN(user_ns, COLUMN_COUNT)},
    {COLUMN(system_ns, COLUMN_COUNT)},
    {COLUMN(wall_ns, COLUMN_COUNT)},
    {COLUMN(peak_memory_bytes, COLUMN_COUNT)},
    {COLUMN(page_faults, COLUMN_COUNT)},
    {COLUMN(context_switches, COLUMN_COUNT)},
    {COLUMN(migrations, COLUMN_COUNT)},
    {COLUMN(avg_ghz, COLUMN_FIGURE)},
    {COLUMN(start_ghz, COLUMN_FIGURE)},
    {COLUMN(smt_share, COLUMN_FIGURE)},
    {COLUMN(smt_source, COLUMN_CHOICE), smt_source_names},
    {COLUMN(issue_width, COLUMN_FIGURE)},
    {COLUMN(memory_latency_ns, COLUMN_FIGURE)},
    {COLUMN(preempted_ns, COLUMN_COUNT)},
    {COLUMN(steal_ns, COLUMN_COUNT)},
    {COLUMN(throttle_events, COLUMN_COUNT)},
    {COLUMN(conditions, COLUMN_CHOICE), conditions_names},
    {COLUMN(noise, COLUMN_FIGURE)},
    {0},
};

enum verdict cause_verdict(enum cause cause)
{
    return causes[cause].verdict;
}

const char *cause_text(enum cause cause)
{
    return causes[cause].text;
}

struct run run_blank(void)
{
    struct run run = {.id = -1, .smt_source = SMT_SOURCE_NONE, .ruling = RULING_NONE};
    for (const struct run_column *column = run_columns; column->name; column++) {
        if (column->type == COLUMN_COUNT)
            G_STRUCT_MEMBER(int64_t, &run, column->offset) = -1;
        if (column->type == COLUMN_FIGURE)
            G_STRUCT_MEMBER(double, &run, column->offset) = NAN;
    }
    return run;
}

void run_clear(struct run *run)
{
    g_clear_pointer(&run->reason, g_free);
    g_clear_pointer(&run->checker_message, g_free);
    g_clear_pointer(&run->machine, g_free);
    g_clear_pointer(&run->output, g_bytes_unref);
    g_clear_pointer(&run->errors, g_bytes_unref);
}

GArray *run_array_new(void)
{
    GArray *runs = g_array_new(false, false, sizeof(struct run));
    g_array_set_clear_func(runs, (GDestroyNotify)run_clear);
    return runs;
}

int64_t run_metric(const struct run *run, enum metric metric)
{
    switch (metric) {
    case METRIC_CYCLES:
        return run->cycles;
    case METRIC_TOTAL_CYCLES:
        if (run->cycles_source == CYCLES_ESTIMATED)
            return run->cycles;
        return run->cycles < 0 || run->kernel_cycles < 0 ? -1 : run->cycles + run->kernel_cycles;
    case METRIC_INSTRUCTIONS:
        return run->instructions;
    case METRIC_TASK_CLOCK:
        return run->cycles < 0 ? -1 : run->task_clock_ns;
    }
    return -1;
}

const char *run_column_text(const struct run_column *column, const struct run *run)
{
    const void *member = (const char *)run + column->offset;
    if (column->type == COLUMN_TEXT)
        return *(char *const *)member;
    return *(const int *)member < 0 ? NULL : column->choices[*(const int *)member];
}

static json_t *column_to_json(const struct run_column *column, const struct run *run)
{
    const void *member = (const char *)run + column->offset;
    if (column->type == COLUMN_COUNT)
        return json_count(*(const int64_t *)member);
    if (column->type == COLUMN_FIGURE)
        return json_figure(*(const double *)member);
    const char *text = run_column_text(column, run);
    return text ? json_string(text) : json_null();
}

json_t *run_columns_to_json(const struct run *run)
{
    json_t *json = json_object();
    for (const struct run_column *column = run_columns; column->name; column++)
        json_object_set_new_nocheck(json, column->name, column_to_json(column, run));
    return json;
}

bool run_columns_from_json(json_t *json, struct run *run, GError **error)
{
    struct field fields[G_N_ELEMENTS(run_columns)] = {0};
    const char *texts[G_N_ELEMENTS(run_columns)] = {0};
    for (size_t i = 0; run_columns[i].name; i++) {
        const struct run_column *column = &run_columns[i];
        void *member = G_STRUCT_MEMBER_P(run, column->offset);
        fields[i] = (struct field){column->name,
                                   .count = column->type == COLUMN_COUNT ? member : NULL,
                                   .figure = column->type == COLUMN_FIGURE ? member : NULL,
                                   .choice = column->type == COLUMN_CHOICE ? member : NULL,
                                   .text = column->type == COLUMN_TEXT ? &texts[i] : NULL,
                                   .max = column->type == COLUMN_TEXT ? 16384 : ID_NUMBER_MAX,
                                   .choices = column->choices};
    }
    if (!fields_read(json, "runs[].", fields, error))
        return false;
    for (size_t i = 0; run_columns[i].name; i++)
        if (texts[i])
            G_STRUCT_MEMBER(char *, run, run_columns[i].offset) = g_strdup(texts[i]);
    return true;
}
