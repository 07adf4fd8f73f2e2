/* deadline.h - when each map is next due to reset. Loop thread only.
 *
 * Deadlines are in steady time, which starts as the wall time at which the world opened and then
 * runs with the monotonic clock. So setting the wall clock moves none of them. The store needs wall
 * time, and gets steady time plus `steady.shift`, which is how far the wall clock has been set. */
#ifndef COMMON_WORLD_DEADLINE_H
#define COMMON_WORLD_DEADLINE_H

#include <firebreak/world.h>

/* Starts steady time, from `world->now`. */
void fbi_deadlines_start(struct fb_world *world);

/* If the wall clock has been set, every stored deadline is wrong for the next start. This marks
 * them to be stored again, looking at no more than `limit` sites in one call. */
void fbi_deadlines_follow_clock(struct fb_world *world, size_t limit);

/* Sets the deadline to a whole timeout from now. */
void fbi_deadline_restart(struct fb_site *site);

/* The same, unless it or its group has a deadline. A group that loses the member it was waiting for
 * would otherwise never reset. */
void fbi_deadline_ensure(struct fb_site *site);

/* Call this at a first hold and a last release. It restarts the deadline, unless the map has a
 * fixed one that is already set, or never resets. */
void fbi_deadline_note_visit(struct fb_site *site);

/* Call this at a load, once the site has taken over what the map's header says. */
void fbi_deadline_note_load(struct fb_site *site);

/* The deadline that a restart after a crash should find, in wall time, or 0 for none. */
int64_t fbi_deadline_to_store(const struct fb_site *site);

#endif
