/* Open connections and their deadlines. libmicrohttpd limits only silence, which a byte now and then
 * defeats. For the server's thread alone. */
#pragma once

#include <glib.h>
#include <poll.h>
#include <stdbool.h>

enum { LINGERERS_MAX = 64 };

struct link {
    GList node;
    int fd;
    bool surplus;        /* beyond the limit on connections */
    int64_t deadline_us; /* monotonic */
};

struct links {
    GQueue open;
    /* Closed on our side, and read to their end so that the client gets the reply and not a reset. */
    size_t lingerer_count;
    struct pollfd lingerers[LINGERERS_MAX];
    int64_t linger_until_us[LINGERERS_MAX];
};

struct link *links_add(struct links *links, int fd);
void links_remove(struct links *links, struct link *link);
void links_cut_overdue(struct links *links);

void links_linger(struct links *links, const struct link *link);
/* Reads what the lingerers have sent, and closes those that are done or overdue; with `all`, every one. */
void links_drain(struct links *links, bool all);
