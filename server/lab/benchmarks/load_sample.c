/* The samples of `bench load`, in a process that it has started. Each sample has a world that is
 * opened as the server's is, and asks for the map as the server does. */
#include "server/lab/benchmarks/benchmarks.h"

#include "common/base/util.h"
#include "server/base/json.h"

#include <firebreak/cache.h>

#include <sys/resource.h>

struct sample {
    int64_t load_ns;    /* The work itself: from opening the file until the map can be walked. */
    int64_t request_ns; /* Includes waking the worker, and the worker waking the loop. */
    long page_faults;
    size_t objects, maps;
    struct fb_load_profile profile;
};

static long page_faults(void)
{
    struct rusage usage;
    getrusage(RUSAGE_SELF, &usage);
    return usage.ru_minflt + usage.ru_majflt;
}

static struct fb_site *load_one(struct fb_world *world, const char *path, struct sample *sample,
                                struct fb_error *error)
{
    long faults = page_faults();
    int64_t start = clock_ns(CLOCK_MONOTONIC);
    struct fb_site *site = setup_hold(world, path, error);
    sample->request_ns += clock_ns(CLOCK_MONOTONIC) - start;
    sample->page_faults += page_faults() - faults;
    if (site && fb_site_describe(site).holds == 1) {
        sample->load_ns += fb_site_describe(site).load_ns;
        sample->objects += fb_site_map(site)->objects;
        sample->maps++;
    }
    return site;
}

static bool load_all(struct fb_world *world, const struct load_plan *plan, const char *map,
                     struct sample *sample, struct fb_error *error)
{
    *sample = (struct sample){0};
    struct fb_site *site = load_one(world, map, sample, error);
    for (int edge = 0; site && plan->neighbours && edge < FB_EDGES; edge++) {
        const char *path = fb_site_map(site)->tiles[edge];
        if (path && !load_one(world, path, sample, error))
            return false;
    }
    return site != NULL;
}

/* With `gives_back`, their memory goes back to the system too. */
static void swap_all_out(struct fb_world *world, struct fb_policy policy, bool gives_back)
{
    for (struct fb_site *site = NULL; (site = fb_world_next_site(world, site));)
        while (fb_site_describe(site).holds > 0)
            fb_site_release(site);

    policy.timeout = 0;
    policy.release_after = FB_NEVER;
    for (int round = 0; round < 8 && (gives_back || fb_world_stats(world)->maps_resident > 0);
         round++) {
        fb_world_set_policy(world, &policy);
        fb_world_tick(world, fb_time_now());
        fb_world_settle(world);
        if (fb_world_stats(world)->maps_resident == 0)
            policy.release_after = 0;
    }
}

static json_t *list_phases(const struct fb_load_profile *profile)
{
    json_t *phases = json_array();
    for (enum fb_load_phase phase = 0; phase < FB_PHASES; phase++) {
        const struct fb_phase_cost *cost = &profile->phases[phase];
        json_array_append_new(phases,
                              json_pack("{s:s, s:f, s:I}", "phase", fb_load_phase_name(phase), "us",
                                        to_us(cost->nanoseconds), "page_faults",
                                        (json_int_t)cost->page_faults));
    }
    return phases;
}

static json_t *describe(const struct sample *sample, bool profiled)
{
    double us = to_us(sample->load_ns);
    if (profiled)
        return json_pack("{s:{s:{s:f, s:o}}}", "figures", "profiles", "us", us, "phases",
                         list_phases(&sample->profile));
    return json_pack("{s:{s:f, s:f, s:f}, s:I, s:I}", "figures", "samples_us", us, "request_us",
                     to_us(sample->request_ns), "page_faults", (double)sample->page_faults,
                     "objects", (json_int_t)sample->objects, "maps", (json_int_t)sample->maps);
}

