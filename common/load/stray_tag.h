/* stray_tag.h - the attribute `strayed_from EPOCH PATH`, which a creature gets when it leaves its
 * map.
 *
 * When that home map resets, the creature is back at home, and the stray
 * must not go on as a second copy. The stray may be on a map that is not in memory, so it cannot
 * simply be removed then. Instead each stretch of a map's history between resets has a number, its
 * epoch. A stray has expired once its home has left the epoch in its tag. It is removed at once if
 * it is in memory, and else when the map that it stands on is next loaded. */
#ifndef COMMON_LOAD_STRAY_TAG_H
#define COMMON_LOAD_STRAY_TAG_H

#include <firebreak/map.h>

/* Room for a 64-bit number, a space and a map path. */
enum { STRAY_TAG_SIZE = FB_MAX_PATH + 24 };

void fbi_stray_tag_format(char tag[STRAY_TAG_SIZE], const char *home, int64_t epoch);

/* If the object has strayed to the map at `here` from another, returns that map's path, borrowed
 * from the object, and sets `*epoch`. Otherwise returns NULL. */
const char *fbi_stray_home(const struct fb_object *object, const char *here, int64_t *epoch);

#endif
