/* reset.h - returning maps to their first state. Loop thread only. */
#ifndef COMMON_WORLD_RESET_H
#define COMMON_WORLD_RESET_H

#include <firebreak/world.h>

/* Deals with at most `limit` of the deadlines that have passed. A held map's is put off. */
void fbi_reset_tick(struct fb_world *world, size_t limit);

/* Gives the reset that has begun a number, if it needs one; see fb_site_last_reset(). */
void fbi_site_number_reset(struct fb_site *site);

#endif
