#include "common/world/swap.h"

#include "common/site/events.h"
#include "common/site/site.h"
#include "common/world/loading.h"
#include "common/world/transition.h"

/* After a prefetched map leaves without being held, its next prefetch waits this long. Otherwise a
 * short timeout would have a player who lingers near an edge load the same tile at every step. */
enum { WASTED_PREFETCH_PAUSE_MS = 2000 };

static bool exceeds(size_t amount, size_t limit)
{
    return limit > 0 && amount > limit;
}

/* Maps that are already leaving do not count, or a slow commit would make every idle map leave. */
static size_t staying_objects(const struct fb_world *world)
{
    return world->stats.objects - world->leaving_objects;
}

static bool is_over_limit(const struct fb_world *world)
{
    return exceeds(staying_objects(world), world->policy.max_objects) ||
           exceeds(world->stats.bytes - world->leaving_bytes, world->policy.max_bytes);
}

/* If there is an idle map, a prefetched one can take its place. If there is none, a map of average
 * size must fit, or it would be swapped out again at once. */
bool fbi_world_is_full(const struct fb_world *world)
{
    if (world->idle || world->stats.maps_resident == 0)
        return is_over_limit(world);
    size_t maps = world->stats.maps_resident;
    return exceeds(world->stats.objects + world->stats.objects / maps, world->policy.max_objects) ||
           exceeds(world->stats.bytes + world->stats.bytes / maps, world->policy.max_bytes);
}

static bool must_shed(struct fb_world *world)
{
    const struct fb_policy *policy = &world->policy;
    if (exceeds(staying_objects(world), policy->max_objects))
        world->shedding = true;
    else if (!policy->max_objects || !exceeds(staying_objects(world), policy->max_objects_low))
        world->shedding = false;
    return world->shedding || is_over_limit(world);
}

static void begin_leaving(struct fb_site *site, enum fb_swap_cause cause)
{
    site->swap_cause = cause;
    fbi_site_become(site, FB_SITE_LEAVING);
}

bool fb_site_swap(struct fb_site *site)
{
    if (site->holds > 0 || !fb_site_map(site))
        return false;
    begin_leaving(site, FB_SWAP_REQUEST);
    return true;
}

/* The world's clock moves only at a tick. A map that fell idle between two ticks is timed from the
 * later one, so that its timeout does not end early. */
static void stamp_newly_idle(struct fb_world *world)
{
    for (struct fb_site *site = world->idle ? world->idle->prev : NULL;
         site && site->idle_since == FB_NEVER; site = site->prev)
        site->idle_since = world->now.monotonic;
}

static void choose_leavers(struct fb_world *world)
{
    stamp_newly_idle(world);
    for (size_t i = 0; i < MAPS_PER_TICK && world->idle; i++) {
        if (world->now.monotonic - world->idle->idle_since >= world->policy.timeout)
            begin_leaving(world->idle, FB_SWAP_TIMEOUT);
        else if (must_shed(world))
            begin_leaving(world->idle, FB_SWAP_LIMIT);
        else
            break;
    }
    if (world->idle)
        return;

    world->shedding = false;
    if (is_over_limit(world) && !world->over_limit_reported) {
        world->over_limit_reported = true;
        fbi_world_emit(world, FB_EVENT_OVER_LIMIT, NULL, "");
    }
}

static void finish_leaving(struct fb_site *site)
{
    struct fb_world *world = site->world;
    bool was_reset = site->state == FB_SITE_RESETTING;
    if (site->prefetched) {
        site->prefetched = false;
        site->not_before = world->now.monotonic + WASTED_PREFETCH_PAUSE_MS;
        world->stats.prefetch_wasted++;
    }
    ++*(was_reset ? &world->stats.resets : &world->stats.swaps[site->swap_cause]);
    fbi_site_become(site, FB_SITE_ABSENT);
    fbi_world_emit(world, was_reset ? FB_EVENT_RESET : FB_EVENT_SWAPPED, site, "");
    if (site->holds > 0)
        fbi_site_start_load(site, LANE_URGENT);
}

void fbi_swap_tick(struct fb_world *world)
{
    choose_leavers(world);
    if (world->idle && !is_over_limit(world))
        world->over_limit_reported = false;

    /* Commit first, free second: if the disk is full the map stays, which costs memory but loses
     * nobody's belongings. Maps that must wait on go to the back, so that the others get a turn. */
    struct fb_site *last = world->waiting ? world->waiting->prev : NULL;
    for (size_t i = 0; i < MAPS_PER_TICK && world->waiting; i++) {
        struct fb_site *site = world->waiting;
        if (fbi_site_is_saved(site) && !site->loading) {
            int64_t began = clock_ns(CLOCK_MONOTONIC);
            finish_leaving(site);
            fbi_world_report_work(world, FB_WORK_SWAP, site, began);
        } else {
            world->saving.hurried |= site->unsaved != 0;
            DL_DELETE(world->waiting, site);
            DL_APPEND(world->waiting, site);
        }
        if (site == last)
            break;
    }
    while (world->gone)
        fbi_site_destroy(world->gone);
}
