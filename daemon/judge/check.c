/* Decides whether a run's output is right, by a built-in comparison or by running the problem's checker in a
 * box of its own. */
#include "daemon/judge/test_run.h"

#include "counters/clock.h"

#include <fcntl.h>

enum { VALIDATOR_ACCEPTS = 42, VALIDATOR_REJECTS = 43, MESSAGE_KEPT_BYTES = 2000 };

/* How long a validator gets to reject what a submission wrote before it crashed. */
#define VALIDATOR_GRACE_NS (200 * NS_PER_MS)

static bool start_checker(const struct test_run *test_run, const struct test_files *files, int input,
                          int output, struct execution *checker, GError **error)
{
    const struct problem *problem = test_run->problem;
    g_autoptr(GStrvBuilder) builder = g_strv_builder_new();
    if (problem->checker == CHECKER_TESTLIB)
        g_strv_builder_add_many(builder, "/dev/fd/3", "/dev/stdin", "/dev/fd/4", NULL);
    else
        g_strv_builder_add_many(builder, "/dev/fd/3", "/dev/fd/4", "/tmp/", NULL);
    g_strv_builder_addv(builder, (const char **)problem->tests[test_run->attempt.test_index].flags);
    g_auto(GStrv) arguments = g_strv_builder_end(builder);

    g_auto(Command) command = command_to_run(&test_run->checker->workspace, test_run->checker->artifact,
                                             &problem->checker_limits, (const char *const *)arguments);
    struct box_spec *spec = &command.spec;
    spec->options |= BOX_KEEP_SCRATCH;
    spec->streams[0] = input;
    spec->streams[1] = output;
    spec->streams[spec->stream_count++] = files->input;
    spec->streams[spec->stream_count++] = files->answer;
    checker->interrupt = test_run_interrupt(test_run);
    checker->output.size_max = INT64_MAX;
    checker->errors.kept_max = MESSAGE_KEPT_BYTES;
    return execution_start(checker, &test_run->context->service, spec, error);
}

static char *checker_message(const struct execution *checker)
{
    auto_close int file = execution_open_file(checker, "judgemessage.txt");
    g_autoptr(GBytes) text =
        file >= 0 ? file_read(file, MESSAGE_KEPT_BYTES) : capture_bytes(&checker->errors, MESSAGE_KEPT_BYTES);
    return g_strstrip(g_utf8_make_valid(g_bytes_get_data(text, NULL), -1));
}

static bool checker_rejects(const struct problem *problem, const struct execution *checker)
{
    int code = checker->result.exit_code;
    if (problem->checker == CHECKER_TESTLIB)
        return code == 1 || code == 2 || code == 4 || code == 8;
    return code == VALIDATOR_REJECTS;
}

static bool apply_checker_verdict(const struct test_run *test_run, const struct execution *checker,
                                  struct run *run, GError **error)
{
    const struct box_result *result = &checker->result;
    g_autofree char *message = checker_message(checker);
    if (checker_rejects(test_run->problem, checker)) {
        run_reject(run, CAUSE_WRONG_OUTPUT, "the checker rejected it");
    } else if (result->exit_code != (test_run->problem->checker == CHECKER_TESTLIB ? 0 : VALIDATOR_ACCEPTS)) {
        g_autofree char *how =
            result->end == BOX_CPU_LIMIT || result->end == BOX_WALL_LIMIT ? g_strdup("ran out of time")
            : result->out_of_memory                                       ? g_strdup("ran out of memory")
            : result->end == BOX_FORBIDDEN_CALL
                ? g_strdup_printf("made the forbidden call %s", result->forbidden_call)
            : result->signal > 0 ? g_strdup_printf("was killed by signal %d", result->signal)
                                 : g_strdup_printf("ended with exit code %d", result->exit_code);
        return error_set(error, ERROR_INTERNAL, "the checker %s on test '%s'%s%s", how,
                         test_run->problem->tests[test_run->attempt.test_index].name, *message ? ": " : "",
                         message);
    }
    run->checker_message = *message ? g_steal_pointer(&message) : NULL;
    return true;
}

