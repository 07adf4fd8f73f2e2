/* site.h - keeping a site's record and the world's totals in step. Loop thread only. */
#ifndef COMMON_SITE_SITE_H
#define COMMON_SITE_SITE_H

#include "common/site/records.h"

/* Whether a site in this state has a map that the host may use. */
static inline bool state_is_usable(enum fb_site_state state)
{
    return state == FB_SITE_RESIDENT || state == FB_SITE_LEAVING;
}

/* Frees a site that has no map, no job and nothing unsaved. */
void fbi_site_destroy(struct fb_site *site);

/* Only the bookkeeping of a change of state. Call fbi_site_become(), which does the rest too. */
void fbi_site_record_state(struct fb_site *site, enum fb_site_state state);

/* Puts the site at the back of the queue that it now belongs in, unless it is already in it. */
void fbi_site_requeue(struct fb_site *site);

/* Updates the world's totals after the number of objects on the site's map has changed. */
void fbi_site_recount(struct fb_site *site);

/* Has the next checkpoint save `what`, which is a set of enum unsaved. */
void fbi_site_note_unsaved(struct fb_site *site, unsigned what);

/* Whether every change to the site has been committed. */
bool fbi_site_is_saved(const struct fb_site *site);

/* The clock of reset deadlines; see common/world/deadline.h. */
int64_t fbi_world_steady_time(const struct fb_world *world);

#endif
