#include "counters/reference.h"

#include <stdlib.h>

enum { CELLS = 4096, STEPS = 12000000 };

uint64_t reference_work(void)
{
    static uint32_t cells[CELLS];
    uint64_t state = 88172645463325252U, sum = 0;
    for (uint32_t step = 0; step < STEPS; step++) {
        state = state * 6364136223846793005U + 1442695040888963407U;
        uint32_t *cell = &cells[state >> 52];
        sum += (*cell += step) ^ (sum >> 7);
        if ((state >> 40) % 16 == 0)
            sum = sum / (*cell | 1) + state;
    }
    return sum;
}

uint64_t reference_cache_work(void)
{
    enum { WORDS = 1 << 22, LOADS = 500000 };
    uint32_t *words = malloc(WORDS * sizeof *words), at = 0;
    if (!words)
        return 0;
    for (uint32_t i = 0; i < WORDS; i++)
        words[i] = (i * 1664525U + 1013904223U) & (WORDS - 1);
    for (int i = 0; i < LOADS; i++)
        at = words[at];
    free(words);
    return at + 1;
}
