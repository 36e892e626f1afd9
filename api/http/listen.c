#include "api/http/server.h"

#include <netdb.h>

static char *bound_address(int listener)
{
    struct sockaddr_storage address = {0};
    socklen_t size = sizeof address;
    char host[NI_MAXHOST] = "", port[NI_MAXSERV] = "";
    getsockname(listener, (struct sockaddr *)&address, &size);
    getnameinfo((struct sockaddr *)&address, size, host, sizeof host, port, sizeof port,
                NI_NUMERICHOST | NI_NUMERICSERV);
    return g_strdup_printf(strchr(host, ':') ? "[%s]:%s" : "%s:%s", host, port);
}

int server_listen(const char *address, char **ret_bound, GError **error)
{
    g_autofree char *host = NULL, *url = g_strconcat("//", address, NULL);
    int port = -1;
    struct addrinfo *found = NULL;
    bool parsed = address &&
                  g_uri_split(url, G_URI_FLAGS_NONE, NULL, NULL, &host, &port, NULL, NULL, NULL, NULL) &&
                  port >= 0;
    g_autofree char *digits = g_strdup_printf("%d", port);
    if (!parsed || getaddrinfo(host, digits, &(struct addrinfo){.ai_socktype = SOCK_STREAM}, &found) != 0) {
        g_set_error(error, ERROR_DOMAIN, ERROR_INVALID,
                    "listen: '%s' is not an address and port like 127.0.0.1:7380", address ? address : "");
        return -1;
    }
    auto_close int listener = socket(found->ai_family, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0);
    bool listening =
        listener >= 0 && setsockopt(listener, SOL_SOCKET, SO_REUSEADDR, &(int){1}, sizeof(int)) == 0 &&
        bind(listener, found->ai_addr, found->ai_addrlen) == 0 && listen(listener, SOMAXCONN) == 0;
    if (listening)
        *ret_bound = bound_address(listener);
    else
        error_set_errno(error, "cannot listen on %s", address);
    freeaddrinfo(found);
    return listening ? take_fd(&listener) : -1;
}
