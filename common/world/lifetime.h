/* lifetime.h - learning from a map's header how long it lasts. Loop thread only. */
#ifndef COMMON_WORLD_LIFETIME_H
#define COMMON_WORLD_LIFETIME_H

#include "common/site/records.h"

/* Gives the site the lifetime, the reset group and the timeout of a map that has been made for it.
 * Call fbi_deadline_note_load() afterwards. Returns false, with nothing changed, if memory ran
 * out. */
bool fbi_site_learn_lifetime(struct fb_site *site, const struct map *map);

/* The same for each map file that has stored squares, from its header alone. A map may have become
 * unique or joined a group since its deadline was stored, and release 0.1 knew of neither. It waits
 * for the disk, and fails only if memory ran out. */
bool fbi_world_learn_lifetimes(struct fb_world *world, struct fb_error *error);

#endif
