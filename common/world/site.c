/* Sites: finding them, holding them, and the one function that changes their state. */
#include "common/world/world.h"

#include <assert.h>
#include <stdlib.h>
#include <string.h>

/* Prefetches that may be queued or running. Past this the workers are behind, and a guess would be
 * stale before its turn came. */
enum { MAX_PREFETCHING = 64 };

static bool is_usable(enum fb_site_state state)
{
    return state == FB_SITE_RESIDENT || state == FB_SITE_LEAVING;
}

struct fb_site *fb_world_site(struct fb_world *world, const struct fb_site *from, const char *path)
{
    char resolved[FB_MAX_PATH];
    if (!fb_path_resolve(from ? from->path : "/", path, resolved))
        return NULL;
    unsigned length = (unsigned)strlen(resolved);
    struct fb_site *site;
    HASH_FIND(hh, world->sites, resolved, length, site);
    if (site || !fbi_timers_reserve(&world->resets, HASH_COUNT(world->sites) + 1))
        return site;

    site = calloc(1, sizeof *site + length + 1);
    if (!site)
        return NULL;
    site->world = world;
    memcpy(site->path, resolved, length);
    HASH_ADD_KEYPTR(hh, world->sites, site->path, length, site);
    if (HASH_ADDED(site))
        return site;
    free(site);
    return NULL;
}

struct fb_site *fb_world_next_site(const struct fb_world *world, const struct fb_site *site)
{
    return site ? site->hh.next : world->sites;
}

void fbi_sites_free(struct fb_world *world)
{
    fbi_overhangs_remove(world);
    fbi_world_reclaim(world);
    struct fb_site *site = world->sites;
    HASH_CLEAR(hh, world->sites);
    for (struct fb_site *next; site; site = next) {
        next = site->hh.next;
        fbi_site_free_map(site);
        free(site->failure);
        free(site);
    }
}

/* Puts the site at the back of the queue that it now belongs in, unless it is already in it. */
static void requeue(struct fb_site *site)
{
    struct fb_site **queue = NULL;
    if (site->state == FB_SITE_RESIDENT && site->holds == 0)
        queue = &site->world->idle;
    else if (site->state == FB_SITE_LEAVING || site->state == FB_SITE_RESETTING)
        queue = &site->world->waiting;
    if (queue == site->queue)
        return;

    if (site->queue)
        DL_DELETE(*site->queue, site);
    if (queue)
        DL_APPEND(*queue, site);
    site->queue = queue;
    site->idle_since = FB_NEVER;
}

static void withdraw_from_totals(struct fb_site *site)
{
    struct fb_world *world = site->world;
    world->stats.objects -= site->counted_objects;
    world->stats.bytes -= site->counted_bytes;
    world->stats.maps_resident -= is_usable(site->state);
    if (site->state == FB_SITE_LEAVING) {
        world->leaving_objects -= site->counted_objects;
        world->leaving_bytes -= site->counted_bytes;
    }
}

static void add_to_totals(struct fb_site *site)
{
    struct fb_world *world = site->world;
    const struct fb_map *map = fb_site_map(site);
    site->counted_objects = map ? map->objects : 0;
    site->counted_bytes = map ? fb_map_bytes(map) : 0;
    world->stats.objects += site->counted_objects;
    world->stats.bytes += site->counted_bytes;
    world->stats.maps_resident += is_usable(site->state);
    if (site->state == FB_SITE_LEAVING) {
        world->leaving_objects += site->counted_objects;
        world->leaving_bytes += site->counted_bytes;
    }
}

void fbi_site_recount(struct fb_site *site)
{
    withdraw_from_totals(site);
    add_to_totals(site);
}

void fbi_site_become(struct fb_site *site, enum fb_site_state state)
{
    struct fb_world *world = site->world;
    bool arrives = !is_usable(site->state) && is_usable(state);
    bool departs = is_usable(site->state) && !is_usable(state);

    /* While the map can still be reached, cut everything that leads into it or out of it. */
    if (departs) {
        fbi_overhangs_remove(world);
        fb_handle_revoke_scope(world->handles, &site->map->handles);
        fbi_site_list_strays(site, false);
        memset(site->neighbours, 0, sizeof site->neighbours);
    }

    withdraw_from_totals(site);
    site->state = state;
    add_to_totals(site);
    requeue(site);

    if (state == FB_SITE_ABSENT)
        fbi_site_free_map(site);
    if (arrives || departs) {
        fbi_site_list_overhangs(site);
        fbi_overhangs_attach(world);
    }
}

static void note_first_hold(struct fb_site *site)
{
    struct fb_world_stats *stats = &site->world->stats;
    if (is_usable(site->state))
        stats->prefetch_hits += site->prefetched;
    else
        stats->prefetch_misses += site->state != FB_SITE_FAILED;
    site->prefetched = false;

    if (is_usable(site->state)) {
        fbi_site_become(site, FB_SITE_RESIDENT);
        fbi_reset_note_visit(site);
    } else if (site->state == FB_SITE_LOADING) {
        fbi_site_hurry_load(site);
    }
}

void fb_site_hold(struct fb_site *site)
{
    if (site->holds++ == 0)
        note_first_hold(site);
    if (site->state == FB_SITE_ABSENT ||
        (site->state == FB_SITE_FAILED && site->world->now.monotonic >= site->not_before))
        fbi_site_start_load(site, LANE_URGENT);
}

void fb_site_release(struct fb_site *site)
{
    assert(site->holds > 0);
    if (--site->holds > 0 || site->state != FB_SITE_RESIDENT)
        return;
    requeue(site);
    fbi_reset_note_visit(site);
}

void fb_site_prefetch(struct fb_site *site)
{
    struct fb_world *world = site->world;
    if (site->state != FB_SITE_ABSENT || world->now.monotonic < site->not_before ||
        world->prefetching == MAX_PREFETCHING || fbi_world_is_full(world))
        return;
    site->prefetched = true;
    world->stats.prefetches++;
    fbi_site_start_load(site, LANE_SPECULATIVE);
}

const char *fb_site_path(const struct fb_site *site)
{
    return site->path;
}

enum fb_site_state fb_site_state(const struct fb_site *site)
{
    return site->state;
}

struct fb_map *fb_site_map(const struct fb_site *site)
{
    return is_usable(site->state) ? &site->map->public : NULL;
}

struct fb_site *fb_map_site(const struct fb_map *map)
{
    return map_of(map)->owner;
}

struct fb_site_info fb_site_describe(const struct fb_site *site)
{
    const struct fb_world *world = site->world;
    struct fb_site_info info = {
        .holds = site->holds,
        .changed = site->stored || site->unsaved & UNSAVED_SQUARES,
        .leaves_in = site->state == FB_SITE_LEAVING ? 0 : FB_NEVER,
        .resets_in = FB_NEVER,
        .load_ns = site->load_ns,
        .swap_cause = site->swap_cause,
    };
    if (site->state == FB_SITE_FAILED)
        info.failure = site->failure ? site->failure : "out of memory";
    if (site->queue == &world->idle) {
        info.idle_for = MAX(0, world->now.monotonic - site->idle_since);
        if (world->policy.timeout != FB_NEVER)
            info.leaves_in = MAX(0, world->policy.timeout - info.idle_for);
    }
    if (world->policy.reset && site->reset.due && site->holds == 0)
        info.resets_in = MAX(0, site->reset.due - world->now.wall);
    return info;
}
