/* When maps return to their published state. */
#include "common/world/world.h"

static void set_deadline(struct fb_site *site, int64_t due)
{
    fbi_timers_set(&site->world->resets, &site->reset, due);
    if (site->stored)
        fbi_site_note_unsaved(site, UNSAVED_DEADLINE);
}

static int64_t timeout_of(const struct fb_site *site)
{
    return MAX(site->reset_timeout, 1) * INT64_C(1000);
}

static void restart_clock(struct fb_site *site)
{
    set_deadline(site, site->world->now.wall + timeout_of(site));
}

void fbi_reset_note_visit(struct fb_site *site)
{
    if (site->reset_overdue && site->holds == 0)
        set_deadline(site, site->world->now.wall);
    else if (!site->fixed_reset || !site->reset.due)
        restart_clock(site);
}

int64_t fbi_reset_deadline_to_store(const struct fb_site *site)
{
    /* A held map's deadline is put off only when it comes, and a crash may come just before that.
     * One more timeout makes sure that it is then late, and never early. */
    bool is_put_off = site->holds > 0 && !site->fixed_reset && site->reset.due;
    return site->reset.due + (is_put_off ? timeout_of(site) : 0);
}

void fb_site_reset(struct fb_site *site)
{
    fbi_timers_set(&site->world->resets, &site->reset, 0);
    site->reset_overdue = false;

    /* Its last changes are saved first, in the same transaction: some of them may be lasting. */
    if (site->stored || site->unsaved)
        fbi_site_note_unsaved(site, UNSAVED_RESET);
    fbi_site_become(site, FB_SITE_RESETTING);
    fbi_site_end_life(site);
}

void fbi_reset_tick(struct fb_world *world, size_t limit)
{
    /* A map cannot be entered until its reset is committed, so none begins while the store fails.
     */
    if (!world->policy.reset || world->stats.store_failing)
        return;

    struct timer *timer;
    for (; limit > 0 && (timer = fbi_timers_due(&world->resets, world->now.wall)); limit--) {
        struct fb_site *site = CONTAINER_OF(timer, struct fb_site, reset);
        if (site->holds > 0 && fb_site_map(site)) {
            site->reset_overdue = site->fixed_reset;
            restart_clock(site);
        } else if (site->state == FB_SITE_ABSENT && !site->stored) {
            fbi_timers_set(&world->resets, timer, 0);
        } else {
            int64_t began = clock_ns(CLOCK_MONOTONIC);
            fb_site_reset(site);
            fbi_world_spent(world, FB_WORK_RESET, site, began);
        }
    }
}
