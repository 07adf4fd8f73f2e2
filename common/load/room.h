/* room.h - finding a square for things on a map that is being loaded, and so has no tails yet. */
#ifndef COMMON_LOAD_ROOM_H
#define COMMON_LOAD_ROOM_H

#include "common/map/map.h"

/* What is known of one map's open squares. */
struct room {
    const struct map *map;
    uint64_t *covered; /* A bit for each square that will have a tail which is a wall. */
    bool lacks_any, lacks_lasting; /* A search has found none, so later ones need not look. */
};

/* Returns false if memory ran out. Close it either way. */
bool fbi_room_open(struct room *room, const struct map *map);
void fbi_room_close(struct room *room);

bool fbi_room_is_covered(const struct room *room, int x, int y);

/* Whether no player could ever walk onto the square. Doors, gates and creatures give way. */
bool fbi_list_is_walled(const struct fb_object *list);
bool fbi_room_is_walled(const struct room *room, int x, int y);

/* Moves the position, which may be off the map, to the nearest open square that a reset keeps
 * whole. Returns false, with the position unchanged, if there is none. */
bool fbi_room_find_lasting(struct room *room, int *x, int *y);

/* The same for any open square. If there is none, it takes the nearest square of any sort. */
void fbi_room_find(struct room *room, int *x, int *y);

#endif
