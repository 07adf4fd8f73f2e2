/* Sites: the record of each map path, and the world's totals. Loop thread only. */
#include "common/source/source.h"
#include "common/world/world.h"

#include <assert.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* -------------------------------------------------------------------------------------------------
 * Reporting to the host, through the hooks that it gave. */

void fbi_world_emit(struct fb_world *world, enum fb_event_type type, struct fb_site *site,
                    const char *message)
{
    if (world->hooks.event)
        world->hooks.event(world->hooks.context, &(struct fb_event){type, site, message});
}

void fbi_world_report_work(struct fb_world *world, enum fb_work work, const struct fb_site *site,
                           int64_t began)
{
    if (world->hooks.spent)
        world->hooks.spent(world->hooks.context, work, site, clock_ns(CLOCK_MONOTONIC) - began);
}

static void pass_on_warning(void *context, const struct fb_warning *warning)
{
    char message[PATH_MAX];
    snprintf(message, sizeof message, "%s: %s", warning->file, warning->message);
    fbi_world_emit(context, FB_EVENT_WARNING, NULL, message);
}

struct fb_warning_sink fbi_world_warning_sink(struct fb_world *world)
{
    return (struct fb_warning_sink){pass_on_warning, world};
}

/* -------------------------------------------------------------------------------------------------
 * Keeping a site's record and the world's totals in step. */

static struct fb_site *add_site(struct fb_world *world, const char *path)
{
    if (!fbi_timers_reserve(&world->resets, HASH_COUNT(world->sites) + 1))
        return NULL;
    unsigned length = (unsigned)strlen(path);
    struct fb_site *site = calloc(1, sizeof *site + length + 1);
    if (!site)
        return NULL;
    site->world = world;
    memcpy(site->path, path, length);
    HASH_ADD_KEYPTR(hh, world->sites, site->path, length, site);
    if (HASH_ADDED(site))
        return site;
    free(site);
    return NULL;
}

/* Leaves `resolved` empty if the path is too long. */
static struct fb_site *look_up(const struct fb_world *world, const struct fb_site *from,
                               const char *path, char resolved[FB_MAX_PATH])
{
    struct fb_site *site = NULL;
    if (fb_path_resolve(from ? from->path : "/", path, resolved))
        HASH_FIND_STR(world->sites, resolved, site);
    else
        *resolved = '\0';
    return site;
}

struct fb_site *fb_world_site(struct fb_world *world, const struct fb_site *from, const char *path)
{
    char resolved[FB_MAX_PATH];
    struct fb_site *site = look_up(world, from, path, resolved);
    return site || !*resolved ? site : add_site(world, resolved);
}

struct fb_site *fb_world_find_site(const struct fb_world *world, const struct fb_site *from,
                                   const char *path)
{
    char resolved[FB_MAX_PATH];
    return look_up(world, from, path, resolved);
}

void fbi_site_destroy(struct fb_site *site)
{
    struct fb_world *world = site->world;
    if (world->steady.next_to_store == site)
        world->steady.next_to_store = site->hh.next;
    if (site->queue)
        DL_DELETE(*site->queue, site);
    if (site->lifetime == FB_LIFETIME_LEVEL)
        HASH_DEL(world->levels.by_key, site->level);
    fbi_site_leave_group(site);
    fbi_site_set_timer(site, 0);
    HASH_DEL(world->sites, site);
    array_free(&site->strays);
    free(site->level);
    free(site->failure);
    free(site);
}

void fb_site_ref(struct fb_site *site)
{
    if (!site)
        return;
    site->references++;
    fbi_site_requeue(site);
}

void fb_site_unref(struct fb_site *site)
{
    if (!site)
        return;
    assert(site->references > 0);
    site->references--;
    fbi_site_requeue(site);
}

struct fb_site *fb_world_next_site(const struct fb_world *world, const struct fb_site *site)
{
    return site ? site->hh.next : world->sites;
}

int64_t fbi_world_steady_time(const struct fb_world *world)
{
    return world->steady.origin + world->now.monotonic;
}

void fbi_site_requeue(struct fb_site *site)
{
    struct fb_site **queue = NULL;
    if (site->state == FB_SITE_RESIDENT && site->holds == 0)
        queue = &site->world->idle;
    else if (site->state == FB_SITE_LEAVING || site->state == FB_SITE_RESETTING)
        queue = &site->world->waiting;
    else if (site->lifetime == FB_LIFETIME_GONE && site->holds == 0 && site->references == 0)
        queue = &site->world->gone;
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
    world->stats.maps_resident -= state_is_usable(site->state);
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
    world->stats.maps_resident += state_is_usable(site->state);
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

void fbi_site_record_state(struct fb_site *site, enum fb_site_state state)
{
    withdraw_from_totals(site);
    site->state = state;
    add_to_totals(site);
    fbi_site_requeue(site);
}

void fbi_site_note_unsaved(struct fb_site *site, unsigned what)
{
    if (!site->unsaved)
        LL_PREPEND2(site->world->saving.unsaved, site, next_unsaved);
    site->unsaved |= what;
}

bool fbi_site_is_saved(const struct fb_site *site)
{
    return !site->unsaved && site->saved_in <= site->world->saving.committed;
}

const char *fb_site_path(const struct fb_site *site)
{
    return site->path;
}

enum fb_site_state fb_site_state(const struct fb_site *site)
{
    return site->state;
}

enum fb_lifetime fb_site_lifetime(const struct fb_site *site)
{
    bool is_known = site->reset_timeout > 0;
    return !is_known && fb_path_split_private(site->path, NULL) ? FB_LIFETIME_PRIVATE
                                                                : site->lifetime;
}

uint64_t fb_site_seed(const struct fb_site *site)
{
    return fbi_map_seed(site->world->seed, site->path,
                        lifetime_is_endless(site->lifetime) ? 0 : site->resets);
}

struct fb_map *fb_site_map(const struct fb_site *site)
{
    return state_is_usable(site->state) ? &site->map->public : NULL;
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
    int64_t reset_time = fbi_site_reset_time(site);
    if (world->policy.reset && reset_time)
        info.resets_in = MAX(0, reset_time - fbi_world_steady_time(world));
    return info;
}
