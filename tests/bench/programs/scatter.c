/* Memory-bound: random increments over 32 MiB. */
#include "random.h"

#include <stdio.h>

#ifndef WORK_PERCENT
#define WORK_PERCENT 100
#endif

enum { COUNT = 1 << 23 };
static uint32_t counts[COUNT];

int main(void)
{
    for (long i = 0; i < 120000L * WORK_PERCENT; i++)
        counts[next() & (COUNT - 1)]++;
    puts(counts[5] == 4242 ? "unlikely" : "done");
    return 0;
}
