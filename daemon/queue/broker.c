#include "daemon/queue/broker.h"

#include "counters/clock.h"
#include "daemon/base/log.h"

#include <arpa/inet.h>
#include <nats/nats.h>
#include <openssl/crypto.h>

enum { REQUEST_MS = 2000, FETCH_MS = 1000, RETRY_MS = 200, EMPTY_FETCHES_MAX = 5, MESSAGE_AGE_MAX_S = 600 };

struct broker {
    natsConnection *connection;
    jsCtx *jetstream;
    natsSubscription *subscription;
    char *subject; /* of the subscription */
    uint64_t subscribed_at;
    int empty_fetches;
};

static bool is_loopback(const char *host)
{
    struct in_addr address;
    return inet_pton(AF_INET, host, &address) == 1
               ? ntohl(address.s_addr) >> 24 == IN_LOOPBACKNET
               : g_str_equal(host, "::1") || g_str_equal(host, "localhost");
}

static bool check_url(const struct config *config, GError **error)
{
    g_autoptr(GUri) uri =
        strchr(config->nats_url, ',') ? NULL : g_uri_parse(config->nats_url, G_URI_FLAGS_NONE, NULL);
    if (!uri || !g_uri_get_host(uri) ||
        !g_strv_contains((const char *[]){"nats", "tls", NULL}, g_uri_get_scheme(uri)))
        return error_set(error, ERROR_INVALID,
                         "nats: give one URL like nats://127.0.0.1:4222 or tls://broker:4222");
    if (!is_loopback(g_uri_get_host(uri)) && !g_uri_get_userinfo(uri) && !config->nats_password &&
        !config->nats_token && !config->nats_certificate)
        return error_set(
            error, ERROR_INVALID,
            "nats: a broker that is not on loopback needs credentials; set user and password, token, or "
            "certificate and key in the [nats] section of the configuration");
    return true;
}

static natsStatus configure(natsOptions *options, const struct config *config)
{
    natsStatus status = natsOptions_SetURL(options, config->nats_url);
    natsOptions_SetName(options, "cyclejudge");
    natsOptions_SetSendAsap(options, true);
    natsOptions_SetMaxReconnect(options, -1);
    natsOptions_SetReconnectWait(options, RETRY_MS);
    natsOptions_SetReconnectJitter(options, RETRY_MS / 4, RETRY_MS / 4);
    natsOptions_SetPingInterval(options, 5000);
    if (status == NATS_OK && config->nats_user)
        status = natsOptions_SetUserInfo(options, config->nats_user, config->nats_password);
    if (status == NATS_OK && config->nats_token)
        status = natsOptions_SetToken(options, config->nats_token);
    if (status == NATS_OK &&
        (config->nats_ca || config->nats_certificate || g_str_has_prefix(config->nats_url, "tls:")))
        status = natsOptions_SetSecure(options, true);
    if (status == NATS_OK && config->nats_ca)
        status = natsOptions_LoadCATrustedCertificates(options, config->nats_ca);
    if (status == NATS_OK && config->nats_certificate)
        status = natsOptions_LoadCertificatesChain(options, config->nats_certificate, config->nats_key);
    return status;
}

static void log_connected(natsConnection *connection, void *unused)
{
    log_event("broker_connected", "{}");
}

static bool fail_nats(GError **error, const char *step, natsStatus status)
{
    const char *detail = nats_GetLastError(NULL);
    return error_set(error, ERROR_UNAVAILABLE, "nats: %s: %s", step,
                     detail ? detail : natsStatus_GetText(status));
}

struct broker *broker_open(const struct config *config, GError **error)
{
    if (!check_url(config, error))
        return NULL;
    /* libnats and OpenSSL would both free the same tables at exit. */
    OPENSSL_init_crypto(OPENSSL_INIT_NO_ATEXIT, NULL);
    struct broker *broker = g_new0(struct broker, 1);
    natsOptions *options = NULL;
    natsStatus status = natsOptions_Create(&options);
    if (status == NATS_OK)
        status = configure(options, config);
    /* Wrong credentials fail at once. If the broker is only unreachable, the client keeps trying in the
     * background. */
    if (status == NATS_OK)
        status = natsConnection_Connect(&broker->connection, options);
    if (status == NATS_NO_SERVER || status == NATS_TIMEOUT) {
        log_event("broker_unreachable", "{}");
        natsOptions_SetRetryOnFailedConnect(options, true, log_connected, NULL);
        status = natsConnection_Connect(&broker->connection, options);
    }
    if (status == NATS_OK || status == NATS_NOT_YET_CONNECTED)
        status = natsConnection_JetStream(&broker->jetstream, broker->connection,
                                          &(jsOptions){.Wait = REQUEST_MS});
    if (status != NATS_OK) {
        fail_nats(error, "cannot use the broker", status);
        g_clear_pointer(&broker, broker_close);
    }
    natsOptions_Destroy(options);
    return broker;
}

void broker_close(struct broker *broker)
{
    natsSubscription_Destroy(broker->subscription);
    jsCtx_Destroy(broker->jetstream);
    natsConnection_Destroy(broker->connection);
    nats_CloseAndWait(REQUEST_MS);
    g_free(broker->subject);
    g_free(broker);
}

uint64_t broker_reconnections(struct broker *broker)
{
    natsStatistics *statistics = NULL;
    uint64_t count = 0;
    if (natsStatistics_Create(&statistics) == NATS_OK &&
        natsConnection_GetStats(broker->connection, statistics) == NATS_OK)
        natsStatistics_GetCounts(statistics, NULL, NULL, NULL, NULL, &count);
    natsStatistics_Destroy(statistics);
    return count;
}

