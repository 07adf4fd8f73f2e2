/* alloc.h - what the two files of `bench alloc` share. */
#ifndef SERVER_LAB_BENCHMARKS_ALLOC_H
#define SERVER_LAB_BENCHMARKS_ALLOC_H

#include "common/base/util.h"
#include "server/lab/benchmarks/benchmarks.h"

enum {
    LARGEST_MAP = 30000, /* In objects, approximately. */
    LARGE_MAP = 12000,   /* 99.6% of the published maps are smaller. */
};

#define OUT_OF_MEMORY (-1.0)

/* A random number below `limit`. It is drawn inside the timed loops, where dice_below() would add
 * its longer arithmetic to every allocator's cost. */
static inline size_t workload_random(uint64_t *state, size_t limit)
{
    *state = *state * UINT64_C(6364136223846793005) + 1442695040888963407;
    return (size_t)((*state >> 32) * limit >> 32);
}

/* In nanoseconds per object. */
static inline double workload_cost_since(int64_t began, size_t objects)
{
    return (double)(clock_ns(CLOCK_MONOTONIC) - began) / (double)objects;
}

/* Adds the lists `singles`, `sizes` and `footprints` to the measurement. An allocator that is not
 * installed is left out. */
bool singles_measure(const struct config *config, long runs, bool quick, json_t *measurement,
                     struct fb_error *error);

print_function singles_print;

#endif
