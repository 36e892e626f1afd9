#include "api/http/links.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/socket.h>
#include <unistd.h>

#define LINGER_US (5 * G_TIME_SPAN_SECOND)

struct link *links_add(struct links *links, int fd)
{
    struct link *link = g_new(struct link, 1);
    *link = (struct link){.node.data = link, .fd = fd};
    g_queue_push_tail_link(&links->open, &link->node);
    return link;
}

void links_remove(struct links *links, struct link *link)
{
    g_queue_unlink(&links->open, &link->node);
    g_free(link);
}

void links_cut_overdue(struct links *links)
{
    int64_t now_us = g_get_monotonic_time();
    for (const GList *node = links->open.head; node; node = node->next) {
        const struct link *link = node->data;
        if (link->deadline_us < now_us)
            shutdown(link->fd, SHUT_RDWR);
    }
}

void links_linger(struct links *links, const struct link *link)
{
    int fd = links->lingerer_count < LINGERERS_MAX ? fcntl(link->fd, F_DUPFD_CLOEXEC, 0) : -1;
    if (fd < 0)
        return;
    links->linger_until_us[links->lingerer_count] = g_get_monotonic_time() + LINGER_US;
    links->lingerers[links->lingerer_count++] = (struct pollfd){fd, POLLIN, 0};
}

void links_drain(struct links *links, bool all)
{
    for (size_t i = links->lingerer_count; i-- > 0;) {
        ssize_t size = recv(links->lingerers[i].fd, NULL, INT_MAX, MSG_TRUNC | MSG_DONTWAIT);
        if (!all && (size > 0 || (size < 0 && errno == EAGAIN)) &&
            g_get_monotonic_time() < links->linger_until_us[i])
            continue;
        close(links->lingerers[i].fd);
        links->lingerers[i] = links->lingerers[--links->lingerer_count];
        links->linger_until_us[i] = links->linger_until_us[links->lingerer_count];
    }
}
