#include "daemon/judge/trial.h"

#include "counters/clock.h"

#include <fcntl.h>

/* A core that has been idle for longer has begun to wind down. */
#define STILL_WARM_NS (10 * NS_PER_MS)

static void trial_files_close(struct trial_files *files)
{
    close_pointer(&files->input);
    close_pointer(&files->answer);
}

/* Whoever first reads a page from the disk is charged for it and waits for it, so that must be us. */
static void warm_input(int fd)
{
    auto_close int sink = open("/dev/null", O_WRONLY | O_CLOEXEC);
    file_copy(fd, sink, NULL);
}

static void keep_output(const struct trial *trial, const struct execution *execution, struct run *run)
{
    const struct problem *problem = trial->problem;
    bool shown = problem->tests[run->test_index].sample && run->repeat == 0;
    if ((!shown && run->verdict == VERDICT_AC) || problem->keep_output_bytes == 0)
        return;
    run->output = capture_bytes(&execution->output, problem->keep_output_bytes);
    run->errors = capture_bytes(&execution->errors, problem->keep_output_bytes);
}

static bool execute(const struct trial *trial, const struct trial_files *files, struct run *run,
                    GError **error)
{
    struct lane *lane = trial->lane;
    const struct problem *problem = trial->problem;
    const char *const *arguments = (const char *const *)problem->tests[run->test_index].arguments;
    g_auto(Command) command = command_to_run(trial->submission, &problem->limits, arguments);
    struct box_spec *spec = &command.spec;
    spec->streams[0] = files->input;
    spec->streams[2] = problem->merge_errors ? STREAM_AS_OUTPUT : STREAM_CAPTURED;
    spec->rotation = (unsigned)run->repeat;
    /* A file in the scratch folder may be as large as the output, or as memory allows. */
    spec->limits.file_bytes = MAX(spec->limits.file_bytes, MIN(spec->limits.memory_bytes / 4, 64 * MIB));
    g_auto(Execution) execution = EXECUTION_INIT;
    execution.output.kept_max = execution.output.size_max = problem->limits.output_mib * MIB;
    execution.errors.kept_max = MAX(ERRORS_KEPT_BYTES, problem->keep_output_bytes);

    struct ambient before = ambient_read(&lane->ambient, "/proc/stat");
    if (before.at_ns - lane->last_run_ns > STILL_WARM_NS && lane->measuring.core != BOX_SERVICE_CORE)
        spec->warm_up_ns = lane->judge->warm_up_ns;
    bool interactive = problem->checker == CHECKER_INTERACTIVE;
    if (interactive ? !interact(trial, files, spec, &execution, run, error)
                    : !execution_run(&execution, &lane->measuring, spec, error) ||
                          !verdict_from_evidence(trial, &execution, run, error))
        return false;
    lane->last_run_ns = execution.result.ended_ns;
    figures_record(lane, &execution.result, &before, run);
    if (!interactive && run->verdict == VERDICT_AC &&
        !check_output(trial, files, &execution.output, run, error))
        return false;
    keep_output(trial, &execution, run);
    return true;
}

bool trial_run(const struct trial *trial, struct run *ret_run, GError **error)
{
    struct judge *judge = trial->lane->judge;
    const struct test *test = &trial->problem->tests[trial->attempt.test_index];
    __attribute__((cleanup(trial_files_close))) struct trial_files files = {-1, -1};
    if ((files.input = judge->open_blob(judge->blob_owner, test->input, error)) < 0 ||
        (files.answer = judge->open_blob(judge->blob_owner, test->answer, error)) < 0)
        return false;
    warm_input(files.input);

    struct run run = run_blank();
    run.test_index = trial->attempt.test_index;
    run.repeat = trial->attempt.repeat;
    if (!execute(trial, &files, &run, error)) {
        run_clear(&run);
        return false;
    }
    g_mutex_lock(&judge->lock);
    evidence_assess(&judge->baseline, &run);
    baseline_learn(&judge->baseline, &run);
    g_mutex_unlock(&judge->lock);
    *ret_run = run;
    return true;
}
