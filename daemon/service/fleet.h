/* A coordinator's side of remote judging.
 *
 * Jobs stay in the coordinator's own queue until a pool of workers has room, so priorities and turns
 * hold as they do locally. Then a ticket is published. The worker that pulls it claims the job over
 * HTTP and holds a lease, which its reports renew. A job whose lease runs out goes back in the queue. */
#pragma once

#include "daemon/service/service.h"
#include "daemon/service/worker_registry.h"

struct fleet *fleet_new(struct service *service, struct broker *broker);
void fleet_start(struct fleet *fleet);
/* Once the service is stopping. */
void fleet_stop(struct fleet *fleet);
void fleet_free(struct fleet *fleet);

/* This machine's own. The first call tests its toolchains. */
const struct abilities *fleet_local_ability(struct fleet *fleet);
/* Whether this machine or an active worker meets the need. */
bool fleet_can_do(struct fleet *fleet, const struct need *need);
/* Adds the live workers' languages to an object of them by id. */
void fleet_add_languages(struct fleet *fleet, json_t *languages);
json_t *fleet_describe(struct fleet *fleet);
json_t *fleet_drain(struct fleet *fleet, const char *name, bool drained, GError **error);

/* What workers call. */
json_t *fleet_report(struct fleet *fleet, const char *name, json_t *report, GError **error);
/* ERROR_CONFLICT for a ticket that is no longer good. */
json_t *fleet_claim(struct fleet *fleet, int64_t ticket, const char *name, GError **error);
bool fleet_commit(struct fleet *fleet, int64_t ticket, const struct outcome *outcome, GError **error);
