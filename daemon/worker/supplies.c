#include "daemon/worker/supplies.h"

struct supplies {
    struct judge *judge;
    const char *server, *token;
    GMutex lock;
    GHashTable *problems; /* by the hash of their definition */
    GAsyncQueue *clients; /* idle ones */
};

static int download(struct supplies *supplies, const char *hex, GError **error)
{
    g_auto(BlobWriter) file = {0};
    if (!blob_begin(CACHE_FOLDER, &file, error))
        return -1;
    struct client *client = g_async_queue_try_pop(supplies->clients);
    client = client ? client : client_new(supplies->server, supplies->token);
    bool fetched = client_fetch_blob(client, hex, &file, error);
    g_async_queue_push(supplies->clients, client);
    /* Opened before the cache is trimmed, so that even a test larger than the cache is judged. */
    int fd = fetched ? file_reopen(file.fd, error) : -1;
    judge_cache_grew(supplies->judge, file_size(file.fd));
    return fd;
}

static int open_blob(void *owner, const char *hex, GError **error)
{
    struct supplies *supplies = owner;
    judge_claim(supplies->judge, hex);
    int fd = blob_touch(CACHE_FOLDER, hex) ? blob_open(CACHE_FOLDER, hex, NULL) : -1;
    if (fd < 0)
        fd = download(supplies, hex, error);
    judge_release(supplies->judge, hex);
    return fd;
}

struct supplies *supplies_new(struct judge *judge, const char *server, const char *token)
{
    struct supplies *supplies = g_new0(struct supplies, 1);
    supplies->judge = judge;
    supplies->server = server;
    supplies->token = token;
    supplies->problems =
        g_hash_table_new_full(g_str_hash, g_str_equal, g_free, (GDestroyNotify)problem_unref);
    supplies->clients = g_async_queue_new_full((GDestroyNotify)client_free);
    judge->open_blob = open_blob;
    judge->blob_owner = supplies;
    return supplies;
}

void supplies_free(struct supplies *supplies)
{
    g_hash_table_unref(supplies->problems);
    g_async_queue_unref(supplies->clients);
    g_free(supplies);
}

struct problem *supplies_problem(struct supplies *supplies, struct client *client, const struct job *job,
                                 GError **error)
{
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&supplies->lock);
    struct problem *problem = g_hash_table_lookup(supplies->problems, job->definition.hex);
    if (problem)
        return problem_ref(problem);
    g_autofree char *path = g_strdup_printf("/v1/revisions/%" PRId64, job->revision);
    json_auto_t *definition = client_call(client, &(struct call){.path = path}, error);
    problem = definition ? problem_read(definition, NULL, error) : NULL;
    if (problem)
        problem_cache_add(supplies->problems, job->definition.hex, problem);
    return problem;
}
