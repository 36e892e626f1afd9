/* Bound by the last cache: union-find with path halving, over 8 MiB. */
#include "random.h"

#include <stdio.h>

#ifndef WORK_PERCENT
#define WORK_PERCENT 100
#endif

enum { COUNT = 1 << 21 };
static uint32_t parents[COUNT];

static uint32_t find(uint32_t node)
{
    while (parents[node] != node)
        node = parents[node] = parents[parents[node]];
    return node;
}

int main(void)
{
    long joined = 0;
    for (uint32_t node = 0; node < COUNT; node++)
        parents[node] = node;
    for (long i = 0; i < 30000L * WORK_PERCENT; i++) {
        uint32_t a = find(next() & (COUNT - 1)), b = find(next() & (COUNT - 1));
        if (i < COUNT / 4)
            parents[a] = b;
        joined += a == b;
    }
    puts(joined < 0 ? "unlikely" : "done");
    return 0;
}
