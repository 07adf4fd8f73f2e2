#include "common/world/deadline.h"

#include "common/site/group.h"
#include "common/site/site.h"

#include <stdlib.h>

/* The clocks are read one after the other, so a smaller difference may be no change at all. */
enum { LEAST_SHIFT_MS = 500 };

void fbi_deadlines_start(struct fb_world *world)
{
    world->steady.origin = world->now.wall - world->now.monotonic;
}

void fbi_deadlines_follow_clock(struct fb_world *world, size_t limit)
{
    int64_t shift = world->now.wall - fbi_world_steady_time(world);
    if (llabs(shift - world->steady.shift) >= LEAST_SHIFT_MS) {
        world->steady.shift = shift;
        world->steady.next_to_store = world->sites;
    }
    for (struct fb_site *site; limit > 0 && (site = world->steady.next_to_store); limit--) {
        if ((site->stored || site->has_details) && site->reset.due)
            fbi_site_note_unsaved(site, UNSAVED_DEADLINE);
        world->steady.next_to_store = site->hh.next;
    }
}

static void set_deadline(struct fb_site *site, int64_t due)
{
    /* It is writing the details that gives an untouched map a row for its deadline. */
    if (site->has_details && !site->reset.due)
        fbi_site_note_unsaved(site, UNSAVED_DETAILS);
    fbi_site_set_timer(site, due);
    if (site->stored || site->has_details)
        fbi_site_note_unsaved(site, UNSAVED_DEADLINE);
}

static int64_t timeout_of(const struct fb_site *site)
{
    return MAX(site->reset_timeout, 1) * INT64_C(1000);
}

void fbi_deadline_restart(struct fb_site *site)
{
    set_deadline(site, fbi_world_steady_time(site->world) + timeout_of(site));
}

void fbi_deadline_note_visit(struct fb_site *site)
{
    if (lifetime_is_endless(site->lifetime))
        return;
    if (site->reset_overdue && site->holds == 0)
        set_deadline(site, fbi_world_steady_time(site->world));
    else if (!site->fixed_reset || !site->reset.due)
        fbi_deadline_restart(site);
}

void fbi_deadline_ensure(struct fb_site *site)
{
    if (site->group ? !site->group->latest : !site->reset.due)
        fbi_deadline_restart(site);
}

void fbi_deadline_note_load(struct fb_site *site)
{
    if (lifetime_is_endless(site->lifetime) && site->reset.due) {
        set_deadline(site, 0);
        struct fb_site *other = fbi_site_other_member(site);
        if (other)
            fbi_deadline_ensure(other);
    }

    /* A level has had the longest timeout until its header could be read. */
    if (site->level && site->reset.due > fbi_world_steady_time(site->world) + timeout_of(site))
        fbi_deadline_restart(site);

    /* A prefetch is no visit, so it does not put off a reset that is already set. */
    if (site->holds > 0)
        fbi_deadline_note_visit(site);
    else if (!lifetime_is_endless(site->lifetime))
        fbi_deadline_ensure(site);
}

int64_t fbi_deadline_to_store(const struct fb_site *site)
{
    if (!site->reset.due)
        return 0;

    /* A held map's deadline is extended only when it falls due, and the server may crash just
     * before that. Storing one more timeout makes the reset after a crash late rather than early.
     */
    bool is_put_off = site->holds > 0 && !site->fixed_reset;
    return site->reset.due + site->world->steady.shift + (is_put_off ? timeout_of(site) : 0);
}
