/* benchmarks.h - the benchmarks. ../README.md says how each one measures.
 *
 * NAME_measure() returns a measurement, and NAME_print() prints that as tables. NAME_sample() is
 * the body of a process that NAME_measure() starts, and returns one sample. What they return is the
 * caller's to free, and is NULL on failure. */
#ifndef SERVER_LAB_BENCHMARKS_BENCHMARKS_H
#define SERVER_LAB_BENCHMARKS_BENCHMARKS_H

#include "server/lab/harness/harness.h"
#include "server/lab/traces/traces.h"

print_function load_print, storm_print, walk_print, bystander_print, rss_print, levels_print,
    alloc_print, host_print, replay_print;

/* load.c, load_sample.c and load_criteria.c: how long a map takes to load. */

struct load_plan {
    const char *const *maps; /* With none, every map is taken. */
    size_t map_count;
    bool skips_broken; /* Skip a map that does not load, instead of failing. */
    long runs;
    bool neighbours, from_store, after_release;
    bool compiled;         /* Load from a cache in the scratch folder, and not from the text. */
    bool cold;             /* Take the maps' files out of the page cache before each sample. */
    const char *state;     /* A state folder whose store the maps come from, or NULL. Only read. */
    struct bench *against; /* A second config, with its backends, or NULL. */
    bool shares_processes; /* Each sample is only a new world, and not a new process. */
    const char *timeline;  /* A file for the profiled loads, in Chrome's trace format, or NULL. */
};

/* `results` has `contenders` entries for each map in turn. This function points the state folder
 * and the cache of `bench->config` into the scratch folder. */
json_t *load_measure(struct bench *bench, const struct load_plan *plan, struct fb_error *error);

enum load_sampling {
    LOAD_TIMED,    /* The load's time. */
    LOAD_PROFILED, /* The load's phases. */
    LOAD_PREPARED, /* The same after a trial load, or the `failure` of that. */
};

/* Returns a list, with a sample for each of the plan's maps. With a timeline there must be only one
 * map, and it cannot be LOAD_PREPARED. */
json_t *load_sample(const struct config *config, const struct load_plan *plan,
                    enum load_sampling sampling, struct fb_error *error);

/* The budget and the baseline that `bench load` passes or fails by. All zeroes lets all pass. */
struct load_criteria {
    double budget_us; /* For each median, or 0 for none. */
    long tolerance;   /* Percent. A regression counts if it is proven to be larger than this. */
    const char *baseline_path;
    json_t *baseline;
};

/* Reads a time such as `2ms` or `250us`. Fails with FB_INVALID. */
bool load_criteria_set_budget(struct load_criteria *criteria, const char *text,
                              struct fb_error *error);

/* Reads a saved measurement, and borrows `path`. Fails with FB_INVALID unless its loads were of the
 * kind that are planned. Close the criteria even then. */
bool load_criteria_set_baseline(struct load_criteria *criteria, const char *path,
                                const struct load_plan *plan, struct fb_error *error);
void load_criteria_close(struct load_criteria *criteria);

/* Adds a list of `failures` to a measurement from load_measure(), each with its `kind`, `map`,
 * `label` and `message`. Returns false, with FB_INVALID, only if the baseline has no result to
 * compare with. */
bool load_criteria_judge(const struct load_criteria *criteria, json_t *measurement,
                         struct fb_error *error);

/* Says on standard error what was found, and returns whether the measurement passed. */
bool load_criteria_announce(const struct load_criteria *criteria, const json_t *measurement);

/* storm.c: what it costs the loop when hundreds of maps must leave at once. */

struct storm_plan {
    const char *map; /* The map to enter, or NULL for the largest. */
    long idle_maps, runs;
};

json_t *storm_measure(struct bench *bench, const struct storm_plan *plan, struct fb_error *error);

/* walk.c: what a tick costs with a crowd of players walking the outdoors. */

