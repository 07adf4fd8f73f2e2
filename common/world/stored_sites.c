#include "common/world/stored_sites.h"

#include "common/site/group.h"
#include "common/store/details.h"
#include "common/store/imports.h"
#include "common/store/players.h"
#include "common/store/read.h"
#include "common/world/deadline.h"
#include "common/world/level.h"

#include <string.h>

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

bool fbi_world_read_stored_sites(struct fb_world *world, struct fb_error *error)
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
