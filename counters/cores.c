#include "counters/cores.h"

#include "counters/sysfile.h"

#include <ctype.h>
#include <errno.h>
#include <stdio.h>
#include <stdlib.h>

#define ISOLATED "devices/system/cpu/isolated"

int cores_parse(const char *list, cpu_set_t *ret_set)
{
    cpu_set_t set = {0};
    while (*list) {
        char *end = NULL;
        if (!isdigit((unsigned char)*list))
            return -EINVAL;
        unsigned long first = strtoul(list, &end, 10), last = first;
        if (*end == '-' && isdigit((unsigned char)end[1]))
            last = strtoul(end + 1, &end, 10);
        if (last < first || last >= CPU_SETSIZE || (*end && *end != ','))
            return -EINVAL;
        for (unsigned long cpu = first; cpu <= last; cpu++)
            CPU_SET(cpu, &set);
        list = end + (*end == ',');
    }
    *ret_set = set;
    return 0;
}

cpu_set_t cores_read(int sys, const char *path)
{
    char list[4096];
    cpu_set_t set = {0};
    if (sysfile_read(sys, path, list, sizeof list) == 0)
        cores_parse(list, &set);
    return set;
}

cpu_set_t cores_threads(int sys, int cpu)
{
    char path[96];
    snprintf(path, sizeof path, "devices/system/cpu/cpu%d/topology/thread_siblings_list", cpu);
    cpu_set_t threads = cores_read(sys, path);
    CPU_SET(cpu, &threads);
    return threads;
}

int cores_type(int sys, int cpu)
{
    cpu_set_t efficient = cores_read(sys, "devices/cpu_atom/cpus");
    cpu_set_t fast = cores_read(sys, "devices/cpu_core/cpus");
    if (CPU_COUNT(&efficient) > 0)
        return CPU_ISSET(cpu, &fast);
    char path[96];
    uint64_t capacity = 0;
    snprintf(path, sizeof path, "devices/system/cpu/cpu%d/cpu_capacity", cpu);
    sysfile_read_field(sys, path, "", &capacity);
    return (int)capacity;
}

int cores_first(const cpu_set_t *set)
{
    for_each_cpu(cpu, set)
        return cpu;
    return -1;
}

int cores_pin(int pid, int cpu)
{
    cpu_set_t only = {0};
    CPU_SET(cpu, &only);
    return sched_setaffinity(pid, sizeof only, &only) < 0 ? -errno : 0;
}

cpu_set_t cores_usable(int sys)
{
    /* An inherited affinity mask leaves out the isolated CPUs. We ask for them as well, read back what the
     * kernel allows within our cpuset, and restore the mask. */
    cpu_set_t given = {0}, usable = cores_read(sys, ISOLATED);
    sched_getaffinity(0, sizeof given, &given);
    CPU_OR(&usable, &usable, &given);
    sched_setaffinity(0, sizeof usable, &usable);
    sched_getaffinity(0, sizeof usable, &usable);
    sched_setaffinity(0, sizeof given, &given);
    return usable;
}

static cpu_set_t without(cpu_set_t set, const cpu_set_t *others)
{
    for_each_cpu(cpu, others)
        CPU_CLR(cpu, &set);
    return set;
}

/* Picks one hyperthread of each core of the fastest type. */
static cpu_set_t fastest_cores(int sys, cpu_set_t candidates)
{
    cpu_set_t chosen = {0};
    int best = -1;
    for_each_cpu(cpu, &candidates) {
        int type = cores_type(sys, cpu);
        if (type > best) {
            CPU_ZERO(&chosen);
            best = type;
        }
        if (type == best)
            CPU_SET(cpu, &chosen);
        cpu_set_t threads = cores_threads(sys, cpu);
        candidates = without(candidates, &threads);
    }
    return chosen;
}

static cpu_set_t default_cores(int sys, const cpu_set_t *usable, const cpu_set_t *isolated)
{
    if (CPU_COUNT(isolated) > 0)
        return fastest_cores(sys, *isolated);
    cpu_set_t chosen = fastest_cores(sys, *usable);
    int count = CPU_COUNT(&chosen);
    if (count == 1 && CPU_COUNT(usable) > 1 && cores_first(&chosen) == cores_first(usable))
        return fastest_cores(sys, without(*usable, &chosen));
    /* A quarter of the cores are left to the daemon, because compiling takes as long as measuring. */
    for (int kept = 0; count > 1 && kept < (count + 3) / 4; kept++)
        CPU_CLR(cores_first(&chosen), &chosen);
    return chosen;
}

const char *cores_plan(int sys, const cpu_set_t *usable, const cpu_set_t *wanted, struct core_plan *ret_plan)
{
    cpu_set_t isolated = cores_read(sys, ISOLATED), siblings = {0};
    CPU_AND(&isolated, &isolated, usable);
    struct core_plan plan = {.measuring = wanted ? *wanted : default_cores(sys, usable, &isolated)};
    plan.isolated = CPU_COUNT(&plan.measuring) > 0;
    for_each_cpu(cpu, &plan.measuring) {
        if (!CPU_ISSET(cpu, usable))
            return "a measuring core is offline, or outside the CPUs that this process may use";
        if (cores_type(sys, cpu) != cores_type(sys, cores_first(&plan.measuring)))
            return "the measuring cores mix performance and efficiency cores, whose cycles do not compare";
        plan.isolated &= CPU_ISSET(cpu, &isolated) != 0;
        cpu_set_t threads = cores_threads(sys, cpu);
        CPU_CLR(cpu, &threads);
        CPU_OR(&siblings, &siblings, &threads);
    }

    /* The service cores are the first of these sets that is not empty. By preference they avoid the
     * isolated CPUs, the measuring cores' siblings and the measuring cores, and they give those up in that
     * order. */
    cpu_set_t others = without(*usable, &plan.measuring), apart = without(others, &siblings);
    const cpu_set_t choices[] = {without(apart, &isolated), apart, others, *usable};
    for (size_t i = 0; i < COUNT_OF(choices) && CPU_COUNT(&plan.service) == 0; i++)
        plan.service = choices[i];

    cpu_set_t ours;
    CPU_OR(&ours, &plan.service, &plan.measuring);
    CPU_AND(&ours, &ours, &siblings);
    plan.siblings_empty = CPU_COUNT(&ours) == 0;
    plan.shared = CPU_COUNT(&others) == 0 && CPU_COUNT(&plan.measuring) > 0;
    *ret_plan = plan;
    return NULL;
}
