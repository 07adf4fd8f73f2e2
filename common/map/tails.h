/* tails.h - the further parts of multi-part objects. Files and the store hold only the heads. */
#ifndef COMMON_MAP_TAILS_H
#define COMMON_MAP_TAILS_H

#include "common/map/map.h"

/* Makes one tail of `head` on `map`, just above the topmost floor, and counts it. */
bool fbi_map_add_tail(struct map *map, const struct origin *origin, struct fb_object *head,
                      const struct fb_archetype *part, int x, int y);

struct fb_object *fbi_map_find_tail(const struct map *map, const struct fb_object *head,
                                    const struct fb_archetype *part, int x, int y);

/* Makes those tails of one head, or of every head, that fall within the map, and sets `overhangs`
 * if any does not. Both return false if memory ran out. */
bool fbi_map_build_tails_of(struct map *map, const struct origin *origin, struct fb_object *head);
bool fbi_map_build_tails(struct map *map);

#endif
