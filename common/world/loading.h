/* loading.h - sending a load to the workers, and adopting the map that comes back. Loop thread
 * only. */
#ifndef COMMON_WORLD_LOADING_H
#define COMMON_WORLD_LOADING_H

#include <firebreak/world.h>

#include "common/base/workers.h"

/* The site is absent or failed. It becomes FB_SITE_LOADING, or FB_SITE_FAILED if memory ran out. */
void fbi_site_start_load(struct fb_site *site, enum lane lane);

/* Moves a site's load ahead of the prefetches, unless it has started. */
void fbi_site_hurry_load(struct fb_site *site);

#endif
