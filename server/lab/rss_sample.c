/* One process of the memory benchmark. The world and its workers are real, but its clock is wound
 * on tick by tick, so that twenty tours need not take twenty timeouts. */
#include "server/lab/rss.h"

#include <firebreak/edit.h>

#include "common/base/dice.h"
#include "common/base/util.h"
#include "server/base/system.h"
#include "server/lab/measurement.h"
#include "server/lab/setup.h"
#include "server/view/things.h"

/* How long to go on watching after memory should have gone back. */
enum { AFTERMATH_MS = 2000, SAMPLE_EVERY_MS = 1000 };

struct rss_run {
    const struct config *config;
    struct fb_folder *folder;
    struct fb_world *world;
    struct fb_time now;
    int64_t began, sampled;
    json_t *timeline; /* NULL if no timeline is kept. */
};

static json_int_t resident(void)
{
    return (json_int_t)system_resident_bytes();
}

static void sample(struct rss_run *run)
{
    run->sampled = run->now.monotonic;
    if (run->timeline)
        json_array_append_new(
            run->timeline,
            json_pack("[f, I]", (double)(run->now.monotonic - run->began) / 1e3, resident()));
}

static void pass_time(struct rss_run *run, int64_t milliseconds)
{
    for (int64_t end = run->now.monotonic + milliseconds; run->now.monotonic < end;) {
        run->now.monotonic += run->config->tick;
        run->now.wall += run->config->tick;
        fb_world_tick(run->world, run->now);
        fb_world_settle(run->world);
        if (run->now.monotonic - run->sampled >= SAMPLE_EVERY_MS)
            sample(run);
    }
}

static void wait_for_release(struct rss_run *run, size_t staying)
{
    while (fb_world_stats(run->world)->maps_resident > staying)
        pass_time(run, 1);
    int64_t release_after = run->config->policy.release_after;
    pass_time(run, (release_after == FB_NEVER ? 0 : release_after) + AFTERMATH_MS);
}

static void leave_and_wait(struct rss_run *run, const struct fb_site *home)
{
    for (struct fb_site *site = NULL; (site = fb_world_next_site(run->world, site));)
        while (fb_site_describe(site).holds > (site == home))
            fb_site_release(site);
    wait_for_release(run, home != NULL);
}

/* Something to pick up if the map has any, and else whatever lies in its middle. */
static struct fb_object *find_souvenir(const struct fb_map *map)
{
    struct fb_object *fallback = NULL;
    for (int i = 0, area = map->width * map->height; i < area; i++) {
        int square = (i + area / 2) % area;
        struct fb_object *object = fb_map_top(map, square / map->height, square % map->height);
        if (!object || object->flags & (FB_OBJECT_TAIL | FB_OBJECT_TRANSIENT) ||
            fb_object_is(object, FB_TRAIT_HAS_PARTS))
            continue;
        if (thing_can_be_taken(object))
            return object;
        fallback = fallback ? fallback : object;
    }
    return fallback;
}

/* Visits each map for a tick and drops something there, or has the `carrier`, if there is one, pick
 * something up. */
static bool tour(struct rss_run *run, char *const *maps, size_t count, struct fb_handle carrier,
                 struct fb_error *error)
{
    for (size_t i = 0; i < count; i++) {
        struct fb_site *site = setup_hold(run->world, maps[i], error);
        if (!site)
            return false;
        struct fb_object *holder = fb_object_resolve(run->world, carrier);
        struct fb_object *souvenir = holder ? find_souvenir(fb_site_map(site)) : NULL;
        if (souvenir)
            fb_object_give(run->world, souvenir, holder);
        else
            setup_change_squares(run->world, fb_site_map(site), 1);
        pass_time(run, 1);
    }
    return true;
}

static bool tour_and_carry(struct rss_run *run, char *const *maps, size_t count, json_t *result,
                           struct fb_error *error)
{
    struct fb_site *home = setup_hold(run->world, maps[0], error);
    if (!home)
        return false;
    struct fb_object *body = fb_object_create(
        run->world, fb_archetype_at(fb_world_archetypes(run->world), 0), FB_OBJECT_TRANSIENT);
    if (!body)
        return fb_fail_memory(error);
    fb_object_put(run->world, body, fb_site_map(home), 0, 0);
    struct fb_handle carrier = fb_object_handle(run->world, body);
    leave_and_wait(run, home);

    json_int_t before = resident();
    if (!tour(run, maps, count, carrier, error))
        return false;
    json_int_t peak = resident();
    leave_and_wait(run, home);
    json_object_set_new(result, "carrying",
                        json_pack("{s:I, s:I, s:I}", "before_bytes", before, "peak_bytes", peak,
                                  "after_bytes", resident()));
    return true;
}

