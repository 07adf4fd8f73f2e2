/* lists.h - moving objects between a map that is being loaded and loose lists.
 * A loose list is on no square, and is not counted among the map's objects until it is laid down.
 */
#ifndef COMMON_LOAD_LISTS_H
#define COMMON_LOAD_LISTS_H

#include "common/map/map.h"
#include "common/store/checkpoint.h"

/* Moves the unique objects, however deep they lie, from one list to another. Those that a player or
 * a stray brought to the map at `here` are marked as placed, because its source does not have them.
 */
void fbi_list_take_uniques(struct fb_object **from, const char *here, bool were_brought,
                           struct fb_object **into);

/* The same for the objects that players put down. */
void fbi_list_take_placed(struct fb_object **from, struct fb_object **into);

/* Whether a reset keeps the whole of a square of the map that has these objects. If it `did_last`,
 * an object of unknown archetype may be its unique floor, and so counts as one. */
bool fbi_list_lasts_whole(const struct map *map, const struct fb_object *list, bool did_last);

/* Marks a restored square so that its next row lasts as `lasting` says, where it still should. */
void fbi_map_note_lasting(struct map *map, int x, int y, enum lasting lasting);

/* Puts a loose list on top of a square, in the same order. */
void fbi_list_lay_down(struct map *map, struct fb_object *list, int x, int y);

/* Adds the kinds of a list that has just been read, which nothing else uses, to the map's bytes. */
void fbi_list_count_kinds(struct map *map, const struct fb_object *list);

/* Frees a loose list, and subtracts the kinds that go with it from the map's bytes. */
void fbi_list_free(struct map *map, struct fb_object *list);

/* The same for a list that has been taken off the map, which also leaves the count of objects. */
void fbi_list_discard(struct map *map, struct fb_object *list);

#endif
