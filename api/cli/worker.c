#include "daemon/worker/worker.h"

#include "api/cli/command.h"
#include "api/cli/daemon_process.h"
#include "daemon/base/client.h"
#include "daemon/base/text.h"

#include <systemd/sd-daemon.h>

struct thread_state {
    struct worker_setup setup;
    atomic_bool stopping, over;
    GError *error;
};

static void *work(void *pointer)
{
    struct thread_state *thread_state = pointer;
    worker_run(&thread_state->setup, &thread_state->error);
    thread_state->over = true;
    return NULL;
}

/* Two workers on one host are told apart by their data folders. */
static char *choose_name(const struct daemon_process *process, GError **error)
{
    g_autofree char *id =
        process->config->machine ? NULL : data_folder_secret(&process->data, "worker.id", error);
    char *name =
        id ? g_strdup_printf("%.50s-%.4s", g_get_host_name(), id) : g_strdup(process->config->machine);
    return name ? g_strcanon(name, G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS "._", '-') : NULL;
}

static void open_and_work(struct config *config, const char *server, const char *token, GError **error)
{
    g_auto(DaemonProcess) process = {0};
    g_autofree char *name =
        daemon_process_open(&process, config, error) ? choose_name(&process, error) : NULL;
    if (!name || !data_folder_enter(&process.data, error))
        return;
    setting_override(&process.judge->machine, name);
    struct thread_state thread_state = {
        {name, server, token, process.judge, process.broker, &thread_state.stopping}};
    GThread *thread = g_thread_new("worker", work, &thread_state);
    sd_notify(0, "READY=1");
    while (!thread_state.over && !daemon_process_wait(&process, 500, error))
        continue;
    thread_state.stopping = true;
    g_thread_join(thread);
    if (thread_state.error)
        g_propagate_error(*error ? NULL : error, thread_state.error);
}

int worker_main(struct invocation *invocation)
{
    static char *nats, *server, *token_file;
    const GOptionEntry options[] = {
        TEXT_OPTION("nats", &nats, "URL", "The NATS server that the coordinator uses"),
        TEXT_OPTION("server", &server, "URL", "The coordinator"),
        TEXT_OPTION("token-file", &token_file, "FILE", "Holds a token with the role worker"),
        {0},
    };
    invocation_parse(
        invocation,
        &(struct syntax){.shared = OPTION_SANDBOX | OPTION_DATA,
                         .details =
                             "The data folder is by default the daemon's with -worker added to its name."},
        options);
    g_autofree char *host = NULL, *port = NULL, *text = NULL;
    if (!server || !token_file || !url_parse(server, &host, &port))
        invocation_refuse(invocation, "it needs --server, an http or https URL, and --token-file");
    g_autoptr(GError) error = NULL;
    struct config *config =
        g_file_get_contents(token_file, &text, NULL, &error) ? invocation_config(invocation, &error) : NULL;
    if (!config)
        return exit_status(error);
    g_autofree char *token = text_trimmed(text), *data = g_strconcat(config->data, "-worker", NULL);
    setting_override(&config->data, invocation->data ? NULL : data);
    setting_override(&config->nats_url, nats);
    if (!config->nats_url)
        invocation_refuse(invocation, "it needs --nats, or url in the [nats] section of the configuration");
    open_and_work(config, server, token, &error);
    return exit_status(error);
}
