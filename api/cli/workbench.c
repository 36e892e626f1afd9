#include "api/cli/workbench.h"

#include "api/cli/output.h"
#include "daemon/base/blobs.h"
#include "daemon/base/log.h"

#include <signal.h>

static sigset_t interruptions;

/* The launcher clears up by itself once we are gone. */
static void *clear_up_if_interrupted(void *folder)
{
    int number = 0;
    sigwait(&interruptions, &number);
    folder_remove(folder);
    _exit(128 + number);
}

bool workbench_open(struct workbench *bench, const struct config *config, GError **error)
{
    if (geteuid() != 0)
        return error_set(error, ERROR_FORBIDDEN, "only root can set up the sandbox; run this with sudo");
    log_silence();
    if (!(bench->judge = judge_open(config, error)))
        return false;
    int core = cores_first(&bench->judge->cores.measuring);
    bench->lane = lane_open(bench->judge, core);
    if (core < 0)
        return error_set(error, ERROR_INVALID, "cores: name one to measure on");
    g_autofree char *folder = g_dir_make_tmp("cyclejudge-XXXXXX", error);
    if (!folder)
        return false;
    bench->folder = g_canonicalize_filename(folder, NULL);
    sigaddset(&interruptions, SIGINT);
    sigaddset(&interruptions, SIGTERM);
    sigaddset(&interruptions, SIGHUP);
    sigprocmask(SIG_BLOCK, &interruptions, NULL);
    signal(SIGPIPE, SIG_IGN);
    g_thread_unref(g_thread_new("signals", clear_up_if_interrupted, g_strdup(bench->folder)));
    return (chdir(bench->folder) == 0 || error_errno(error, "cannot use %s", folder)) &&
           blobs_prepare(BLOBS_FOLDER, error) && blobs_prepare(CACHE_FOLDER, error);
}

void workbench_close(struct workbench *bench)
{
    if (bench->judge) {
        lane_close(&bench->lane);
        judge_close(bench->judge);
    }
    if (bench->folder)
        folder_remove(bench->folder);
    g_free(bench->folder);
}

void workbench_measure(struct workbench *bench, const GPtrArray *measurements, const char *label)
{
    do {
        int64_t done = 0, total = 0;
        for (guint i = 0; i < measurements->len; i++) {
            const struct measurement *measurement = measurements->pdata[i];
            int64_t repeats = measurement->rules.repeats;
            done += measurement_is_done(measurement) ? repeats : MIN(measurement->runs->len, repeats - 1);
            total += repeats;
        }
        progress_show(label, done, total);
    } while (measurements_step(measurements, &bench->lane));
}
