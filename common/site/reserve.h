/* reserve.h - address space that is set aside so that saving goes on when memory runs out.
 * Loop thread only.
 *
 * It is never touched, so it costs no resident memory. It is given up a part at a time, because
 * whatever used up the rest may take a part too. */
#ifndef COMMON_SITE_RESERVE_H
#define COMMON_SITE_RESERVE_H

#include <firebreak/world.h>

/* Makes the reserve whole if there is room for that, and returns whether it is whole. */
bool fbi_reserve_fill(struct fb_world *world);

/* Call this when memory has run out. Returns false if no part was left to give up. */
bool fbi_reserve_spend(struct fb_world *world);

/* Call the first when there was no memory for an object. The second is then false for as long as
 * new objects would take what the reserve has given up. */
void fbi_reserve_stop_objects(struct fb_world *world);
bool fbi_reserve_allows_objects(struct fb_world *world);

void fbi_reserve_free(struct fb_world *world);

#endif
