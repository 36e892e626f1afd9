/* The NATS JetStream work queue between a coordinator and its workers.
 *
 * A message holds only a ticket, which is the number of a lease (see daemon/service/fleet.h). Each
 * coordinator has a stream of its own, with a subject and a consumer for each pool of workers that have the
 * same abilities. If the broker loses its data, both sides create the stream again, and the coordinator
 * publishes new tickets for the unclaimed jobs. */
#pragma once

#include "daemon/base/config.h"

struct broker;
struct broker_message;

/* Keeps trying in the background if the broker cannot be reached yet. */
struct broker *broker_open(const struct config *config, GError **error);
void broker_close(struct broker *broker);
/* Rises each time the connection is made again. */
uint64_t broker_reconnections(struct broker *broker);
bool broker_is_connected(struct broker *broker);

bool broker_publish(struct broker *broker, const char *instance, const char *pool, int64_t ticket,
                    GError **error);

/* Waits up to a second. One thread at a time. */
struct broker_message *broker_fetch(struct broker *broker, const char *instance, const char *pool,
                                    int64_t lease_ms);
/* -1 if the message is not one of ours. */
int64_t broker_message_ticket(const struct broker_message *held);
void broker_message_in_progress(struct broker_message *held);
/* Frees it. One that is not `done` goes back for another worker. */
void broker_message_finish(struct broker_message *held, bool done);
