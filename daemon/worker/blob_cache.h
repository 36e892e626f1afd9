/* What a worker fetches from its coordinator and keeps: problem revisions in memory, tests in the cache. */
#pragma once

#include "daemon/base/client.h"
#include "daemon/judge/job.h"

/* Makes itself the judge's source of blobs. */
struct blob_cache *blob_cache_new(struct judge *judge, const char *server, const char *token);
void blob_cache_free(struct blob_cache *cache);

struct problem *blob_cache_problem(struct blob_cache *cache, struct client *client, int64_t revision,
                                   const struct hash *definition, GError **error);
