/* restore.h - what restore.c shares with edited.c. A list here is unlinked, and is not counted
 * among the map's objects until it is laid down. */
#ifndef COMMON_WORLD_RESTORE_H
#define COMMON_WORLD_RESTORE_H

#include "common/world/load.h"

/* Moves the unique objects, however deep they lie, from one list to another. Those that came to the
 * map `here` with a player or a stray are marked as placed, because no file of it has them. */
void fbi_restore_take_uniques(struct fb_object **from, const char *here, bool were_brought,
                              struct fb_object **into);

void fbi_restore_lay_down(struct map *map, struct fb_object *list, int x, int y);

/* Frees a list that has been taken off the map, and so is still counted. */
void fbi_restore_discard(struct map *map, struct fb_object *list);

/* What is gathered while the squares of an edited map are read. Start from all zeroes. */
struct edit {
    struct fb_buffer untaken; /* The unique items that no player had taken. */
    size_t left_out;          /* Those of the new file that count as taken. */
    bool lacks_unique_floor;  /* So that the map is searched for one in vain only once. */
};

/* Takes the objects of one stored square. */
void fbi_edit_restore(struct edit *edit, struct map *map, struct fb_object *list,
                      const struct stored_square *square);

/* After the last square, and even after a failure. Returns false if memory ran out. */
bool fbi_edit_finish(struct edit *edit, struct map *map);

#endif