static json_t *sample_in(const struct bare_world *bare, const struct config *config,
                         const struct load_plan *plan, const char *map, bool profiled,
                         struct fb_error *error)
{
    struct sample sample = {0};
    uint64_t misses = fb_folder_cache_stats(bare->folder).misses;
    fb_world_profile_loads(bare->world, profiled ? &sample.profile : NULL);
    bool ok = load_all(bare->world, plan, map, &sample, error);
    if (ok && plan->after_release) {
        swap_all_out(bare->world, config->policy, true);
        ok = load_all(bare->world, plan, map, &sample, error);
    }
    fb_world_profile_loads(bare->world, NULL);
    if (ok && fb_folder_cache_stats(bare->folder).misses > misses)
        ok = fb_fail(error, FB_IO, "%s was loaded from its text; can $TMPDIR take the cache?", map);
    return ok ? describe(&sample, profiled) : NULL;
}

/* A new world has new threads, a new reserve and new buffers. That, and not the new process, is
 * nearly all that makes a first load slower than a later one. */
static bool renew_world(struct bare_world *bare, const struct config *config,
                        struct fb_error *error)
{
    fb_world_close(bare->world, &(struct fb_error){0});
    return (bare->world = setup_open_world(config, bare->folder, error)) != NULL;
}

/* The first load warms the disk cache, compiles the map if there is a cache, and shows any fault in
 * it. The second is profiled. A used world would hide the page faults of a map that outgrows its
 * worker's share of the reserve. Opening a world costs as much as dozens of loads, so only a map
 * that comes near that size gets a new one. */
static json_t *prepare_and_profile(struct bare_world *bare, const struct config *config,
                                   const struct load_plan *plan, const char *map,
                                   struct fb_error *error)
{
    swap_all_out(bare->world, config->policy, false);
    if (!load_all(bare->world, plan, map, &(struct sample){0}, error))
        return json_pack("{s:o}", "failure", json_text(error->message, MASK_CONTROLS));
    if (fb_world_stats(bare->world)->bytes <= config->heap.reserve / 8)
        swap_all_out(bare->world, config->policy, false);
    else if (!renew_world(bare, config, error))
        return NULL;
    return sample_in(bare, config, plan, map, true, error);
}

static json_t *take_sample(struct bare_world *bare, const struct config *config,
                           const struct load_plan *plan, size_t index, enum load_sampling sampling,
                           struct fb_error *error)
{
    if (sampling == LOAD_PREPARED)
        return prepare_and_profile(bare, config, plan, plan->maps[index], error);
    if (index > 0 && !renew_world(bare, config, error))
        return NULL;
    return sample_in(bare, config, plan, plan->maps[index], sampling == LOAD_PROFILED, error);
}

static void trace_spent(void *tracer, enum fb_work work, const struct fb_site *site,
                        int64_t nanoseconds)
{
    tracer_add_spent(*(struct tracer **)tracer, work, site, nanoseconds);
}

json_t *load_sample(const struct config *config, const struct load_plan *plan,
                    enum load_sampling sampling, struct fb_error *error)
{
    struct tracer *tracer = NULL;
    struct bare_world bare;
    struct fb_world_hooks hooks = {.context = &tracer,
                                   .spent = plan->timeline ? trace_spent : NULL};
    bool ok = bare_world_open_hooked(&bare, config, plan->compiled, hooks, error) &&
              tracer_open(&tracer, bare.world, (struct tracer_files){.timeline = plan->timeline},
                          config->state, error);
    json_t *samples = json_array();
    for (size_t i = 0; ok && i < plan->map_count; i++) {
        fb_fail_memory(error); /* The cause, unless the sample gives another. */
        ok = json_array_append_new(samples, take_sample(&bare, config, plan, i, sampling, error)) ==
             0;
    }
    bare_world_close(&bare);
    ok = tracer_close(tracer, ok ? error : &(struct fb_error){0}) && ok;
    return keep_json_if(ok, samples);
}
