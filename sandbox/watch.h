/* The box init's supervision of a running program. */
#pragma once

#include "sandbox/box.h"

/* Releases the child, enforces the limits, and fills in the result once no other process is left. */
int watch_run(struct box *box, struct box_result *result);
