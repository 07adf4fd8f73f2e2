/* tiling.h - following tile links one at a time. Loop thread only. */
#ifndef COMMON_SITE_TILING_H
#define COMMON_SITE_TILING_H

#include <firebreak/site.h>

/* One step of fb_place_resolve(), for a place that lies beyond the edge of a usable map. After
 * FB_REACHED it may lie beyond the edge of the next. */
enum fb_reach fbi_place_hop(struct fb_place *place);

#endif
