#include "daemon/service/callback_sender.h"

#include "daemon/base/client.h"
#include "daemon/base/log.h"
#include "daemon/store/callbacks.h"
#include "daemon/store/submissions.h"

enum { SENDERS = 16 };
#define RETRY_MAX_US G_TIME_SPAN_HOUR

struct callback_sender {
    const struct config *config;
    struct store *store;
    callback_renderer *render;
    void *data;
    GThread *thread;
    GThreadPool *senders;
    GMutex lock;
    GCond changed;
    bool woken, stopping;
    GHashTable *sending; /* ids */
};

bool callback_check_url(const struct config *config, const char *url, GError **error)
{
    g_autofree char *host = NULL, *port = NULL;
    if (!url_parse(url, &host, &port))
        return error_set(error, ERROR_INVALID, "callback_url: must be an http or https URL");
    g_autofree char *both = g_strjoin(":", host, port, NULL);
    for (char **allowed = config->callback_hosts; allowed && *allowed; allowed++)
        if (!g_ascii_strcasecmp(*allowed, host) || !g_ascii_strcasecmp(*allowed, both))
            return true;
    return error_set(
        error, ERROR_INVALID,
        "callback_url: %s is not on the allowlist, which is [callbacks] allow in the configuration", both);
}

const char *callback_secret(const struct config *config, const struct store *store)
{
    return config->callback_secret ? config->callback_secret : store->callback_secret;
}

/* Sends nothing, and succeeds, if the callback awaits a settling that has not ended. */
static bool send_one(const struct callback_sender *sender, const struct callback *callback,
                     bool *ret_unsettled, GError **error)
{
    struct db *db = db_read(sender->store->database);
    g_autofree char *url = g_strdup(submissions_get(db, callback->submission).callback_url);
    struct callback_message message = sender->render(db, callback->submission, sender->data);
    json_auto_t *body = message.body;
    if (!db_end(db, error) || !callback_check_url(sender->config, url, error))
        return false;
    *ret_unsettled = message.unsettled;
    if (message.unsettled && callback->awaits_settling)
        return true;
    const char *secret = callback_secret(sender->config, sender->store);
    g_autofree char *text = json_compact(body),
                    *time = g_strdup_printf("%" PRId64, g_get_real_time() / G_USEC_PER_SEC);
    g_autofree char *signed_text = g_strjoin(".", time, text, NULL);
    g_autofree char *signature =
        g_strdup_printf("Cyclejudge-Signature: t=%s,v1=%s", time, hash_hmac(secret, signed_text).hex);
    g_autofree char *id = g_strdup_printf("Cyclejudge-Delivery: %" PRId64, callback->id);
    g_autoptr(Client) client = client_new("", NULL);
    const struct call call = {message.method,
                              url,
                              (const char *[]){signature, id, NULL},
                              .text = text,
                              .ignore_reply = true,
                              .timeout_s = CALLBACK_TIMEOUT_S};
    json_auto_t *reply = client_call(client, &call, error);
    return reply != NULL;
}

static void deliver(void *item, void *pointer)
{
    struct callback_sender *sender = pointer;
    g_autofree struct callback *callback = item;
    int64_t id = callback->id, attempts = callback->attempts;
    g_autoptr(GError) error = NULL;
    bool unsettled = false, delivered = send_one(sender, callback, &unsettled, &error);
    bool postponed = delivered && unsettled && callback->awaits_settling;
    int64_t wait_us = MIN((sender->config->callback_first_retry_ms * 1000) << attempts, RETRY_MAX_US);
    struct db *db = db_write(sender->store->database);
    if (postponed)
        callbacks_postpone(db, id, callback->due_us, g_get_real_time() + CALLBACK_AWAITING_US);
    else if (delivered)
        callbacks_delete(db, id);
    else
        callbacks_set_failed(db, id, error->message,
                             attempts + 1 < CALLBACK_ATTEMPTS ? g_get_real_time() + wait_us : -1);
    /* The next one is due at once, in case settling has ended while this one was on its way. */
    if (delivered && unsettled && !postponed)
        callbacks_await_settling(db, callback->submission, g_get_real_time());
    if (!db_end(db, NULL))
        g_usleep(G_USEC_PER_SEC);
    if (!postponed)
        log_event(delivered ? "callback_delivered" : "callback_failed", "{sI ss*}", "submission",
                  (json_int_t)callback->submission, "error", delivered ? NULL : error->message);
    g_mutex_lock(&sender->lock);
    g_hash_table_remove(sender->sending, &id);
    g_mutex_unlock(&sender->lock);
    callback_sender_wake(sender);
}

/* Hands the callbacks that are due to the pool. Returns the time until more are. */
static int64_t dispatch(struct callback_sender *sender)
{
    struct db *db = db_read(sender->store->database);
    /* Read under the lock, so that one which was delivered just now is not seen as still due. */
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&sender->lock);
    const GArray *next = callbacks_next(db, SENDERS + 1);
    int64_t wait_us = 0;
    for (guint i = 0; i < next->len && g_hash_table_size(sender->sending) < SENDERS; i++) {
        const struct callback *due = &g_array_index(next, struct callback, i);
        if ((wait_us = due->due_us - g_get_real_time()) > 0)
            break;
        /* The record's texts are freed when this transaction ends, so only its numbers go to the pool. */
        struct callback numbers = {due->id, due->submission, due->attempts, due->due_us,
                                   due->awaits_settling};
        if (g_hash_table_add(sender->sending, g_memdup2(&due->id, sizeof due->id)))
            g_thread_pool_push(sender->senders, g_memdup2(&numbers, sizeof numbers), NULL);
    }
    return !db_end(db, NULL) ? G_USEC_PER_SEC : wait_us > 0 ? wait_us : RETRY_MAX_US;
}

static void *run(void *pointer)
{
    struct callback_sender *sender = pointer;
    for (bool stopping = false; !stopping;) {
        int64_t until_us = g_get_monotonic_time() + dispatch(sender);
        g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&sender->lock);
        while (!sender->woken && g_cond_wait_until(&sender->changed, &sender->lock, until_us))
            continue;
        sender->woken = false;
        stopping = sender->stopping;
    }
    return NULL;
}

struct callback_sender *callback_sender_start(const struct config *config, struct store *store,
                                              callback_renderer *render, void *data)
{
    if (!config->callback_hosts)
        return NULL;
    struct callback_sender *sender = g_new0(struct callback_sender, 1);
    *sender = (struct callback_sender){config, store, render, data};
    sender->sending = g_hash_table_new_full(g_int64_hash, g_int64_equal, g_free, NULL);
    sender->senders = g_thread_pool_new(deliver, sender, SENDERS, false, NULL);
    sender->thread = g_thread_new("callbacks", run, sender);
    return sender;
}

void callback_sender_wake(struct callback_sender *sender)
{
    if (!sender)
        return;
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&sender->lock);
    sender->woken = true;
    g_cond_signal(&sender->changed);
}

void callback_sender_stop(struct callback_sender *sender)
{
    g_mutex_lock(&sender->lock);
    sender->stopping = true;
    g_mutex_unlock(&sender->lock);
    callback_sender_wake(sender);
    g_thread_join(sender->thread);
    g_thread_pool_free(sender->senders, false, true);
    g_hash_table_unref(sender->sending);
    g_free(sender);
}
