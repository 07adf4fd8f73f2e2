/* host.h - the example host, with its 664-byte struct, on a plain free list and on the slab: how
 * fast its maps are built, how much memory they take, and how much comes back. */
#ifndef SERVER_LAB_HOST_H
#define SERVER_LAB_HOST_H

#include "server/lab/bench.h"

struct host_plan {
    long maps, runs;
};

/* Takes each sample in a process of its own, and prints the comparison. */
bool bench_host(struct bench *bench, const struct host_plan *plan, struct fb_error *error);

/* Measures without printing. Returns the measurement for the caller to free, or NULL on failure. */
json_t *host_measure(struct bench *bench, const struct host_plan *plan, struct fb_error *error);

/* The body of those processes, which uses the configured backend unless `on_free_list`. It loads
 * at most `maps` maps, and prints its result as JSON. */
bool bench_host_sample(struct config *config, long maps, bool on_free_list, struct fb_error *error);

#endif
