/* room.h - finding a square for things on a map that is being loaded, and so has no tails yet. */
#ifndef COMMON_LOAD_ROOM_H
#define COMMON_LOAD_ROOM_H

#include "common/map/map.h"

/* Whether a multi-part object will have a tail on the square that is a wall. */
bool fbi_is_covered(const struct map *map, int x, int y);

/* Whether no player could ever walk onto the square. Doors, gates and creatures give way. */
bool fbi_list_is_walled(const struct fb_object *list);
bool fbi_is_walled(const struct map *map, int x, int y);

/* Remembers the searches of one map that found nothing. Start from all zeroes. */
struct room_search {
    bool lacks_room, lacks_lasting_room;
};

/* Moves the position, which may be off the map, to the nearest open square that a reset keeps
 * whole. Returns false, with the position unchanged, if there is none. */
bool fbi_find_lasting_room(struct room_search *search, const struct map *map, int *x, int *y);

/* The same for any open square. If there is none, it takes the nearest square of any sort. */
void fbi_find_room(struct room_search *search, const struct map *map, int *x, int *y);

#endif
