/* A world as a whole: opening it, its tick, and closing it. */
#include "common/world/world.h"

#include <firebreak/settings.h>

#include "common/store/imports.h"
#include "common/store/players.h"
#include "common/store/read.h"

#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static void pass_on_warning(void *context, const struct fb_warning *warning)
{
    char message[PATH_MAX];
    snprintf(message, sizeof message, "%s: %s", warning->file, warning->message);
    world_emit(context, FB_EVENT_WARNING, NULL, message);
}

struct fb_warning_sink fbi_world_warning_sink(struct fb_world *world)
{
    return (struct fb_warning_sink){pass_on_warning, world};
}

/* -------------------------------------------------------------------------------------------------
 * Making sites for the maps that the store knows of. */

struct reading {
    struct fb_world *world;
    struct fb_error *error;
};

static bool note_map(void *context, const struct stored_map *map)
{
    const struct reading *reading = context;
    struct fb_world *world = reading->world;
    struct fb_site *site = fb_world_site(world, NULL, map->path);
    if (!site)
        return strlen(map->path) >= FB_MAX_PATH || fb_fail_memory(reading->error);
    site->stored = map->has_squares;
    site->epoch = map->epoch;
    world->last_epoch = MAX(world->last_epoch, map->epoch);
    fbi_site_set_timer(site, map->reset_at);
    return true;
}

static bool note_details(void *context, const struct map_details *details)
{
    const struct reading *reading = context;
    struct fb_site *site = fb_world_find_site(reading->world, NULL, details->path);
    if (!site || site->has_details)
        return true;
    site->has_details = true;
    site->resets = details->resets;
    struct span group = {details->reset_group, strlen(details->reset_group)};
    if (!fbi_site_join_group(site, group) ||
        (*details->level_key &&
         !fbi_site_make_level(site, details->level_key, details->parameters)))
        return fb_fail_memory(reading->error);
    return true;
}

static bool note_overlay(void *world, const char *path)
{
    struct fb_site *site = fb_world_site(world, NULL, path);
    if (site)
        site->has_overlay = true;
    return site || strlen(path) >= FB_MAX_PATH;
}

static bool note_reset(void *context, const char *path, int64_t number)
{
    const struct reading *reading = context;
    struct fb_site *site = fb_world_site(reading->world, NULL, path);
    if (site)
        site->last_reset = number;
    return site || fb_fail_memory(reading->error);
}

/* Reads the store's seed, and makes a site for each map that has squares or details. That spares
 * every other load a query. It waits for the disk. */
static bool read_stored_sites(struct fb_world *world, struct fb_error *error)
{
    struct store *store = world->saving.commit.store;
    struct reading reading = {world, error};
    struct world_details details;
    if (!fbi_store_read_world(store, &details, error) ||
        !fbi_store_read_maps(store, note_map, &reading, error) ||
        !fbi_store_read_details(store, NULL, note_details, &reading, error) ||
        !fbi_store_read_last_resets(store, note_reset, &reading, error) ||
        !fbi_store_read_highest_reset(store, &world->last_reset, error) ||
        !fbi_store_read_overlaid(store, note_overlay, world, error))
        return false;
    world->seed = details.seed;
    world->levels.last_number = details.last_level;
    fbi_levels_avoid_files(world);

    /* Damage can take a deadline away, and a level without one might never be visited again. */
    for (const struct level *level = world->levels.by_key; level; level = level->hh.next)
        fbi_deadline_ensure(level->site);
    return true;
}

/* -------------------------------------------------------------------------------------------------
 * Opening, ticking and closing a world. */

/* After the wall clock is set, this many deadlines a tick are stored again. Crossfire's world then
 * takes four ticks. */
enum { SITES_PER_TICK = 1024 };

struct fb_policy fb_policy_defaults(void)
{
    return (struct fb_policy){.timeout = 60000,
                              .checkpoint = 1000,
                              .release_after = fb_allocator_defaults().release_after,
                              .reset = true};
}

static void free_sites(struct fb_world *world)
{
    fbi_overhangs_remove(world);
    fbi_reclaim_now(world);
    while (world->sites) {
        fbi_site_free_map(world->sites);
        fbi_site_destroy(world->sites);
    }
}

