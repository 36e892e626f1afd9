/* The reference workload, by which machines are compared: a fixed amount of work, lasting some tens of
 * milliseconds, that stays within a core's own caches. */
#pragma once

#include <stdint.h>

/* With this argument, cyclejudge-box does that work and nothing else. */
#define REFERENCE_OPTION "--reference"

uint64_t reference_work(void);

/* With this argument it follows pointers through 16 MiB instead, which takes as long as the last cache
 * allows. */
#define CACHE_REFERENCE_OPTION "--cache-reference"

uint64_t reference_cache_work(void);
