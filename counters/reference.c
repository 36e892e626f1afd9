#include "counters/reference.h"

#include "counters/probe.h"
#include "counters/sysfile.h"

#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

enum { CELLS = 4096, STEPS = 12000000 };

static uint64_t mixed_work(void)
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

static uint64_t cache_work(void)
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

static uint64_t known_chain(void)
{
    probe_chain(KNOWN_CHAIN_STEPS);
    return 1;
}

static uint64_t known_misses(void)
{
    probe_miss_caches(KNOWN_MISSES);
    return 1;
}

static uint64_t kernel_work(void)
{
    enum { BYTES = 1 << 20, TIMES = 400 };
    for (int i = 0; i < TIMES; i++)
        munmap(mmap(NULL, BYTES, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_POPULATE, -1, 0),
               BYTES);
    return 1;
}

bool reference_run(const char *option)
{
    static const struct {
        const char *option;
        uint64_t (*run)(void);
    } works[] = {{REFERENCE_OPTION, mixed_work},
                 {CACHE_REFERENCE_OPTION, cache_work},
                 {KNOWN_CHAIN_OPTION, known_chain},
                 {KNOWN_MISSES_OPTION, known_misses},
                 {KNOWN_KERNEL_OPTION, kernel_work}};
    for (size_t i = 0; i < COUNT_OF(works); i++)
        if (strcmp(option, works[i].option) == 0)
            return works[i].run() != 0;
    return false;
}
