/* A request on its way through libmicrohttpd: admitting it, collecting its body, handling it, replying. */
#pragma once

#include "api/http/route.h"

#include <microhttpd.h>

struct exchange {
    struct request request;
    struct MHD_Connection *connection;
    struct match match;
    GError *error;
    int64_t size, size_max; /* of the body */
    bool handled;
    uint64_t finishes_seen; /* while it waits */
};

/* Looks at the headers. A request that is refused has its error set. */
struct exchange *exchange_begin(struct service *service, struct traffic *traffic,
                                const struct dialect *const *dialects, struct MHD_Connection *connection,
                                const char *method, const char *path);
void exchange_free(struct exchange *exchange);

/* Whether the client will send a body, without waiting to be asked, that is worth reading only to keep
 * the connection. */
bool exchange_has_small_body(const struct exchange *exchange);
void exchange_take(struct exchange *exchange, const char *bytes, size_t size);

/* These two block, and so run on a thread of the pool. */
void exchange_handle(struct exchange *exchange);
void exchange_resume(struct exchange *exchange);

/* Queues the reply, and gives its size. */
enum MHD_Result exchange_reply(struct exchange *exchange, bool closing, int64_t *ret_size);
