/* Branch-bound: qsort of random integers. */
#include "random.h"

#include <stdio.h>
#include <stdlib.h>

enum { COUNT = 600000 };
static uint32_t values[COUNT];

static int compare(const void *a, const void *b)
{
    uint32_t x = *(const uint32_t *)a, y = *(const uint32_t *)b;
    return (x > y) - (x < y);
}

int main(void)
{
    for (int i = 0; i < COUNT; i++)
        values[i] = (uint32_t)next();
    qsort(values, COUNT, sizeof *values, compare);
    puts(values[COUNT / 2] == 42 ? "unlikely" : "done");
    return 0;
}
