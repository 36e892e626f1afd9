/* SYNTHETIC traces, and the kinds of program that the replay tests try. */
#pragma once

#include "tests/unit/replay.h"

enum { SYNTHETIC_MOMENTS = 8000, SYNTHETIC_PROGRAMS = 12 };
#define USUAL_GAUGE_NS 50.0

static inline double gaussian(GRand *random)
{
    double radius = sqrt(-2 * log(1 - g_rand_double(random)));
    return radius * cos(2 * G_PI * g_rand_double(random));
}

/* The next value of a series with that standard deviation, in which each value keeps a share of the last. */
static inline double wander(GRand *random, double last, double kept, double deviation)
{
    return kept * last + sqrt(1 - kept * kept) * deviation * gaussian(random);
}

/* Deviations are those of logarithms. */
struct trace_model {
    int64_t footprint_mib;
    double noise;       /* of each run by itself */
    double own_drift;   /* of each program by itself, over about five runs */
    double sensitivity; /* the cycles go with this power of the cache's latency */
    double spells[3];   /* the latencies over the usual one, between which the host moves */
};

/* All its programs are copies that take 100 ms under the usual condition. The whole machine drifts by 0.3%
 * over about 500 moments, a spell lasts about 40, and one reading of the gauge is off by 15%. */
static inline struct trace trace_synthetic(struct trace_model model)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    struct trace trace = {g_array_new(false, true, sizeof(struct moment)), USUAL_GAUGE_NS, 0.7};
    g_array_set_size(trace.moments, SYNTHETIC_MOMENTS);
    double drift = 0, spell = model.spells[0], swell = 0, own[SYNTHETIC_PROGRAMS] = {0};
    for (guint i = 0; i < SYNTHETIC_MOMENTS; i++) {
        struct moment *moment = &g_array_index(trace.moments, struct moment, i);
        if (g_rand_int_range(random, 0, 40) == 0)
            spell = model.spells[g_rand_int_range(random, 0, 3)];
        drift = wander(random, drift, 0.998, 0.003);
        swell = wander(random, swell, 0.9, 0.15);
        double cache = log(spell) + swell;
        for (int program = 0; program < SYNTHETIC_PROGRAMS; program++) {
            own[program] = wander(random, own[program], 0.8, model.own_drift);
            double factor =
                exp(drift + own[program] + model.sensitivity * cache + model.noise * gaussian(random));
            moment->runs[program] = (typeof(moment->runs[0])){
                300e6 * factor, 0.1 * factor, USUAL_GAUGE_NS * exp(cache + 0.15 * gaussian(random))};
            trace.footprints_mib[program] = model.footprint_mib;
        }
    }
    return trace;
}

struct traces {
    struct trace recorded, steady, noisy, cached, crowded;
};

/* Made on first use, and kept. */
static inline const struct traces *traces(void)
{
    static struct traces all;
    if (!all.recorded.moments)
        all = (struct traces){trace_recorded(),
                              trace_synthetic((struct trace_model){1, 0.001, 0, 0, {1, 0.45, 2.6}}),
                              trace_synthetic((struct trace_model){1, 0.005, 0, 0, {1, 0.45, 2.6}}),
                              trace_synthetic((struct trace_model){16, 0.03, 0.01, 0.4, {1, 0.45, 2.6}}),
                              trace_synthetic((struct trace_model){16, 0.03, 0.01, 0.4, {3.5, 4, 4.5}})};
    return &all;
}

struct kind {
    const char *name;
    const struct trace *trace;
    int first, copies; /* the trace's programs that are copies of one source */
    double step;       /* the least added share of work that must rank lower */
    int tests;
};

enum kind_name {
    KIND_STEADY,
    KIND_NOISY,
    KIND_CACHED,
    KIND_UNION_FIND,
    KIND_CHASE,
    KIND_SEGMENT_TREE,
    KIND_NOISY_TESTS,
    KIND_CACHED_TESTS,
    KIND_COUNT
};

static inline struct kind kind_of(enum kind_name name)
{
    const struct traces *all = traces();
    return (struct kind[]){
        {"synthetic, 0.1% noise", &all->steady, 0, SYNTHETIC_PROGRAMS, 0.01, 1},
        {"synthetic, 0.5% noise", &all->noisy, 0, SYNTHETIC_PROGRAMS, 0.01, 1},
        {"synthetic, cache-bound", &all->cached, 0, SYNTHETIC_PROGRAMS, 0.03, 1},
        {"recorded union-find", &all->recorded, UNION_FIND, 2, 0.03, 1},
        {"recorded pointer chase", &all->recorded, CHASE, 2, 0.03, 1},
        {"recorded segment tree", &all->recorded, SEGMENT_TREE, 2, 0.03, 1},
        {"synthetic, 0.5% noise, 4 tests", &all->noisy, 0, SYNTHETIC_PROGRAMS, 0.01, 4},
        {"synthetic, cache-bound, 4 tests", &all->cached, 0, SYNTHETIC_PROGRAMS, 0.03, 4},
    }[name];
}

static inline struct replayed kind_copy(const struct kind *kind, int copy, double work)
{
    return (struct replayed){kind->first + copy % kind->copies, work};
}
