/* placing.h - the last step of a merge: finding a place for what play added, or setting it aside.
 */
#ifndef COMMON_LOAD_PLACING_H
#define COMMON_LOAD_PLACING_H

#include "common/load/bases.h"
#include "common/load/match.h"
#include "common/load/merge.h"
#include "common/load/room.h"

/* One merge. A step that runs out of memory sets `failed`, and the merge goes on to its end. */
struct merging {
    struct load *load;
    struct map *map;
    struct room room;

    /* The nodes of the edited squares. Those of the source include any that may have moved. */
    node_list bases, play, source, aside;
    archetype_set followed;
    archetype_set remembered; /* Of the bases that are set aside. */

    struct fb_object *spent; /* Freed at the end, so that no node is left without its object. */
    size_t counts[FB_FATE_RETURNS + 1];
    bool failed;
};

static inline void will_change(struct merging *merging, int x, int y)
{
    merging->failed |= !map_will_change(merging->map, x, y);
}

/* What play made of a base's object, or NULL if play removed it. */
static inline struct fb_object *played(const struct node *base)
{
    if (base->square->state == SQUARE_ASIDE)
        return base->square->changed;
    return base->pair[WITH_PLAY] ? base->pair[WITH_PLAY]->object : NULL;
}

/* What the new source has for it, or NULL. */
static inline struct node *published(const struct node *base)
{
    return base->pair[base->square->state == SQUARE_ASIDE ? FROM_ASIDE : WITH_SOURCE];
}

static inline bool has_new_keys(const struct node *base, const struct fb_object *play)
{
    return !fb_object_is_like(base->object, play) || object_pieces(play) != base->count;
}

static inline bool has_floor(const struct fb_object *list)
{
    while (list && !fb_object_is(list, FB_TRAIT_FLOOR | FB_TRAIT_PLACEHOLDER))
        list = list->below;
    return list != NULL;
}

/* Places what is left in play's version of a base's object. If the new source cannot keep what play
 * did to that object through a reset, it sets the record of it aside. */
void fbi_place_contents(struct merging *merging, const struct node *base);

/* Places what is left in the square's `play`. */
void fbi_place_additions(struct merging *merging, struct played_square *square);

/* For a square that has no base and is off the map. It places what players put down, and stores the
 * rest as it is, because only the square's return can show what that means. */
void fbi_place_from_outside(struct merging *merging, struct played_square *square);

#endif
