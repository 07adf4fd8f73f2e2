/* alloc.h - the backends against each other and against mimalloc, with no maps involved. */
#ifndef SERVER_LAB_ALLOC_H
#define SERVER_LAB_ALLOC_H

#include "server/lab/bench.h"

struct alloc_plan {
    long runs;
    long most_aligned; /* Objects in the largest of the aligned workloads. */
    bool with_mimalloc, with_sweep;
    bool only_singles; /* See singles.h. */
    bool quick;        /* One round of each workload: too few for reliable figures. */
};

/* Measures, and prints the comparison. */
bool bench_alloc(struct bench *bench, const struct alloc_plan *plan, struct fb_error *error);

/* Measures what goes through the heap interface, without printing. Returns the measurement for the
 * caller to free, or NULL on failure. */
json_t *alloc_measure(struct bench *bench, const struct alloc_plan *plan, struct fb_error *error);

#endif
