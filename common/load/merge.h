/* merge.h - merging a map's stored squares with a new version of its source. The thread that
 * owns the map only. */
#ifndef COMMON_LOAD_MERGE_H
#define COMMON_LOAD_MERGE_H

#include "common/base/array.h"
#include "common/load/bases.h"
#include "common/load/load.h"
#include "common/map/map.h"
#include "common/object/object.h"
#include "common/store/commit.h"

/* -------------------------------------------------------------------------------------------------
 * placing.c: loose lists. A loose list is on no square, and is not counted among the map's objects
 * until it is laid down. */

/* Moves the unique objects, however deep they lie, from one list to another. Those that a player or
 * a stray brought to the map at `here` are marked as placed, because its source does not have
 * them. */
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

/* -------------------------------------------------------------------------------------------------
 * placing.c: finding a square for things on a map that is being loaded, and so has no tails yet. */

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

/* Moves the position, which may be off the map, to the nearest open square that a reset keeps
 * whole. Returns false, with the position unchanged, if there is none. */
bool fbi_room_find_lasting(struct room *room, int *x, int *y);

/* The same for any open square. If there is none, it takes the nearest square of any sort. */
void fbi_room_find(struct room *room, int *x, int *y);

/* -------------------------------------------------------------------------------------------------
 * merge.c: which object of one version of a map is which object of another.
 *
 * Objects have no identity in a file, so they are paired by likeness: the most alike first, and
 * those that have stayed in their place before those that have moved. */

/* A base is paired with what play made of it, and with the new source. A base that was set aside
 * is paired with the new source too, more strictly. */
enum pairing { WITH_PLAY, WITH_SOURCE, FROM_ASIDE, PAIRINGS };

enum likeness {
    SAME_CONTENTS, /* The same archetype and keys, and so for all that it holds. */
    SAME_KEYS,
    SAME_IDENTITY,  /* The same archetype, name, title and `slaying`. */
    SAME_NAME,      /* The same archetype and name. From here on, both are unique or neither is. */
    SAME_ARCHETYPE, /* The same archetype and `slaying`, which names a key's lock. */
    SAME_LABEL,     /* The same name and type. */
    SAME_TYPE,      /* Only for containers, and for what is neither an item nor a creature. */
    SAME_USE,    /* A mechanism of one type and `connected`, or one archetype with a `slaying`. */
    SAME_UNIQUE, /* SAME_NAME, but only for unique objects. */
    SAME_LINES,  /* The same keys, which is all that is known of a base whose archetype is gone. */
    LIKENESSES
};

/* One object, and what is known of it. */
struct node {
    struct fb_object *object;
    struct node *holder; /* Or NULL. */
    int x, y;
    uint64_t hashes[LIKENESSES]; /* Alike objects have the same one. 0 is like nothing. */
    struct node *pair[PAIRINGS];

    /* The caller sets these two before it pairs bases. */
    bool may_move;   /* It may be paired with an object in another place. */
    bool is_touched; /* Of several that are alike, those that play has touched are paired first. */

    /* The rest is the merge's own. */
    struct played_square *square;
    int64_t count; /* Its `nrof` before the merge, and at least 1. */
    bool lasts, is_removed;
};

typedef ARRAY(struct node *) node_list;

/* The hash that two lists share if they have the same objects in the same order. The order of an
 * object's keys does not count, and nor does what players put down. */
uint64_t fbi_list_hash(const struct fb_object *top);

/* -------------------------------------------------------------------------------------------------
 * merge.c: bringing what play did to a map over to a new version of its source.
 *
 * It is a three-way merge. The base of each stored square is compared with what play made of it and
 * with the new source, and both sets of changes apply, object by object and key by key. Where both
 * changed one key, play's value stands.
 *
 * What lasted, and has no place that lasts in the new source, is set aside: things that players
 * left, and also the record that an object was taken or changed. Each later merge tries it again.
 * docs/edits.md has the rules as users meet them. */

enum square_state {
    SQUARE_PLAYED,
    SQUARE_BASELESS, /* It is played, but the store lacks its base. */
    SQUARE_UNPLAYED, /* The store has only its base. */
    SQUARE_ASIDE, /* Its base is one object or none, and it may share its position with others. */
};

/* What the store has for one square. The lists are loose. */
struct played_square {
    enum square_state state;
    int x, y;
    enum lasting lasting;
    bool is_stale, was_covered, has_moved; /* See struct stored_square. */
    struct fb_object *base, *play;
    struct fb_object *changed; /* Of one that is aside: what play made of its base, or NULL. */

    /* The rest is the merge's own. */
    bool is_edited, was_walled, needs_floor;
    bool has_moved_record; /* A record aside with `has_moved` has the same position. */
};

typedef ARRAY(struct played_square) played_squares;

/* Changes `load->map` and marks the squares that must be stored. It adds to `load->changes` what is
 * set aside. The map is as its source gave it, unless the load has merged other squares into it
 * already. No square is stale. The caller frees the lists that are left in `squares`. Returns false
 * if memory ran out, and the map is then fit only to be freed. */
bool fbi_merge(struct load *load, played_squares *squares);

/* For a map that is gone: shows the load's watcher what players left, and adds to `load->changes`
 * all that it does not take, as it was. Returns false if memory ran out. */
bool fbi_merge_with_nothing(struct load *load, played_squares *squares);

/* -------------------------------------------------------------------------------------------------
 * placing.c: the last step of a merge: finding a place for what play added, or setting it aside. */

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

/* For a square that has no base and is now off the map. It places what players put down. The rest
 * stays in the store as it is, in case a later version of the map has that square again. */
void fbi_place_from_outside(struct merging *merging, struct played_square *square);

#endif
