#include "common/world/reset.h"

#include "common/site/events.h"
#include "common/site/site.h"
#include "common/world/deadline.h"
#include "common/world/epoch.h"
#include "common/world/transition.h"

void fb_site_reset(struct fb_site *site)
{
    fbi_timers_set(&site->world->resets, &site->reset, 0);
    site->reset_overdue = false;

    /* The map's last changes are saved first, in the same transaction, because some may outlast the
     * reset. */
    if (site->stored || site->unsaved)
        fbi_site_note_unsaved(site, UNSAVED_RESET);
    fbi_site_become(site, FB_SITE_RESETTING);
    fbi_site_end_epoch(site);
}

void fbi_reset_tick(struct fb_world *world, size_t limit)
{
    /* A map cannot be entered until its reset is committed, so none begins while the store fails.
     */
    if (!world->policy.reset || world->stats.store_failing)
        return;

    int64_t now = fbi_world_steady_time(world);
    struct timer *timer;
    for (; limit > 0 && (timer = fbi_timers_due(&world->resets, now)); limit--) {
        struct fb_site *site = CONTAINER_OF(timer, struct fb_site, reset);
        if (site->holds > 0 && fb_site_map(site)) {
            site->reset_overdue = site->fixed_reset;
            fbi_deadline_restart(site);
        } else if (site->state == FB_SITE_ABSENT && !site->stored) {
            fbi_timers_set(&world->resets, timer, 0);
        } else {
            int64_t began = clock_ns(CLOCK_MONOTONIC);
            fb_site_reset(site);
            fbi_world_report_work(world, FB_WORK_RESET, site, began);
        }
    }
}
