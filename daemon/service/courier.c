#include "daemon/service/courier.h"

#include "daemon/base/client.h"
#include "daemon/base/log.h"
#include "daemon/store/deliveries.h"

enum { SENDERS = 16 };
#define RETRY_MAX_US G_TIME_SPAN_HOUR

struct courier {
    struct service *service;
    GThread *thread;
    GThreadPool *senders;
    GMutex lock;
    GCond changed;
    bool woken, stopping;
    GHashTable *sending; /* ids */
};

bool courier_check_url(const struct config *config, const char *url, GError **error)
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

const char *courier_secret(const struct service *service)
{
    return service->config->callback_secret ? service->config->callback_secret
                                            : get_text(service->store->settings, "callback_secret");
}

static bool send_one(struct service *service, const json_t *delivery, GError **error)
{
    struct db *db = db_read(service->store->database);
    struct callback_message message =
        service->hooks.callback_message(service, db, get_count(delivery, "submission"));
    json_auto_t *body = db_end_with(db, message.body, error);
    if (!body || !courier_check_url(service->config, get_text(delivery, "url"), error))
        return false;
    const char *secret = courier_secret(service);
    g_autofree char *text = json_compact(body),
                    *time = g_strdup_printf("%" PRId64, g_get_real_time() / G_USEC_PER_SEC);
    g_autofree char *signed_text = g_strjoin(".", time, text, NULL);
    g_autofree char *mac =
        g_compute_hmac_for_string(G_CHECKSUM_SHA256, (const guchar *)secret, strlen(secret), signed_text, -1);
    g_autofree char *signature = g_strdup_printf("Cyclejudge-Signature: t=%s,v1=%s", time, mac);
    g_autofree char *id = g_strdup_printf("Cyclejudge-Delivery: %" PRId64, get_count(delivery, "id"));
    g_autoptr(Client) client = client_new("", NULL);
    const struct call call = {
        message.method, get_text(delivery, "url"), (const char *[]){signature, id, NULL},
        .text = text,   .ignore_reply = true,      .timeout_s = CALLBACK_TIMEOUT_S};
    json_auto_t *reply = client_call(client, &call, error);
    return reply != NULL;
}

static void deliver(void *item, void *pointer)
{
    struct courier *courier = pointer;
    struct service *service = courier->service;
    json_auto_t *delivery = item;
    int64_t id = get_count(delivery, "id"), attempts = get_count(delivery, "attempts");
    g_autoptr(GError) error = NULL;
    bool delivered = send_one(service, delivery, &error);
    int64_t wait_us = MIN((service->config->callback_first_retry_ms * 1000) << attempts, RETRY_MAX_US);
    struct db *db = db_write(service->store->database);
    if (delivered)
        deliveries_succeeded(db, id);
    else
        deliveries_failed(db, id, error->message,
                          attempts + 1 < CALLBACK_ATTEMPTS ? g_get_real_time() + wait_us : -1);
    if (!db_end(db, NULL))
        g_usleep(G_USEC_PER_SEC);
    log_event(delivered ? "callback_delivered" : "callback_failed", "{sO ss*}", "submission",
              json_object_get(delivery, "submission"), "error", delivered ? NULL : error->message);
    g_mutex_lock(&courier->lock);
    g_hash_table_remove(courier->sending, &id);
    g_mutex_unlock(&courier->lock);
    courier_wake(courier);
}

/* Hands out what is due. Returns the time until more is. */
static int64_t dispatch(struct courier *courier)
{
    struct db *db = db_read(courier->service->store->database);
    /* Read under the lock, so that one which was delivered just now is not seen as still due. */
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&courier->lock);
    json_auto_t *next = db_end_with(db, deliveries_next(db, SENDERS + 1), NULL);
    for (size_t i = 0; i < json_array_size(next) && g_hash_table_size(courier->sending) < SENDERS; i++) {
        json_t *delivery = json_array_get(next, i);
        int64_t id = get_count(delivery, "id"), wait_us = get_count(delivery, "due_us") - g_get_real_time();
        if (wait_us > 0)
            return wait_us;
        if (g_hash_table_add(courier->sending, g_memdup2(&id, sizeof id)))
            g_thread_pool_push(courier->senders, json_incref(delivery), NULL);
    }
    return next ? RETRY_MAX_US : G_USEC_PER_SEC;
}

static void *run(void *pointer)
{
    struct courier *courier = pointer;
    for (bool stopping = false; !stopping;) {
        int64_t until_us = g_get_monotonic_time() + dispatch(courier);
        g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&courier->lock);
        while (!courier->woken && g_cond_wait_until(&courier->changed, &courier->lock, until_us))
            continue;
        courier->woken = false;
        stopping = courier->stopping;
    }
    return NULL;
}

struct courier *courier_start(struct service *service)
{
    if (!service->config->callback_hosts)
        return NULL;
    struct courier *courier = g_new0(struct courier, 1);
    courier->service = service;
    courier->sending = g_hash_table_new_full(g_int64_hash, g_int64_equal, g_free, NULL);
    courier->senders = g_thread_pool_new(deliver, courier, SENDERS, false, NULL);
    courier->thread = g_thread_new("courier", run, courier);
    return courier;
}

void courier_wake(struct courier *courier)
{
    if (!courier)
        return;
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&courier->lock);
    courier->woken = true;
    g_cond_signal(&courier->changed);
}

void courier_stop(struct courier *courier)
{
    g_mutex_lock(&courier->lock);
    courier->stopping = true;
    g_mutex_unlock(&courier->lock);
    courier_wake(courier);
    g_thread_join(courier->thread);
    g_thread_pool_free(courier->senders, false, true);
    g_hash_table_unref(courier->sending);
    g_free(courier);
}
