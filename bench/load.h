/* load.h - the map-load latency test. docs/performance.md gives its method. */
#ifndef BENCH_LOAD_H
#define BENCH_LOAD_H

#include "bench/bench.h"

struct load_plan {
    const char *map;
    long runs;
    bool neighbours, from_store, after_release;
};

/* Takes the samples, each in a process of its own, and prints the comparison. */
bool bench_load(struct bench *bench, const struct load_plan *plan, struct fb_error *error);

/* What each of those processes does. It prints its sample as JSON. */
bool bench_load_sample(const struct config *config, const struct load_plan *plan,
                       struct fb_error *error);

#endif
