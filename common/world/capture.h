/* capture.h - writing down all that has changed since the last checkpoint. Loop thread only. */
#ifndef COMMON_WORLD_CAPTURE_H
#define COMMON_WORLD_CAPTURE_H

#include <firebreak/world.h>

/* Adds every changed square and player to the commit job, which the loop must have.
 *
 * Returns false, and adds none, if memory ran out or the host refused. What was captured then waits
 * in `saving.rows`, and the rest stays marked. The next call adds to it, and of two changes the
 * later wins. */
bool fbi_capture(struct fb_world *world);

#endif
