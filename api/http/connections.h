/* Open connections and their deadlines. libmicrohttpd limits only silence, which a byte now and then
 * defeats. For the server's thread alone. */
#pragma once

#include <glib.h>
#include <poll.h>
#include <stdbool.h>

enum { LINGERERS_MAX = 64 };

struct connection {
    GList node;
    int fd;
    bool surplus;        /* beyond the limit on connections */
    int64_t deadline_us; /* monotonic */
};

struct connections {
    GQueue open;
    /* Closed on our side, and read to their end so that the client gets the reply and not a reset. */
    size_t lingerer_count;
    struct pollfd lingerers[LINGERERS_MAX];
    int64_t linger_until_us[LINGERERS_MAX];
};

struct connection *connections_add(struct connections *connections, int fd);
void connections_remove(struct connections *connections, struct connection *client);
void connections_cut_overdue(struct connections *connections);

void connections_linger(struct connections *connections, const struct connection *client);
/* Reads what the lingerers have sent, and closes those that are done or overdue; with `all`, every one. */
void connections_drain(struct connections *connections, bool all);
