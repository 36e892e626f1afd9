#include "api/http/connections.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/socket.h>
#include <unistd.h>

#define LINGER_US (5 * G_TIME_SPAN_SECOND)

struct connection *connections_add(struct connections *connections, int fd)
{
    struct connection *client = g_new(struct connection, 1);
    *client = (struct connection){.node.data = client, .fd = fd};
    g_queue_push_tail_link(&connections->open, &client->node);
    return client;
}

void connections_remove(struct connections *connections, struct connection *client)
{
    g_queue_unlink(&connections->open, &client->node);
    g_free(client);
}

void connections_cut_overdue(struct connections *connections)
{
    int64_t now_us = g_get_monotonic_time();
    for (const GList *node = connections->open.head; node; node = node->next) {
        const struct connection *client = node->data;
        if (client->deadline_us < now_us)
            shutdown(client->fd, SHUT_RDWR);
    }
}

void connections_linger(struct connections *connections, const struct connection *client)
{
    int fd = connections->lingering_count < LINGERING_MAX ? fcntl(client->fd, F_DUPFD_CLOEXEC, 0) : -1;
    if (fd < 0)
        return;
    connections->linger_until_us[connections->lingering_count] = g_get_monotonic_time() + LINGER_US;
    connections->lingering[connections->lingering_count++] = (struct pollfd){fd, POLLIN, 0};
}

void connections_drain(struct connections *connections, bool all)
{
    for (size_t i = connections->lingering_count; i-- > 0;) {
        ssize_t size = recv(connections->lingering[i].fd, NULL, INT_MAX, MSG_TRUNC | MSG_DONTWAIT);
        if (!all && (size > 0 || (size < 0 && errno == EAGAIN)) &&
            g_get_monotonic_time() < connections->linger_until_us[i])
            continue;
        close(connections->lingering[i].fd);
        connections->lingering[i] = connections->lingering[--connections->lingering_count];
        connections->linger_until_us[i] = connections->linger_until_us[connections->lingering_count];
    }
}
