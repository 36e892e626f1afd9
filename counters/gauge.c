#include "counters/gauge.h"

#include "counters/clock.h"
#include "counters/sysfile.h"

#include <math.h>
#include <stdio.h>
#include <sys/mman.h>

enum {
    LINE_BYTES = 64,
    LINE_WORDS = LINE_BYTES / sizeof(uint32_t),
    CACHE_INDEXES = 8,
    /* A guest may be told of a whole server's cache, of which no program of a contest could fill half. */
    SMALLEST_KIB = 1024,
    LARGEST_KIB = 32768,
    UNKNOWN_CACHE_KIB = 32768,
};

struct gauge gauge_for_cpu(int sys, int cpu)
{
    uint64_t cache_kib = 0, kib = SMALLEST_KIB;
    for (int index = 0; index < CACHE_INDEXES; index++) {
        char path[96];
        uint64_t size_kib = 0;
        snprintf(path, sizeof path, "devices/system/cpu/cpu%d/cache/index%d/size", cpu, index);
        if (sysfile_read_field(sys, path, "", &size_kib) == 0 && size_kib > cache_kib)
            cache_kib = size_kib;
    }
    /* The cycle needs a power of two. */
    while (kib < LARGEST_KIB && 4 * kib <= (cache_kib ? cache_kib : UNKNOWN_CACHE_KIB))
        kib *= 2;
    return (struct gauge){kib * 1024};
}

/* Sanitizers would add their own memory traffic to the walk. */
__attribute__((no_sanitize("address", "undefined"))) static double walk_ns(volatile uint32_t *words,
                                                                           uint32_t lines)
{
    /* This generator visits every line before it repeats, in an order that no prefetcher follows. */
    for (uint32_t line = 0; line < lines; line++)
        words[(size_t)line * LINE_WORDS] = (line * 1664525U + 1013904223U) & (lines - 1);
    uint32_t loads = lines / 2, at = 0;
    int64_t start_ns = clock_ns(CLOCK_THREAD_CPUTIME_ID);
    for (uint32_t i = 0; i < loads; i++)
        at = words[(size_t)at * LINE_WORDS];
    return (double)(clock_ns(CLOCK_THREAD_CPUTIME_ID) - start_ns) / loads;
}

double gauge_read(struct gauge *gauge)
{
    if (!gauge->buffer) {
        void *buffer = mmap(NULL, gauge->bytes, PROT_READ | PROT_WRITE,
                            MAP_PRIVATE | MAP_ANONYMOUS | MAP_POPULATE, -1, 0);
        if (buffer == MAP_FAILED)
            return NAN;
        gauge->buffer = buffer;
    }
    return walk_ns(gauge->buffer, (uint32_t)(gauge->bytes / LINE_BYTES));
}

void gauge_release(struct gauge *gauge)
{
    if (gauge->buffer)
        munmap(gauge->buffer, gauge->bytes);
    gauge->buffer = NULL;
}
