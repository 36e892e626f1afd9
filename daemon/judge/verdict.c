/* Derives a verdict from how the program ended. Exceeded limits are taken from what the kernel reports, never
 * from an exit code, which the program chooses. */
#include "daemon/judge/test_run.h"

#include "counters/clock.h"

#include <errno.h>
#include <signal.h>

void run_reject(struct run *run, enum cause cause, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *details = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    g_autofree char *reason = g_strconcat(cause_text(cause), ": ", details, NULL);
    run->cause = cause;
    run->verdict = cause_verdict(cause);
    g_free(run->reason);
    run->reason = g_utf8_make_valid(reason, -1);
}

static bool runtime_ran_out_of_memory(const struct language *language, const struct capture *errors)
{
    g_autoptr(GBytes) text = capture_bytes(errors, ERRORS_KEPT_BYTES);
    const char *marker = language->out_of_memory;
    return marker && memmem(g_bytes_get_data(text, NULL), g_bytes_get_size(text), marker, strlen(marker));
}

static void judge_crash(const struct test_run *test_run, const struct execution *execution, struct run *run)
{
    const struct box_result *result = &execution->result;
    const struct limits *limits = &test_run->problem->limits;
    const char *note = result->out_of_processes ? ", after reaching the limit on processes and threads" : "";
    const char *name = result->signal > 0 ? sigabbrev_np(result->signal) : NULL;
    if (runtime_ran_out_of_memory(test_run->submission->workspace.language, &execution->errors))
        run_reject(run, CAUSE_MEMORY_LIMIT,
                   "the runtime ran out of memory under the limit of %" PRId64 " MiB%s", limits->memory_mib,
                   note);
    else if (result->signal == SIGXFSZ)
        run_reject(run, CAUSE_OUTPUT_LIMIT, "a file in the scratch folder grew too large");
    else if (result->signal > 0)
        run_reject(run, CAUSE_SIGNAL, "SIG%s, signal %d (%s)%s", name ? name : "RT", result->signal,
                   g_strsignal(result->signal), note);
    else
        run_reject(run, CAUSE_EXIT_CODE, "exit code %d%s", result->exit_code, note);
}

bool verdict_from_evidence(const struct test_run *test_run, const struct execution *execution,
                           struct run *run, GError **error)
{
    const struct box_result *result = &execution->result;
    const struct limits *limits = &test_run->problem->limits;
    /* Both clocks overstate the program's time, so the smaller is used. The cgroup's includes tearing the
     * process down, and task-clock includes time stolen by the hypervisor. */
    int64_t task_clock_ns = result->counts[EVENT_TASK_CLOCK];
    int64_t cpu_ns = task_clock_ns < 0 ? result->cpu_ns : MIN(result->cpu_ns, task_clock_ns);

    if (result->end == BOX_EXEC_FAILED && test_run->submission->workspace.language->run)
        return error_set(error, ERROR_INTERNAL, "the runtime cannot be started: %s",
                         g_strerror(result->exec_errno));
    if (result->end == BOX_EXEC_FAILED)
        run_reject(run, result->exec_errno == ENOMEM ? CAUSE_MEMORY_LIMIT : CAUSE_NOT_EXECUTABLE, "%s",
                   g_strerror(result->exec_errno));
    else if (result->end == BOX_FORBIDDEN_CALL)
        run_reject(run, CAUSE_FORBIDDEN_CALL, "%s", result->forbidden_call);
    else if (result->out_of_memory)
        run_reject(run, CAUSE_MEMORY_LIMIT, "the kernel ended the program at %" PRId64 " MiB",
                   limits->memory_mib);
    else if (execution->output.size > execution->output.size_max)
        run_reject(run, CAUSE_OUTPUT_LIMIT, "more than %" PRId64 " MiB", limits->output_mib);
    else if (result->end == BOX_CPU_LIMIT || cpu_ns > limits->cpu_ms * NS_PER_MS)
        run_reject(run, CAUSE_CPU_LIMIT, "more than %" PRId64 " ms", limits->cpu_ms);
    else if (result->end == BOX_WALL_LIMIT)
        run_reject(run, CAUSE_WALL_LIMIT,
                   "still running after %" PRId64 " ms, with %" PRId64 " ms of CPU time used",
                   limits->wall_ms, cpu_ns / NS_PER_MS);
    else if (result->exit_code != 0)
        judge_crash(test_run, execution, run);
    return true;
}
