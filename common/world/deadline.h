/* deadline.h - when each map is next due to reset. Loop thread only. */
#ifndef COMMON_WORLD_DEADLINE_H
#define COMMON_WORLD_DEADLINE_H

#include <firebreak/world.h>

/* Sets the deadline to a whole timeout from now. */
void fbi_deadline_restart(struct fb_site *site);

/* Call this at a load, a first hold and a last release. It restarts the deadline, unless the map
 * has a fixed one that is already set. */
void fbi_deadline_note_visit(struct fb_site *site);

/* The deadline that a restart after a crash should find, in wall time, or 0 for none. */
int64_t fbi_deadline_to_store(const struct fb_site *site);

#endif
