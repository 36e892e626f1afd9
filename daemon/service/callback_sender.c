#include "daemon/service/callback_sender.h"

#include "daemon/base/client.h"
#include "daemon/base/log.h"
#include "daemon/store/callbacks.h"

enum { SENDERS = 16 };
#define RETRY_MAX_US G_TIME_SPAN_HOUR

struct callback_sender {
    struct service *service;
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

const char *callback_secret(const struct service *service)
{
    return service->config->callback_secret ? service->config->callback_secret
                                            : get_text(service->store->settings, "callback_secret");
}

static bool send_one(struct service *service, const json_t *delivery, GError **error)
{
    struct db *db = db_read(service->store->database);
    struct callback_message message =
        service->hooks.callback_message(service, db, get_integer(delivery, "submission"));
    json_auto_t *body = db_end_with(db, message.body, error);
    if (!body || !callback_check_url(service->config, get_text(delivery, "url"), error))
        return false;
    const char *secret = callback_secret(service);
    g_autofree char *text = json_compact(body),
                    *time = g_strdup_printf("%" PRId64, g_get_real_time() / G_USEC_PER_SEC);
    g_autofree char *signed_text = g_strjoin(".", time, text, NULL);
    g_autofree char *signature =
        g_strdup_printf("Cyclejudge-Signature: t=%s,v1=%s", time, hash_hmac(secret, signed_text).hex);
    g_autofree char *id = g_strdup_printf("Cyclejudge-Delivery: %" PRId64, get_integer(delivery, "id"));
    g_autoptr(Client) client = client_new("", NULL);
    const struct call call = {
        message.method, get_text(delivery, "url"), (const char *[]){signature, id, NULL},
        .text = text,   .ignore_reply = true,      .timeout_s = CALLBACK_TIMEOUT_S};
    json_auto_t *reply = client_call(client, &call, error);
    return reply != NULL;
}

static void deliver(void *item, void *pointer)
{
    struct callback_sender *sender = pointer;
    struct service *service = sender->service;
    json_auto_t *delivery = item;
    int64_t id = get_integer(delivery, "id"), attempts = get_integer(delivery, "attempts");
    g_autoptr(GError) error = NULL;
    bool delivered = send_one(service, delivery, &error);
    int64_t wait_us = MIN((service->config->callback_first_retry_ms * 1000) << attempts, RETRY_MAX_US);
    struct db *db = db_write(service->store->database);
    if (delivered)
        callbacks_succeeded(db, id);
    else
        callbacks_failed(db, id, error->message,
                         attempts + 1 < CALLBACK_ATTEMPTS ? g_get_real_time() + wait_us : -1);
    if (!db_end(db, NULL))
        g_usleep(G_USEC_PER_SEC);
    log_event(delivered ? "callback_delivered" : "callback_failed", "{sO ss*}", "submission",
              json_object_get(delivery, "submission"), "error", delivered ? NULL : error->message);
    g_mutex_lock(&sender->lock);
    g_hash_table_remove(sender->sending, &id);
    g_mutex_unlock(&sender->lock);
    callback_sender_wake(sender);
}

/* Hands out what is due. Returns the time until more is. */
static int64_t dispatch(struct callback_sender *sender)
{
    struct db *db = db_read(sender->service->store->database);
    /* Read under the lock, so that one which was delivered just now is not seen as still due. */
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&sender->lock);
    json_auto_t *next = db_end_with(db, callbacks_next(db, SENDERS + 1), NULL);
    for (size_t i = 0; i < json_array_size(next) && g_hash_table_size(sender->sending) < SENDERS; i++) {
        json_t *delivery = json_array_get(next, i);
        int64_t id = get_integer(delivery, "id"),
                wait_us = get_integer(delivery, "due_us") - g_get_real_time();
        if (wait_us > 0)
            return wait_us;
        if (g_hash_table_add(sender->sending, g_memdup2(&id, sizeof id)))
            g_thread_pool_push(sender->senders, json_incref(delivery), NULL);
    }
    return next ? RETRY_MAX_US : G_USEC_PER_SEC;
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

struct callback_sender *callback_sender_start(struct service *service)
{
    if (!service->config->callback_hosts)
        return NULL;
    struct callback_sender *sender = g_new0(struct callback_sender, 1);
    sender->service = service;
    sender->sending = g_hash_table_new_full(g_int64_hash, g_int64_equal, g_free, NULL);
    sender->senders = g_thread_pool_new(deliver, sender, SENDERS, false, NULL);
    sender->thread = g_thread_new("courier", run, sender);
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
