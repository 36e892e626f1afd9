/* Latency-bound: one chain of dependent multiplications. */
#include <stdint.h>
#include <stdio.h>

#ifndef WORK_PERCENT
#define WORK_PERCENT 100
#endif

int main(void)
{
    uint64_t x = 3;
    for (long i = 0; i < 500000L * WORK_PERCENT; i++)
        x = x * x + 1;
    puts(x == 42 ? "unlikely" : "done");
    return 0;
}
