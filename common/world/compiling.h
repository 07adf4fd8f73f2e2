/* compiling.h - having the maps that loads had to parse put in the cache. Loop thread only.
 *
 * The work has a thread of its own, so a slow disk under the cache holds up no load. */
#ifndef COMMON_WORLD_COMPILING_H
#define COMMON_WORLD_COMPILING_H

#include "common/site/records.h"

/* Starts the thread if the world's folder has a cache. Close even after a failure. */
bool fbi_compiling_open(struct fb_world *world, const char *state, struct fb_error *error);
void fbi_compiling_close(struct fb_world *world);

/* Adds map paths, each with its NUL, to those that wait. Frees `paths`. */
void fbi_compiling_add(struct fb_world *world, struct fb_buffer *paths);

/* Takes in the last job, if it is done, and starts one for the maps that wait. */
void fbi_compiling_tick(struct fb_world *world);

/* Waits until no map does. */
void fbi_compiling_settle(struct fb_world *world);

#endif
