#include "counters/ambient.h"

#include "counters/clock.h"
#include "counters/cores.h"
#include "counters/sysfile.h"

#include <ctype.h>
#include <fcntl.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

#define STAT_TICK_NS (10 * NS_PER_MS)

struct ambient_source ambient_open(int sys, int cpu)
{
    struct ambient_source source = {cores_threads(sys, cpu)};
    CPU_CLR(cpu, &source.siblings);
    char path[96];
    snprintf(path, sizeof path, "devices/system/cpu/cpu%d/thermal_throttle/core_throttle_count", cpu);
    source.throttle_count = openat(sys, path, O_RDONLY | O_CLOEXEC);
    return source;
}

void ambient_close(struct ambient_source *source)
{
    auto_close int fd = take_fd(&source->throttle_count);
}

static int64_t idle_ns(const cpu_set_t *cpus, const char *proc_stat)
{
    FILE *file = fopen(proc_stat, "re");
    if (!file)
        return -1;
    int64_t ticks = 0;
    char line[256];
    while (fgets(line, sizeof line, file) && line[0] == 'c') {
        char *column = line + 3;
        if (!isdigit((unsigned char)*column) || !CPU_ISSET(strtoul(column, &column, 10), cpus))
            continue;
        /* The columns are user, nice, system, idle and iowait. The last two count as idle. */
        for (int i = 0; i < 5; i++)
            ticks += strtoll(column, &column, 10) * (i >= 3);
    }
    fclose(file);
    return ticks * STAT_TICK_NS;
}

struct ambient ambient_read(const struct ambient_source *source, const char *proc_stat)
{
    struct ambient now = {clock_ns(CLOCK_MONOTONIC), -1, -1};
    if (proc_stat && CPU_COUNT(&source->siblings))
        now.sibling_idle_ns = idle_ns(&source->siblings, proc_stat);
    char text[32];
    uint64_t count = 0;
    if (source->throttle_count >= 0 && sysfile_pread(source->throttle_count, text, sizeof text) == 0 &&
        sysfile_field(text, "", &count) == 0)
        now.throttle_events = (int64_t)count;
    return now;
}

double ambient_sibling_share(const struct ambient_source *source, const struct ambient *before,
                             const struct ambient *after)
{
    int64_t span_ns = after->at_ns - before->at_ns;
    if (before->sibling_idle_ns < 0 || after->sibling_idle_ns < 0 || span_ns < 3 * STAT_TICK_NS)
        return NAN;
    int64_t busy_ns = CPU_COUNT(&source->siblings) * (span_ns - STAT_TICK_NS) -
                      (after->sibling_idle_ns - before->sibling_idle_ns);
    return busy_ns <= 0 ? 0 : busy_ns >= span_ns ? 1 : (double)busy_ns / (double)span_ns;
}
