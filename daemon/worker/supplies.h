/* What a worker fetches from its coordinator and keeps: problem revisions in memory, tests in the cache. */
#pragma once

#include "daemon/base/client.h"
#include "daemon/judge/job.h"

/* Makes itself the judge's source of blobs. */
struct supplies *supplies_new(struct judge *judge, const char *server, const char *token);
void supplies_free(struct supplies *supplies);

struct problem *supplies_problem(struct supplies *supplies, struct client *client, const struct job *job,
                                 GError **error);
