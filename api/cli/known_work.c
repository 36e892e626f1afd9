#include "api/cli/known_work.h"

#include "daemon/judge/host_checks.h"
#include "daemon/rank/statistics.h"

#include <math.h>

#define REPORT "send the output of cyclejudge doctor --json with a bug report"

static double instructions_of(const struct run *run)
{
    return run->instructions >= 0 ? (double)run->instructions / KNOWN_CHAIN_STEPS : NAN;
}

static double cycles_of(const struct run *run)
{
    return run->cycles >= 0 ? (double)run->cycles / KNOWN_CHAIN_STEPS / probe_step_cycles() : NAN;
}

static double kernel_share_of(const struct run *run)
{
    return run->kernel_cycles >= 0 && run->cycles >= 0
               ? (double)run->kernel_cycles / (double)(run->kernel_cycles + run->cycles)
               : NAN;
}

static double misses_of(const struct run *run)
{
    return run->cache_misses >= 0 ? (double)run->cache_misses / KNOWN_MISSES : NAN;
}

static const struct known_figure {
    const char *check, *option;
    double (*figure)(const struct run *run);
    double least, most;
    const char *meaning;
} figures[] = {
    {"instructions", KNOWN_CHAIN_OPTION, instructions_of, 1, 1.25,
     "instructions for each step of a known loop"},
    {"cycles", KNOWN_CHAIN_OPTION, cycles_of, 0.9, 1.15, "times the cycles that a known loop takes"},
    {"kernel_work", KNOWN_KERNEL_OPTION, kernel_share_of, 0.8, 1,
     "of the cycles of mapping memory were in the kernel"},
    {"cache_misses", KNOWN_MISSES_OPTION, misses_of, 0.5, 4, "misses for each load from a flushed line"},
};

static struct host_check *check_figure(const struct known_figure *known, const GArray *runs)
{
    g_autofree double *values = g_new(double, runs->len + 1);
    size_t count = 0;
    for (guint i = 0; i < runs->len; i++) {
        values[count] = known->figure(run_at(runs, i));
        count += run_at(runs, i)->verdict == VERDICT_AC && !isnan(values[count]);
    }
    double value = sort_for_median(values, count);
    if (isnan(value))
        return host_check_new(known->check, CHECK_UNKNOWN, NULL, "not counted on this machine");
    bool agrees = value >= known->least && value <= known->most;
    bool estimated = run_at(runs, 0)->cycles_source == CYCLES_ESTIMATED;
    return host_check_new(known->check, agrees ? CHECK_OK : CHECK_WARNING, agrees ? NULL : REPORT,
                          "%s%.3f %s, which %s %g to %g", estimated ? "an estimated " : "", value,
                          known->meaning, agrees ? "agrees with" : "should be", known->least, known->most);
}

json_t *known_work_check(struct local_runner *runner, GPtrArray *checks)
{
    json_t *programs = json_object();
    g_autoptr(GPtrArray) judgings = g_ptr_array_new_with_free_func((GDestroyNotify)local_judging_free);
    const struct local_judging *judging = NULL;
    for (size_t i = 0; i < G_N_ELEMENTS(figures); i++) {
        const char *option = figures[i].option;
        if (!json_object_get(programs, option)) {
            /* Every group of events gets a run. */
            struct local_judging *fresh = local_judging_of_reference(
                runner->judge, option,
                MAX(counting_plan(&runner->judge->counting).rotations[NEED_ONLY_CYCLES].count, 3), NULL);
            if (!fresh)
                break;
            g_ptr_array_add(judgings, fresh);
            local_runner_measure(runner, judgings, "judging known programs");
            json_t *runs = json_array();
            for (guint j = 0; j < fresh->runs->len; j++)
                json_array_append_new(runs, run_columns_to_json(run_at(fresh->runs, j)));
            json_object_set_new(programs, option, runs);
            judging = fresh;
        }
        if (judging)
            g_ptr_array_add(checks, check_figure(&figures[i], judging->runs));
    }
    return programs;
}
