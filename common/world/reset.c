#include "common/world/reset.h"

#include "common/site/events.h"
#include "common/site/group.h"
#include "common/site/site.h"
#include "common/world/deadline.h"
#include "common/world/epoch.h"
#include "common/world/level.h"
#include "common/world/transition.h"

int64_t fb_site_last_reset(const struct fb_site *site)
{
    return site->last_reset;
}

/* If memory runs out, a restart only makes the players on the map miss the news. */
void fbi_site_number_reset(struct fb_site *site)
{
    enum fb_lifetime lifetime = fb_site_lifetime(site);
    if (lifetime == FB_LIFETIME_GONE && site->last_reset)
        site->last_reset = 0;
    else if (lifetime == FB_LIFETIME_LEVEL ||
             (lifetime == FB_LIFETIME_RESETS && site->references > 0))
        site->last_reset = ++site->world->last_reset;
    else
        return;
    struct checkpoint *rows = &site->world->saving.rows;
    fbi_checkpoint_add(rows, &(struct change){.type = CHANGE_LAST_RESET,
                                              .name = fbi_checkpoint_string(rows, site->path),
                                              .count = site->last_reset});
}

/* A level that is kept returns to its first state as any other map does, but keeps its seed. */
static void reset_one(struct fb_site *site, bool keeps_level)
{
    fbi_site_set_timer(site, 0);
    site->reset_overdue = false;

    /* The map's last changes are saved first, in the same transaction, because some may outlast the
     * reset. */
    if (site->stored || site->unsaved || site->has_details)
        fbi_site_note_unsaved(site, UNSAVED_RESET);
    if (site->level && keeps_level) {
        fbi_deadline_restart(site);
    } else if (site->level) {
        fbi_site_end_level(site);
    } else if (site->has_details) {
        site->resets++;
        fbi_site_note_unsaved(site, UNSAVED_DETAILS);
    }
    fbi_site_number_reset(site);
    fbi_site_become(site, FB_SITE_RESETTING);
    fbi_site_end_epoch(site);
}

/* All the members reset within one tick, so that one checkpoint has them all. Returns how many
 * did. */
static size_t reset_group(struct reset_group *group, bool keeps_levels)
{
    size_t count = 0;

    /* Every deadline is about to go, so there is no point in looking for the next latest. */
    group->latest = NULL;
    for (struct fb_site *member = group->members; member; member = member->next_in_group)
        fbi_timers_set(&member->world->resets, &member->reset, 0);

    /* The group is freed when its last level ends. */
    for (struct fb_site *member = group->members, *next; member; member = next) {
        next = member->next_in_group;
        if (!lifetime_is_endless(member->lifetime)) {
            reset_one(member, keeps_levels);
            count++;
        }
    }
    return count;
}

void fb_site_reset(struct fb_site *site)
{
    if (site->lifetime == FB_LIFETIME_GONE)
        return;
    if (lifetime_is_endless(site->lifetime))
        fbi_site_become(site, FB_SITE_RESETTING);
    else if (site->group && !fb_site_held_in_group(site))
        reset_group(site->group, site->holds > 0);
    else
        reset_one(site, site->group || site->holds > 0);
}

/* Deals with a deadline that has passed, and returns how many maps that reset. */
static size_t meet_deadline(struct fb_site *site)
{
    struct reset_group *group = site->group;
    bool is_held = site->holds > 0 && (fb_site_map(site) || group);
    if (is_held || (group && group->latest == site && group->held > 0)) {
        site->reset_overdue = site->fixed_reset;
        fbi_deadline_restart(site);
        return 0;
    }
    if (group && group->latest != site) {
        site->reset_overdue = site->fixed_reset;
        fbi_site_set_timer(site, 0);
        return 0;
    }

    /* Resetting such a map changes nothing, so it is done only if the host may want the event. */
    if (site->state == FB_SITE_ABSENT && !site->stored && !site->has_details &&
        site->references == 0) {
        fbi_site_set_timer(site, 0);
        return 0;
    }

    size_t count = 1;
    int64_t began = clock_ns(CLOCK_MONOTONIC);
    if (group)
        count = reset_group(group, false);
    else
        reset_one(site, site->holds > 0);
    fbi_world_report_work(site->world, FB_WORK_RESET, site, began);
    return count;
}

void fbi_reset_tick(struct fb_world *world, size_t limit)
{
    /* A map cannot be entered until its reset is committed, so none begins while the store fails.
     */
    if (!world->policy.reset || world->stats.store_failing)
        return;

    int64_t now = fbi_world_steady_time(world);
    struct timer *timer;
    for (size_t done = 0; done < limit && (timer = fbi_timers_due(&world->resets, now));) {
        size_t count = meet_deadline(CONTAINER_OF(timer, struct fb_site, reset));
        done += MAX(count, 1);
    }
}