struct walk_plan {
    long players[16];
    size_t player_counts; /* How many entries of `players` are in use. */
    long seconds;
    long monsters;  /* How many chase each player. */
    bool graphical; /* They speak Crossfire's protocol, with views of 25 by 25, and not telnet. */
};

json_t *walk_measure(struct bench *bench, const struct walk_plan *plan, struct fb_error *error);

/* bystander.c: how long other players wait while one enters `map`, or the largest if it is NULL. */

json_t *bystander_measure(struct bench *bench, const char *map, long runs, struct fb_error *error);

/* rss.c: how much memory maps take, and how much of it comes back when they leave. */

struct rss_plan {
    long tiles, tours;
    long swaps; /* How often a random half of all maps leaves and comes back. */
    const char *const *release_after; /* The settings to compare, as the config spells them. */
    size_t settings;
};

json_t *rss_measure(struct bench *bench, const struct rss_plan *plan, struct fb_error *error);

/* Only the loading of every map, which needs no tiles, `runs` times over. Each result has lists of
 * `start_bytes`, `peak_bytes` and `after_bytes`. */
json_t *rss_measure_every_map(struct bench *bench, long runs, struct fb_error *error);

json_t *rss_sample_tour(const struct config *config, char *const *maps, size_t count, long tours,
                        struct fb_error *error);
json_t *rss_sample_every_map(const struct config *config, long swaps, struct fb_error *error);

/* levels.c: what `count` dungeon levels leave behind once they have reset, on the first backend. */

json_t *levels_measure(struct bench *bench, long count, struct fb_error *error);

/* alloc.c and alloc_singles.c: the allocators by themselves, with no maps. */

struct alloc_plan {
    long runs;
    long most_aligned; /* Objects in the largest of the aligned workloads. */
    bool with_heaps;   /* Each backend, through the heap interface. */
    bool with_sweep;   /* The pool's settings. */
    bool with_singles; /* One object at a time, calling each allocator directly. */
    bool quick;        /* One round of each workload: too few for reliable figures. */
};

json_t *alloc_measure(struct bench *bench, const struct alloc_plan *plan, struct fb_error *error);

/* host.c: the example host, with its 664-byte struct, on a plain free list and on the slab. */

struct host_plan {
    long maps, runs;
};

json_t *host_measure(struct bench *bench, const struct host_plan *plan, struct fb_error *error);

/* Loads at most `maps` maps, on the configured backend unless `on_free_list`. */
json_t *host_sample(struct config *config, long maps, bool on_free_list, struct fb_error *error);

/* replay.c and replay_advice.c: what each swap policy would cost on a trace. */

enum { REPLAY_MOST_SWEEPS = 6 };

struct replay_plan {
    const char *trace;         /* A file, or NULL to make one up. */
    struct crowd_plan crowd;   /* For that. */
    const char *const *sweeps; /* Each is KEY=A,B,C. */
    size_t sweep_count;
    struct bench *against; /* A second config, with its backends, or NULL. */
    size_t budget;         /* The most bytes that maps may take, or 0 if none was given. */
    long runs;
};

/* `results` has one entry for each setting. If there is a choice to make, the measurement also has
 * the result of `crossfire`'s rule, and `advice`. */
json_t *replay_measure(struct bench *bench, const struct replay_plan *plan, struct fb_error *error);

/* Replays a file that trace_write() wrote, under the config's policy or under Crossfire's. */
json_t *replay_sample(struct config *config, const char *file, bool by_crossfire,
                      struct fb_error *error);

/* The index of the result that loads least within the budget, or if none is within it, of the
 * leanest. Of results that are level, it is the first. */
size_t replay_choose(const json_t *results, double budget);

/* The `advice`: the index of the `result` that suits `budget_bytes` best, whether it `fits`, that
 * as `text`, and the lines of `config` that give it. */
json_t *replay_advise(const json_t *measurement, size_t budget);

#endif
