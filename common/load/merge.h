/* merge.h - bringing what play did to a map over to a new version of its source.
 *
 * It is a three-way merge. The base of each stored square is compared with what play made of it and
 * with the new source, and both sets of changes apply, object by object and key by key. Where both
 * changed one key, play's value stands.
 *
 * What lasted, and has no place that lasts in the new source, is set aside: things that players
 * left, and also the record that an object was taken or changed. Each later merge tries it again.
 * docs/updating.md has the rules as users meet them. */
#ifndef COMMON_LOAD_MERGE_H
#define COMMON_LOAD_MERGE_H

#include "common/load/load.h"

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

#endif
