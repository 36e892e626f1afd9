/* The probe times a few microseconds of fixed work, to show the state of the calling core where no PMU can.
 * None of that work depends on what the caches hold, so a program cannot influence the readings. */
#pragma once

#include <stdint.h>

struct probe_sample {
    double ghz;         /* from a chain of dependent operations */
    double issue_width; /* no-ops per cycle; a busy sibling almost halves it */
    double memory_ns;   /* latency of a load that misses every cache */
};

/* Weighted sums of samples. */
struct probe_totals {
    struct probe_sample sum;
    int64_t weight_ns, samples;
};

/* Measures only the frequency, which is cheap enough to do before the shortest run. */
double probe_ghz(void);
struct probe_sample probe_take(void);
void probe_add(struct probe_totals *totals, const struct probe_sample *sample, int64_t weight_ns);
/* Every figure is NAN if there was no sample. */
struct probe_sample probe_mean(const struct probe_totals *totals);

/* Keeps the core busy, to bring it out of sleep states and up to its working frequency. */
void probe_warm_up(int64_t duration_ns);
/* Keeps the core busy for 10 ms, and returns the mean of samples spread over that time. */
struct probe_sample probe_calibrate(void);

/* Known work for testing the counters. This makes about that many loads that miss every cache. */
void probe_miss_caches(int loads);
/* This executes a chain of about that many dependent instructions, and an eighth as many others. Each of the
 * former takes probe_step_cycles(). */
void probe_chain(int64_t steps);
int probe_step_cycles(void);
