/* rss.h - how much memory maps take, and how much of it comes back when they leave. */
#ifndef SERVER_LAB_RSS_H
#define SERVER_LAB_RSS_H

#include "server/lab/bench.h"

struct rss_plan {
    long tiles, tours;
    long swaps; /* How often a random half of all maps leaves and comes back. */
    const char *const *release_after; /* The settings to compare, as the config spells them. */
    size_t settings;
};

/* Measures each backend and setting in a process of its own, and prints the comparison. */
bool bench_rss(struct bench *bench, const struct rss_plan *plan, struct fb_error *error);

/* Measures without printing. Returns the measurement for the caller to free, or NULL on failure. */
json_t *rss_measure(struct bench *bench, const struct rss_plan *plan, struct fb_error *error);

/* Only the loading of every map, which needs no tiles, `runs` times over. Each result has lists of
 * `start_bytes`, `peak_bytes` and `after_bytes`. Returns as rss_measure() does. */
json_t *rss_measure_every_map(struct bench *bench, long runs, struct fb_error *error);

/* The bodies of those processes, which tour some maps, or hold all of them. Each prints its result
 * as JSON. */
bool bench_rss_tour(const struct config *config, char *const *maps, size_t count, long tours,
                    struct fb_error *error);
bool bench_rss_everything(const struct config *config, long swaps, struct fb_error *error);

#endif
