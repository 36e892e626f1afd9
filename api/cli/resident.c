#include "api/cli/resident.h"

#include "daemon/base/log.h"
#include "daemon/queue/broker.h"

#include <malloc.h>
#include <poll.h>
#include <signal.h>
#include <sys/resource.h>
#include <sys/signalfd.h>
#include <systemd/sd-daemon.h>

static sigset_t stop_signals(void)
{
    sigset_t signals;
    sigemptyset(&signals);
    sigaddset(&signals, SIGTERM);
    sigaddset(&signals, SIGINT);
    return signals;
}

static void prepare_process(struct resident *resident)
{
    sigset_t signals = stop_signals();
    sigprocmask(SIG_BLOCK, &signals, NULL);
    resident->signals = signalfd(-1, &signals, SFD_CLOEXEC);
    signal(SIGPIPE, SIG_IGN);
    signal(SIGXFSZ, SIG_IGN);
    struct rlimit files;
    if (getrlimit(RLIMIT_NOFILE, &files) == 0)
        setrlimit(RLIMIT_NOFILE, &(struct rlimit){files.rlim_max, files.rlim_max});
    /* Each arena keeps the memory of its own busiest moment, and so does a threshold that adapts. */
    mallopt(M_ARENA_MAX, 2);
    mallopt(M_MMAP_THRESHOLD, 256 << 10);
    mallopt(M_TRIM_THRESHOLD, 2 << 20);
}

bool resident_open(struct resident *resident, struct config *config, GError **error)
{
    resident->config = config;
    prepare_process(resident);
    if (!home_open(config, &resident->home, error) || !(resident->judge = judge_open(config, error)))
        return false;
    return !config->nats_url || (resident->broker = broker_open(config, error));
}

void resident_close(struct resident *resident)
{
    g_clear_pointer(&resident->broker, broker_close);
    g_clear_pointer(&resident->judge, judge_close);
    g_clear_pointer(&resident->config, config_free);
}

bool resident_wait(struct resident *resident, int timeout_ms, GError **error)
{
    struct pollfd events[] = {{resident->signals, POLLIN, 0},
                              {resident->judge->sandbox.launcher_exit, POLLIN, 0}};
    struct signalfd_siginfo info;
    if (poll(events, G_N_ELEMENTS(events), timeout_ms) <= 0)
        return false;
    if (!events[0].revents || read(resident->signals, &info, sizeof info) < 0)
        g_set_error(error, ERROR_DOMAIN, ERROR_INTERNAL,
                    "the sandbox's launcher has died; nothing is lost, so start again");
    log_event("stopping", "{ss}", "cause", *error ? "the launcher died" : "a signal");
    sd_notify(0, "STOPPING=1");
    sigset_t signals = stop_signals();
    pthread_sigmask(SIG_UNBLOCK, &signals, NULL);
    return true;
}
