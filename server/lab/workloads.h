/* workloads.h - patterns of allocation, each run through the heap interface, zeroing included. */
#ifndef SERVER_LAB_WORKLOADS_H
#define SERVER_LAB_WORKLOADS_H

#include <firebreak/heap.h>

#include "common/base/util.h"

enum {
    LARGEST_MAP = 30000, /* In objects, approximately. */
    LARGE_MAP = 12000,   /* 99.6% of the published maps are smaller. */
};

#define OUT_OF_MEMORY (-1.0)

/* A number below `limit`: uniform enough, and far cheaper than what is being measured. */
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

struct workload {
    struct fb_heap *heap;
    struct fb_layout layout;
    size_t count;  /* Of objects alive at once. */
    size_t rounds; /* How many times that many are allocated and freed. */
    void **slots;  /* Room for `count` pointers. */
};

/* Each returns the nanoseconds per object, and leaves the heap empty. If memory runs out it returns
 * a negative number, and what it had allocated is lost. */
typedef double workload_function(const struct workload *workload);

/* A map arrives and leaves: one group, in the batches that the loader and the sweep use. */
workload_function workload_bulk;

/* The same with a call for each object. */
workload_function workload_bulk_singly;

/* Objects chosen at random are freed and replaced, one at a time. */
workload_function workload_churn;

/* One thread allocates in bulk while another frees what it allocated before. */
workload_function workload_handover;

/* Single allocations alone, after the heap has been riddled with holes that are not aligned. */
workload_function workload_aligned;

/* Maps of random sizes, up to `count` objects, come and go in turn. */
workload_function workload_bursts;

#endif
