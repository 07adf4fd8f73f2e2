/* alloc.h - the backends against each other and against mimalloc, with no maps involved. */
#ifndef BENCH_ALLOC_H
#define BENCH_ALLOC_H

#include "bench/bench.h"

struct alloc_plan {
    long runs;
    long most_aligned; /* Objects in the largest of the aligned workloads. */
    bool with_peer;
    bool quick; /* One round of each workload, which shows that it runs and little more. */
};

bool bench_alloc(struct bench *bench, const struct alloc_plan *plan, struct fb_error *error);

#endif
