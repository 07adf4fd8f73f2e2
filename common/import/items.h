/* items.h - working out which items players brought to a square, and which they took from it.
 *
 * Crossfire does not record that, so its saved objects are compared with the published ones. An
 * *item* is an object that could be picked up. */
#ifndef COMMON_IMPORT_ITEMS_H
#define COMMON_IMPORT_ITEMS_H

#include "common/map/map.h"

/* Flags as FB_OBJECT_PLACED the items of the list `saved`, in containers too, that are not among
 * `*published`. Those that are leave that list, which ends up with what players took. A stack of
 * which they took a part is left with the size of that part. Returns false if memory ran out. */
bool fbi_items_compare(const struct origin *origin, struct fb_object *saved,
                       struct fb_object **published);

/* Removes the items of the list `taken` from a square. What players put there stays. Returns false
 * if memory ran out. */
bool fbi_items_remove(struct map *map, int x, int y, struct fb_object *taken);

#endif
