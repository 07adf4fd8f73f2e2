/* load.h - the map-load latency test. docs/performance.md gives its method. */
#ifndef SERVER_LAB_LOAD_H
#define SERVER_LAB_LOAD_H

#include "server/lab/bench.h"

struct load_plan {
    const char *const *maps; /* With none, every map is taken. */
    size_t map_count;
    bool skips_broken; /* Or else a map that does not load is a failure. */
    long runs;
    bool neighbours, from_store, after_release;
    bool compiled;         /* Load from a cache in the scratch folder, and not from the text. */
    bool cold;             /* Take the maps' files out of the page cache before each sample. */
    const char *state;     /* A state folder whose store the maps come from, or NULL. Only read. */
    struct bench *against; /* A second config, with its backends, or NULL. */
};

/* Takes the samples, each in a process of its own. Returns the measurement for the caller to free,
 * or NULL on failure. Its `results` go map by map, and each map has `contenders` of them. */
json_t *load_measure(struct bench *bench, const struct load_plan *plan, struct fb_error *error);

/* Prints that measurement as text. */
void load_print(const json_t *measurement);

/* The body of each of those processes. It loads the plan's first map and prints the sample as JSON,
 * with the phases of the load if it is `profiled`. */
bool bench_load_sample(const struct config *config, const struct load_plan *plan, bool profiled,
                       struct fb_error *error);

#endif
