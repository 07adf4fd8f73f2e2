/* site_set.h - a few sites, each held once for as long as it is in the set. Loop thread only. */
#ifndef SERVER_PLAYER_SITE_SET_H
#define SERVER_PLAYER_SITE_SET_H

#include <firebreak/site.h>

#include "common/base/array.h"

/* All zeroes is an empty set. */
struct site_set {
    ARRAY(struct fb_site *) sites;
};

/* If memory runs out the site is not held, and `sites.failed` is set until the set is released. */
void site_set_hold(struct site_set *set, struct fb_site *site);
bool site_set_has(const struct site_set *set, const struct fb_site *site);

/* Releases every site, and leaves the set empty. */
void site_set_release(struct site_set *set);

#endif
