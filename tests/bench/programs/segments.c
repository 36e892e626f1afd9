/* Bound by the last cache: updates and range sums in a segment tree of 16 MiB. */
#include "random.h"

#include <stdio.h>

#ifndef WORK_PERCENT
#define WORK_PERCENT 100
#endif

enum { LEAVES = 1 << 20 };
static uint64_t sums[2 * LEAVES];

int main(void)
{
    uint64_t total = 0;
    for (long i = 0; i < 3000L * WORK_PERCENT; i++) {
        for (uint32_t node = LEAVES + (next() & (LEAVES - 1)); node; node /= 2)
            sums[node] += (uint64_t)i;
        uint32_t from = LEAVES + (next() & (LEAVES / 2 - 1)), to = from + (next() & (LEAVES / 2 - 1));
        for (; from < to; from /= 2, to /= 2) {
            total += from & 1 ? sums[from++] : 0;
            total += to & 1 ? sums[--to] : 0;
        }
    }
    puts(total == 42 ? "unlikely" : "done");
    return 0;
}
