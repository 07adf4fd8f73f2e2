/* epoch.h - ending a map's epoch, and removing the strays that expire with it. Loop thread only.
 * common/load/stray_tag.h explains both words. */
#ifndef COMMON_WORLD_EPOCH_H
#define COMMON_WORLD_EPOCH_H

#include <firebreak/world.h>

/* Call this when the map resets or its source has changed. */
void fbi_site_end_epoch(struct fb_site *site);

/* Removes the expired strays that stand on this site's map, which has just arrived, and lists the
 * others with their homes. One that there is no memory to list stays until the map's next load. */
void fbi_site_remove_expired_strays(struct fb_site *site);

#endif
