/* The host's requests for maps: holds and prefetches. */
#include "common/site/group.h"
#include "common/site/site.h"
#include "common/world/deadline.h"
#include "common/world/loading.h"
#include "common/world/swap.h"
#include "common/world/transition.h"

#include <assert.h>

/* The most prefetches that may be queued or running. Past this the workers are behind, and the
 * player would have moved on before another one ran. */
enum { MAX_PREFETCHING = 64 };

static void note_first_hold(struct fb_site *site)
{
    struct fb_world_stats *stats = &site->world->stats;
    if (state_is_usable(site->state))
        stats->prefetch_hits += site->prefetched;
    else
        stats->prefetch_misses += site->state != FB_SITE_FAILED;
    site->prefetched = false;
    if (site->group)
        site->group->held++;
    fbi_site_requeue(site);

    if (state_is_usable(site->state)) {
        fbi_site_become(site, FB_SITE_RESIDENT);
        fbi_deadline_note_visit(site);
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
    if (--site->holds > 0)
        return;
    if (site->group)
        site->group->held--;
    fbi_site_requeue(site);
    if (site->state == FB_SITE_RESIDENT)
        fbi_deadline_note_visit(site);
}

void fb_site_prefetch(struct fb_site *site)
{
    struct fb_world *world = site->world;
    if (site->state != FB_SITE_ABSENT || site->lifetime == FB_LIFETIME_GONE ||
        world->now.monotonic < site->not_before || world->prefetching == MAX_PREFETCHING ||
        fbi_world_is_full(world))
        return;
    site->prefetched = true;
    world->stats.prefetches++;
    fbi_site_start_load(site, LANE_SPECULATIVE);
}
