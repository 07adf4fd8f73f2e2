/* strays.h - keeping track of creatures that leave their home map. Loop thread only.
 * common/load/stray_tag.h says why. */
#ifndef COMMON_EDIT_STRAYS_H
#define COMMON_EDIT_STRAYS_H

#include <firebreak/world.h>

/* Call this before an object moves to `to`. If that makes it a stray, it is tagged with its home.
 * Returns false if memory ran out, and the object must then stay where it is. */
bool fbi_stray_tag_if_leaving(struct fb_world *world, struct fb_object *object,
                              const struct fb_map *to);

/* Adds the site to the world's list of maps that may have strays, or takes it off. */
void fbi_site_list_strays(struct fb_site *site, bool has_any);

#endif