static void destroy(struct fb_world *world)
{
    fb_world_settle(world);
    fbi_reclaim_now(world);
    free_sites(world);
    fb_world_settle(world);
    fbi_workers_stop(world->workers);
    fbi_compiling_close(world);
    for (size_t i = 0; i < WORKER_COUNT; i++)
        fbi_worker_tools_close(&world->tools[i]);
    fbi_saving_close(world);
    fbi_heaps_destroy(world);
    fbi_reader_destroy(world->reader);
    fb_handles_destroy(world->handles);
    fbi_timers_free(&world->resets);
    free(world);
}

static bool start(struct fb_world *world, const struct fb_world_options *options,
                  struct fb_error *error)
{
    world->handles = fb_handles_create();
    world->reader = fbi_reader_create();
    if (!world->handles || !world->reader)
        return fb_fail_memory(error);
    if (!fbi_saving_open(world, options->state, error) || !read_stored_sites(world, error))
        return false;

    for (size_t i = 0; i < WORKER_COUNT; i++)
        if (!fbi_worker_tools_open(&world->tools[i], world->saving.commit.store, error))
            return false;
    if (!fbi_compiling_open(world, options->state, error))
        return false;
    world->workers = fbi_workers_start(WORKER_COUNT, "fb-worker", world->hooks.wake,
                                       world->hooks.context, error);
    if (!world->workers || !fb_world_switch_heap(world, options->backend, &options->heap, error) ||
        !fbi_world_learn_lifetimes(world, error))
        return false;

    /* Deadlines may have passed while no server ran, and nobody must see those maps unreset. */
    fbi_reset_tick(world, SIZE_MAX);
    fb_world_settle(world);
    return true;
}

struct fb_world *fb_world_open(const struct fb_world_options *options, struct fb_time now,
                               struct fb_error *error)
{
    struct fb_world *world = calloc(1, sizeof *world);
    if (!world) {
        fb_fail_memory(error);
        return NULL;
    }
    world->folder = options->folder;
    world->policy = options->policy;
    world->hooks = options->hooks;
    world->now = now;
    world->steady.origin = now.wall - now.monotonic;
    if (start(world, options, error))
        return world;
    destroy(world);
    return NULL;
}

bool fb_world_close(struct fb_world *world, struct fb_error *error)
{
    fb_world_settle(world);

    /* Releasing each held map restarts its reset deadline. Otherwise the stored deadline could be
     * seconds away, and the map would reset just as its players come back. */
    for (struct fb_site *site = world->sites; site; site = site->hh.next)
        while (site->holds > 0)
            fb_site_release(site);
    fbi_deadlines_follow_clock(world, SIZE_MAX);
    bool saved = fbi_saving_flush(world, error);
    world->hooks.event = NULL;
    destroy(world);
    return saved;
}

void fb_world_tick(struct fb_world *world, struct fb_time now)
{
    world->now = now;
    fb_world_poll(world);
    fbi_deadlines_follow_clock(world, SITES_PER_TICK);
    fbi_reset_tick(world, MAPS_PER_TICK);
    fbi_swap_tick(world);
    int64_t began = clock_ns(CLOCK_MONOTONIC);
    fbi_reclaim_now(world);
    world_report_work(world, FB_WORK_RECLAIM, NULL, began);
    fbi_saving_tick(world);
    fbi_heaps_tick(world);
    fbi_compiling_tick(world);
}

void fb_world_set_policy(struct fb_world *world, const struct fb_policy *policy)
{
    /* A wait that began under a longer setting must not outlast the new one. */
    if (policy->checkpoint < world->policy.checkpoint)
        world->saving.due_at = 0;
    if (policy->release_after != world->policy.release_after) {
        world->heaps.release_at = 0;
        world->heaps.frees_seen = 0;
    }
    world->policy = *policy;
}

const struct fb_archetypes *fb_world_archetypes(const struct fb_world *world)
{
    return fb_folder_archetypes(world->folder);
}

const struct fb_world_stats *fb_world_stats(const struct fb_world *world)
{
    return &world->stats;
}
