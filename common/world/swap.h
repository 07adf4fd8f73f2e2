/* swap.h - which maps leave memory, and when. Loop thread only. */
#ifndef COMMON_WORLD_SWAP_H
#define COMMON_WORLD_SWAP_H

#include <firebreak/world.h>

/* Whether the limits leave no room for a prefetch. */
bool fbi_world_is_full(const struct fb_world *world);

/* Chooses the idle maps that must leave, and frees leaving and resetting ones once saved. It
 * then frees the sites of levels that are gone. */
void fbi_swap_tick(struct fb_world *world);

#endif
