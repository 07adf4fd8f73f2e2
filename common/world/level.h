/* level.h - beginning and ending levels. Loop thread only. */
#ifndef COMMON_WORLD_LEVEL_H
#define COMMON_WORLD_LEVEL_H

#include <firebreak/world.h>

/* Makes a site that has never been loaded a level. Returns false if memory ran out. */
bool fbi_site_make_level(struct fb_site *site, const char *key, const char *parameters);

/* The level is gone from now on. Its site stays until the store has forgotten it too. */
void fbi_site_end_level(struct fb_site *site);

/* Raises the number of the last level above that of any file which a level could hide. It reads the
 * disk. */
void fbi_levels_avoid_files(struct fb_world *world);

#endif
