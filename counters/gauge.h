/* The gauge of the last cache, which other cores and other tenants share with us.
 *
 * It writes a cycle through a buffer of half the cache's size, and then times a walk along it. Whatever
 * others have evicted meanwhile makes the walk slower: about 20 ns a load in a calm cache, and 150 ns in a
 * crowded one. Writing first also pushes out what the last program left behind, so that program can move
 * neither the reading nor the next program's run. A reading takes 3 to 20 ms. Unlike the probe, it runs
 * between runs. */
#pragma once

#include <stddef.h>
#include <stdint.h>

struct gauge {
    size_t bytes;
    uint32_t *buffer; /* NULL until the first reading */
};

/* `sys` is a descriptor of /sys, or of a copy. */
struct gauge gauge_for_cpu(int sys, int cpu);
/* The nanoseconds that a load takes on the calling core, or NAN if there is no memory for the buffer. */
double gauge_read(struct gauge *gauge);
/* Frees the buffer. The gauge stays usable. */
void gauge_release(struct gauge *gauge);