bool broker_is_connected(struct broker *broker)
{
    return natsConnection_Status(broker->connection) == NATS_CONN_STATUS_CONNECTED;
}

static char *stream_name(const char *instance)
{
    return g_strconcat("cyclejudge_", instance, NULL);
}

static char *subject_name(const char *instance, const char *pool)
{
    return g_strjoin(".", "cyclejudge", instance, pool, NULL);
}

static natsStatus make_stream(struct broker *broker, const char *instance)
{
    g_autofree char *name = stream_name(instance), *subjects = subject_name(instance, "*");
    jsStreamConfig stream;
    jsStreamConfig_Init(&stream);
    stream.Name = name;
    stream.Subjects = (const char *[]){subjects};
    stream.SubjectsLen = 1;
    stream.Retention = js_WorkQueuePolicy;
    stream.MaxAge = MESSAGE_AGE_MAX_S * NS_PER_S;
    return js_AddStream(NULL, broker->jetstream, &stream, NULL, NULL);
}

bool broker_publish(struct broker *broker, const char *instance, const char *pool, int64_t ticket,
                    GError **error)
{
    g_autofree char *subject = subject_name(instance, pool), *text = g_strdup_printf("%" PRId64, ticket);
    natsStatus status = js_Publish(NULL, broker->jetstream, subject, text, (int)strlen(text), NULL, NULL);
    if (status != NATS_OK && (status = make_stream(broker, instance)) == NATS_OK)
        status = js_Publish(NULL, broker->jetstream, subject, text, (int)strlen(text), NULL, NULL);
    return status == NATS_OK || fail_nats(error, "cannot publish; is JetStream enabled?", status);
}

static natsStatus subscribe(struct broker *broker, const char *instance, const char *pool, int64_t lease_ms)
{
    g_autofree char *stream = stream_name(instance);
    jsConsumerConfig consumer;
    jsConsumerConfig_Init(&consumer);
    consumer.Durable = pool;
    consumer.FilterSubject = broker->subject;
    consumer.AckPolicy = js_AckExplicit;
    consumer.AckWait = lease_ms * NS_PER_MS;
    consumer.MaxAckPending = consumer.MaxWaiting = 100000;
    jsSubOptions binding;
    jsSubOptions_Init(&binding);
    binding.Stream = stream;
    binding.Consumer = pool;
    natsStatus status = make_stream(broker, instance);
    if (status == NATS_OK)
        status = js_AddConsumer(NULL, broker->jetstream, stream, &consumer, NULL, NULL);
    if (status == NATS_OK && !broker->subscription)
        status = js_PullSubscribe(&broker->subscription, broker->jetstream, broker->subject, pool, NULL,
                                  &binding, NULL);
    return status;
}

struct broker_message *broker_fetch(struct broker *broker, const char *instance, const char *pool,
                                    int64_t lease_ms)
{
    g_autofree char *subject = subject_name(instance, pool);
    if (g_strcmp0(subject, broker->subject) != 0) {
        g_clear_pointer(&broker->subscription, natsSubscription_Destroy);
        g_free(broker->subject);
        broker->subject = g_steal_pointer(&subject);
    }
    /* A consumer that the broker has lost looks like an empty one, so it is created again after a
     * reconnection or several empty fetches. */
    natsStatus status = broker_is_connected(broker) ? NATS_OK : NATS_CONNECTION_DISCONNECTED;
    uint64_t reconnections = broker_reconnections(broker);
    if (status == NATS_OK && (!broker->subscription || broker->subscribed_at != reconnections ||
                              broker->empty_fetches >= EMPTY_FETCHES_MAX)) {
        status = subscribe(broker, instance, pool, lease_ms);
        broker->subscribed_at = reconnections;
        broker->empty_fetches = 0;
    }
    natsMsgList list = {0};
    bool asked = status == NATS_OK;
    if (asked)
        status = natsSubscription_Fetch(&list, broker->subscription, 1, FETCH_MS, NULL);
    natsMsg *message = list.Count > 0 ? g_steal_pointer(&list.Msgs[0]) : NULL;
    natsMsgList_Destroy(&list);
    bool empty = asked && status == NATS_TIMEOUT;
    broker->empty_fetches = message ? 0 : empty ? broker->empty_fetches + 1 : EMPTY_FETCHES_MAX;
    if (!message && !empty)
        g_usleep(RETRY_MS * G_TIME_SPAN_MILLISECOND);
    return (struct broker_message *)message;
}

int64_t broker_message_ticket(const struct broker_message *held)
{
    const natsMsg *message = (const natsMsg *)held;
    g_autofree char *text =
        g_strndup(natsMsg_GetData(message), (size_t)MIN(natsMsg_GetDataLength(message), 32));
    gint64 ticket = -1;
    return text && g_ascii_string_to_signed(text, 10, 0, INT64_MAX, &ticket, NULL) ? ticket : -1;
}

void broker_message_in_progress(struct broker_message *held)
{
    natsMsg_InProgress((natsMsg *)held, NULL);
}

void broker_message_finish(struct broker_message *held, bool done)
{
    (done ? natsMsg_Ack : natsMsg_Nak)((natsMsg *)held, NULL);
    natsMsg_Destroy((natsMsg *)held);
}
