/* heaps.h - a world's heaps: switching to a new one, giving memory back, and destroying one that
 * has drained. Loop thread only. */
#ifndef COMMON_WORLD_HEAPS_H
#define COMMON_WORLD_HEAPS_H

#include <firebreak/world.h>

/* Starts the heap job if there is work for it. The job visits one worker at a time, so that another
 * is always free to load a map. */
void fbi_heaps_tick(struct fb_world *world);

/* The workers must have stopped. */
void fbi_heaps_destroy(struct fb_world *world);

#endif
