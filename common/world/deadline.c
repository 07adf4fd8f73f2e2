#include "common/world/deadline.h"

#include "common/site/site.h"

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

void fbi_deadline_restart(struct fb_site *site)
{
    set_deadline(site, site->world->now.wall + timeout_of(site));
}

void fbi_deadline_note_visit(struct fb_site *site)
{
    if (site->reset_overdue && site->holds == 0)
        set_deadline(site, site->world->now.wall);
    else if (!site->fixed_reset || !site->reset.due)
        fbi_deadline_restart(site);
}

int64_t fbi_deadline_to_store(const struct fb_site *site)
{
    /* A held map's deadline is extended only when it falls due, and the server may crash just
     * before that. Storing one more timeout makes the reset after a crash late rather than early.
     */
    bool is_put_off = site->holds > 0 && !site->fixed_reset && site->reset.due;
    return site->reset.due + (is_put_off ? timeout_of(site) : 0);
}