static bool open_run(struct rss_run *run, const struct config *config, struct fb_error *error)
{
    *run = (struct rss_run){.config = config,
                            .folder = config_open_folder_to_play(config, NULL, error)};
    run->world = run->folder ? setup_open_world(config, run->folder, error) : NULL;
    run->now = fb_time_now();
    run->began = run->now.monotonic;
    return run->world != NULL;
}

static bool close_run(struct rss_run *run, json_t *result, bool ok)
{
    struct fb_error ignored;
    if (run->world)
        fb_world_close(run->world, &ignored);
    fb_folder_close(run->folder);
    if (ok)
        measurement_print_json(json_incref(result));
    json_decref(result);
    return ok;
}

bool bench_rss_tour(const struct config *config, char *const *maps, size_t count, long tours,
                    struct fb_error *error)
{
    struct rss_run run;
    bool ok = open_run(&run, config, error);
    json_t *result = json_pack("{s:[], s:[]}", "timeline", "after_each_tour_bytes");
    run.timeline = json_object_get(result, "timeline");
    sample(&run);
    json_object_set_new(result, "start_bytes", json_integer(resident()));

    for (long i = 0;
         ok && i < tours && (ok = tour(&run, maps, count, (struct fb_handle){0}, error)); i++) {
        if (i == 0)
            json_object_update_new(result,
                                   json_pack("{s:I, s:I}", "peak_bytes", resident(), "objects",
                                             (json_int_t)fb_world_stats(run.world)->objects));
        leave_and_wait(&run, NULL);
        json_array_append_new(json_object_get(result, "after_each_tour_bytes"),
                              json_integer(resident()));
        run.timeline = NULL;
    }
    return close_run(&run, result, ok && tour_and_carry(&run, maps, count, result, error));
}

/* A map that does not load is left out. */
static void hold_every_map(struct rss_run *run, const struct fb_map_list *maps)
{
    struct fb_error ignored;
    for (size_t i = 0; i < maps->count; i++) {
        struct fb_site *site = fb_world_site(run->world, NULL, maps->paths[i]);
        if (site && fb_site_describe(site).holds == 0)
            setup_hold(run->world, maps->paths[i], &ignored);
    }
}

static void let_half_leave(struct rss_run *run, struct dice *dice)
{
    size_t staying = 0;
    for (struct fb_site *site = NULL; (site = fb_world_next_site(run->world, site));) {
        if (fb_site_describe(site).holds == 0)
            continue;
        if (dice_below(dice, 2))
            fb_site_release(site);
        else
            staying += fb_site_map(site) != NULL;
    }
    wait_for_release(run, staying);
}

static void add_stage(struct rss_run *run, json_t *result, const char *name)
{
    struct fb_heap_stats heap = fb_heap_inspect(fb_world_heap(run->world, 0), NULL);
    json_array_append_new(json_object_get(result, "stages"),
                          json_pack("{s:s, s:I, s:I, s:I, s:I}", "stage", name, "maps",
                                    (json_int_t)fb_world_stats(run->world)->maps_resident,
                                    "resident_bytes", resident(), "live_bytes",
                                    (json_int_t)heap.live_bytes, "wasted_bytes",
                                    (json_int_t)heap.wasted_bytes));
}

static void swap_halves(struct rss_run *run, const struct fb_map_list *maps, long swaps,
                        json_t *result)
{
    struct dice dice = {0};
    for (long i = 0; i < swaps; i++) {
        let_half_leave(run, &dice);
        if (i == 0)
            add_stage(run, result, "half left");
        hold_every_map(run, maps);
    }
    add_stage(run, result, "swapped");
    let_half_leave(run, &dice);
    add_stage(run, result, "half left again");
}

bool bench_rss_everything(const struct config *config, long swaps, struct fb_error *error)
{
    struct rss_run run;
    struct fb_map_list maps = {0};
    bool ok = open_run(&run, config, error) && fb_folder_list(run.folder, &maps, error);
    json_t *result = json_pack("{s:I, s:[]}", "start_bytes", resident(), "stages");
    if (ok) {
        hold_every_map(&run, &maps);
        const struct fb_world_stats *stats = fb_world_stats(run.world);
        json_object_update_new(result, json_pack("{s:I, s:I, s:I}", "peak_bytes", resident(),
                                                 "maps", (json_int_t)stats->maps_resident,
                                                 "objects", (json_int_t)stats->objects));
        add_stage(&run, result, "loaded");
        if (swaps > 0)
            swap_halves(&run, &maps, swaps, result);
        leave_and_wait(&run, NULL);
        json_object_set_new(result, "after_bytes", json_integer(resident()));
    }
    fb_map_list_free(&maps);
    return close_run(&run, result, ok);
}
