#include "counters/model.h"

#include "counters/sysfile.h"

#include <errno.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { ONE_THREAD_ACTIVE = 0x023c, REF_XCLK = 0x013c, REF_DISTRIBUTED = 0x083c };

/* Intel family 6 models. */
static const unsigned char ref_xclk_models[] = {
    0x2a, 0x2d,                         /* Sandy Bridge */
    0x3a, 0x3e,                         /* Ivy Bridge */
    0x3c, 0x3f, 0x45, 0x46,             /* Haswell */
    0x3d, 0x47, 0x4f, 0x56,             /* Broadwell */
    0x4e, 0x5e, 0x55, 0x8e, 0x9e,       /* Skylake, Cascade Lake, Kaby Lake, Coffee Lake */
    0xa5, 0xa6,                         /* Comet Lake */
    0x7d, 0x7e, 0x6a, 0x6c, 0x8c, 0x8d, /* Ice Lake, Tiger Lake */
    0xa7,                               /* Rocket Lake */
};
static const unsigned char distributed_models[] = {
    0x8f, 0xcf, 0xad, 0xae,       /* Sapphire, Emerald and Granite Rapids */
    0x97, 0x9a, 0xb7, 0xba, 0xbf, /* Alder Lake, Raptor Lake */
    0xaa, 0xac,                   /* Meteor Lake */
};

static void read_line(struct cpu_model *model, const char *key, const char *value)
{
    unsigned number = (unsigned)strtoul(value, NULL, 0);
    if (!strcmp(key, "vendor_id") || !strcmp(key, "CPU implementer"))
        snprintf(model->vendor, sizeof model->vendor, "%s", value);
    else if (!strcmp(key, "model name"))
        snprintf(model->name, sizeof model->name, "%s", value);
    else if (!strcmp(key, "cpu family") || !strcmp(key, "CPU variant"))
        model->family = number;
    else if (!strcmp(key, "model") || !strcmp(key, "CPU part"))
        model->model = number;
    else if (!strcmp(key, "stepping") || !strcmp(key, "CPU revision"))
        model->stepping = number;
    else if (!strcmp(key, "flags"))
        model->virtual_machine = sysfile_has_word(value, "hypervisor");
}

int model_read(const char *path, int cpu, struct cpu_model *ret_model)
{
    FILE *file = fopen(path, "re");
    if (!file)
        return -errno;
    struct cpu_model model = {0};
    char line[8192];
    long current = -1;
    while (current <= cpu && fgets(line, sizeof line, file)) {
        char *value = strstr(line, ": ");
        if (!value)
            continue;
        value += 2;
        value[strcspn(value, "\n")] = '\0';
        line[strcspn(line, "\t:")] = '\0';
        if (!strcmp(line, "processor"))
            current = strtol(value, NULL, 10);
        else if (current == cpu)
            read_line(&model, line, value);
    }
    fclose(file);
    *ret_model = model;
    return 0;
}

struct smt_events model_smt_events(const struct cpu_model *model, bool efficiency_core)
{
    if (strcmp(model->vendor, "GenuineIntel") != 0 || model->family != 6 || efficiency_core)
        return (struct smt_events){SMT_NONE};
    if (memchr(ref_xclk_models, (int)model->model, sizeof ref_xclk_models))
        return (struct smt_events){SMT_REF_XCLK, ONE_THREAD_ACTIVE, REF_XCLK};
    if (memchr(distributed_models, (int)model->model, sizeof distributed_models))
        return (struct smt_events){SMT_DISTRIBUTED, ONE_THREAD_ACTIVE, REF_DISTRIBUTED};
    return (struct smt_events){SMT_NONE};
}

double model_smt_share(enum smt_formula formula, int64_t one_thread_active, int64_t companion)
{
    if (formula == SMT_NONE || one_thread_active < 0 || companion <= 0)
        return NAN;
    if (one_thread_active >= companion)
        return 0;
    /* With SMT_DISTRIBUTED, each thread gets only half of the ticks during which both run, so those are
     * doubled. */
    double together = (double)(companion - one_thread_active) * (formula == SMT_DISTRIBUTED ? 2 : 1);
    return together / (together + (double)one_thread_active);
}
