/* Hands the steps of settling to idle machines: this one, on a thread of its own, and workers that ask.
 *
 * Each problem has at most one session, and one machine at a time works on it. Sessions that have hardly
 * begun and those of contests go first, and among those the one that has had the least time. */
#pragma once

#include "daemon/service/settling.h"

/* `on_change` is called after scores or callbacks may have changed. If `alone`, no worker will ever help. */
struct settler *settler_start(struct pipeline *pipeline, struct judge *judge, bool alone,
                              void (*on_change)(void *data), void *data);
/* Interrupts the step under way. Workers are given no more. */
void settler_stop(struct settler *settler);
void settler_free(struct settler *settler);

/* Call it after a ranking may have changed. With `contests`, also after the contests have. */
void settler_wake(struct settler *settler, bool contests);
/* The number of problems that are being settled, or at least 1 while some are still to be looked at. */
int64_t settler_backlog(struct settler *settler);

/* Returns NULL if there is nothing that such a machine could do now. NULL abilities stand for this machine,
 * where it judges alone. */
struct turns_job *settler_claim(struct settler *settler, const struct abilities *abilities);
/* Turns of a session that is over are dropped. */
bool settler_commit(struct settler *settler, struct turns *turns, GError **error);
