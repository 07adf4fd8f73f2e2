/* One sample of the latency test: start as the server does, and then ask for the map as it does. */
#include "server/lab/load.h"

#include <firebreak/cache.h>
#include <firebreak/profile.h>

#include "common/base/util.h"
#include "server/lab/measurement.h"
#include "server/lab/setup.h"

#include <string.h>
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

static bool load_all(struct fb_world *world, const struct load_plan *plan, struct sample *sample,
                     struct fb_error *error)
{
    *sample = (struct sample){0};
    struct fb_site *site = load_one(world, plan->maps[0], sample, error);
    for (int edge = 0; site && plan->neighbours && edge < FB_EDGES; edge++) {
        const char *path = fb_site_map(site)->tiles[edge];
        if (path && !load_one(world, path, sample, error))
            return false;
    }
    return site != NULL;
}

static void swap_out_and_release(struct fb_world *world, struct fb_policy policy)
{
    for (struct fb_site *site = NULL; (site = fb_world_next_site(world, site));)
        while (fb_site_describe(site).holds > 0)
            fb_site_release(site);

    policy.timeout = 0;
    policy.release_after = FB_NEVER;
    for (int round = 0; round < 8; round++) {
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
                                        (double)cost->nanoseconds / 1e3, "page_faults",
                                        (json_int_t)cost->page_faults));
    }
    return phases;
}

bool bench_load_sample(const struct config *config, const struct load_plan *plan, bool profiled,
                       struct fb_error *error)
{
    struct sample sample;
    struct fb_folder *folder = config_open_folder_to_play(config, NULL, error);
    struct fb_world *world = folder && (!plan->compiled || config_use_cache(config, folder, error))
                                 ? setup_open_world(config, folder, error)
                                 : NULL;
    if (world && profiled)
        fb_world_profile_loads(world, &sample.profile);
    bool ok = world && load_all(world, plan, &sample, error);
    if (ok && plan->after_release) {
        swap_out_and_release(world, config->policy);
        ok = load_all(world, plan, &sample, error);
    }
    if (ok && fb_folder_cache_stats(folder).misses > 0)
        ok = fb_fail(error, FB_IO, "%s was loaded from its text; can $TMPDIR take the cache?",
                     plan->maps[0]);
    if (ok)
        measurement_print_json(
            json_pack("{s:f, s:f, s:i, s:I, s:i, s:o*}", "us", (double)sample.load_ns / 1e3,
                      "request_us", (double)sample.request_ns / 1e3, "page_faults",
                      (int)sample.page_faults, "objects", (json_int_t)sample.objects, "maps",
                      (int)sample.maps, "phases", profiled ? list_phases(&sample.profile) : NULL));

    struct fb_error ignored;
    if (world)
        fb_world_close(world, &ignored);
    fb_folder_close(folder);
    return ok;
}
