/* storm.h - what it costs the loop when hundreds of maps must leave at once. */
#ifndef SERVER_LAB_STORM_H
#define SERVER_LAB_STORM_H

#include "server/lab/bench.h"

struct storm_plan {
    const char *map; /* The map to enter, or NULL for the largest. */
    long idle_maps, runs;
};

/* Measures, and prints the comparison. */
bool bench_storm(struct bench *bench, const struct storm_plan *plan, struct fb_error *error);

/* Measures without printing. Returns the measurement for the caller to free, or NULL on failure. */
json_t *storm_measure(struct bench *bench, const struct storm_plan *plan, struct fb_error *error);

#endif
