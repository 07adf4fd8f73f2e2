/* stored_sites.h - what a world reads of its maps from the store as it opens. */
#ifndef COMMON_WORLD_STORED_SITES_H
#define COMMON_WORLD_STORED_SITES_H

#include <firebreak/world.h>

/* Reads the store's seed, and makes a site for each map that has squares or details. That spares
 * every other load a query. It waits for the disk. */
bool fbi_world_read_stored_sites(struct fb_world *world, struct fb_error *error);

#endif