bool check_output(const struct test_run *test_run, const struct test_files *files,
                  const struct capture *output, struct run *run, GError **error)
{
    const struct problem *problem = test_run->problem;
    if (problem->checker == CHECKER_NONE ||
        (!test_run->checker && output->size == 0 && file_size(files->answer) == 0))
        return true;
    auto_close int written = capture_open(output, error);
    if (written < 0)
        return false;
    if (test_run->checker) {
        g_auto(Execution) checker = EXECUTION_INIT;
        return start_checker(test_run, files, written, STREAM_CAPTURED, &checker, error) &&
               execution_wait(&checker, NULL, 0, error) &&
               apply_checker_verdict(test_run, &checker, run, error);
    }
    char difference[DIFFERENCE_MAX];
    const struct token_rules *rules = &problem->tests[test_run->attempt.test_index].rules;
    enum comparison comparison = problem->checker == CHECKER_LINES
                                     ? lines_compare(written, files->answer, difference)
                                     : tokens_compare(written, files->answer, rules, difference);
    if (comparison == COMPARISON_DIFFERENT)
        run_reject(run, CAUSE_WRONG_OUTPUT, "%s", difference);
    return comparison != COMPARISON_FAILED || error_errno(error, "cannot read the answer");
}

/* The pipes between a submission and an interactive validator. The daemon holds every end open, so that
 * neither side gets SIGPIPE or end of file before the daemon has seen how the other side ended. */
struct interactive_pipes {
    int to_validator[2], to_submission[2];
};

static void interactive_pipes_close(struct interactive_pipes *pipes)
{
    for (size_t i = 0; i < 2; i++) {
        close_pointer(&pipes->to_validator[i]);
        close_pointer(&pipes->to_submission[i]);
    }
}

/* Called when one side has exited. The survivor then reads end of file, and what it writes is dropped. */
static void disconnect_peer(struct execution *survivor, int *its_input, int *its_output)
{
    close(take_fd(its_input));
    survivor->output.pipe = take_fd(its_output);
    survivor->output.kept_max = 0;
}

bool interact(const struct test_run *test_run, const struct test_files *files, struct box_spec *spec,
              struct execution *submission, struct run *run, GError **error)
{
    __attribute__((cleanup(interactive_pipes_close))) struct interactive_pipes pipes = {{-1, -1}, {-1, -1}};
    g_auto(Execution) validator = EXECUTION_INIT;
    if (!pipe_open(pipes.to_validator, error) || !pipe_open(pipes.to_submission, error))
        return false;
    spec->streams[0] = pipes.to_submission[0];
    spec->streams[1] = pipes.to_validator[1];
    if (!start_checker(test_run, files, pipes.to_validator[0], pipes.to_submission[1], &validator, error) ||
        !execution_start(submission, &test_run->context->measuring, spec, error) ||
        !execution_wait(submission, &validator, 0, error))
        return false;

    if (submission->box >= 0) {
        bool accepted = validator.result.exit_code == VALIDATOR_ACCEPTS;
        if (accepted)
            disconnect_peer(submission, &pipes.to_submission[1], &pipes.to_validator[0]);
        else
            sandbox_cancel(submission->box);
        return execution_wait(submission, NULL, 0, error) &&
               apply_checker_verdict(test_run, &validator, run, error) &&
               (!accepted || verdict_from_evidence(test_run, submission, run, error));
    }

    if (!verdict_from_evidence(test_run, submission, run, error))
        return false;
    if (run->verdict == VERDICT_AC) {
        disconnect_peer(&validator, &pipes.to_validator[1], &pipes.to_submission[0]);
        return execution_wait(&validator, NULL, 0, error) &&
               apply_checker_verdict(test_run, &validator, run, error);
    }
    /* The validator has not seen the end of its input, so a rejection now is of something written earlier. */
    if (run->verdict == VERDICT_RTE &&
        !execution_wait(&validator, NULL, clock_ns(CLOCK_MONOTONIC) + VALIDATOR_GRACE_NS, error))
        return false;
    return validator.box >= 0 || !checker_rejects(test_run->problem, &validator) ||
           apply_checker_verdict(test_run, &validator, run, error);
}
