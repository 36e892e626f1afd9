#include "api/cli/local_runner.h"

#include "api/cli/output.h"
#include "daemon/base/blobs.h"
#include "daemon/base/log.h"

#include <signal.h>

static sigset_t interruptions;

/* Only the folder needs removing. The launcher cleans up its boxes when this process exits. */
static void *clear_up_if_interrupted(void *folder)
{
    int number = 0;
    sigwait(&interruptions, &number);
    folder_remove(folder);
    _exit(128 + number);
}

bool local_runner_open(struct local_runner *runner, const struct config *config, GError **error)
{
    if (geteuid() != 0)
        return error_set(error, ERROR_FORBIDDEN, "only root can set up the sandbox; run this with sudo");
    log_silence();
    if (!(runner->judge = judge_open(config, error)))
        return false;
    int core = cores_first(&runner->judge->cores.measuring);
    runner->context = core_context_open(runner->judge, core);
    if (core < 0)
        return error_set(error, ERROR_INVALID, "cores: name one to measure on");
    g_autofree char *folder = g_dir_make_tmp("cyclejudge-XXXXXX", error);
    if (!folder)
        return false;
    runner->folder = g_canonicalize_filename(folder, NULL);
    sigaddset(&interruptions, SIGINT);
    sigaddset(&interruptions, SIGTERM);
    sigaddset(&interruptions, SIGHUP);
    sigprocmask(SIG_BLOCK, &interruptions, NULL);
    signal(SIGPIPE, SIG_IGN);
    g_thread_unref(g_thread_new("signals", clear_up_if_interrupted, g_strdup(runner->folder)));
    return (chdir(runner->folder) == 0 || error_errno(error, "cannot use %s", folder)) &&
           blobs_prepare(BLOBS_FOLDER, error) && blobs_prepare(CACHE_FOLDER, error);
}

void local_runner_close(struct local_runner *runner)
{
    if (runner->judge) {
        core_context_close(&runner->context);
        judge_close(runner->judge);
    }
    if (runner->folder)
        folder_remove(runner->folder);
    g_free(runner->folder);
}

void local_runner_measure(struct local_runner *runner, const GPtrArray *judgings, const char *label)
{
    do {
        int64_t done = 0, total = 0;
        for (guint i = 0; i < judgings->len; i++) {
            const struct local_judging *judging = judgings->pdata[i];
            int64_t repeats = judging->state->history.repeats;
            done += local_judging_result(judging)->status == STATUS_DONE
                        ? repeats
                        : MIN(judging->runs->len, repeats - 1);
            total += repeats;
        }
        progress_show(label, done, total);
    } while (local_judgings_step(judgings, &runner->context));
}
