/* strays.h - keeping track of creatures that leave their home map. Loop thread only.
 * common/load/stray_tag.h says why.
 *
 * A site keeps handles to its strays that are in memory, so a reset visits its own and no others.
 * A handle may be stale, be listed twice, or name a creature that has come home. */
#ifndef COMMON_EDIT_STRAYS_H
#define COMMON_EDIT_STRAYS_H

#include <firebreak/world.h>

/* Call this before an object moves to `to`. If that makes it a stray, it is tagged with its home.
 * Returns false if memory ran out, and the object must then stay where it is. */
bool fbi_stray_tag_if_leaving(struct fb_world *world, struct fb_object *object,
                              const struct fb_map *to);

/* Adds a stray to its home's list. Returns false if memory ran out. */
bool fbi_site_list_stray(struct fb_site *home, struct fb_object *stray);

#endif
