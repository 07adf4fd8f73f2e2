/* reconcile.h - the stored squares of a map whose source has changed, as when its file is
 * rewritten.
 *
 * The new map wins, with two exceptions: what players put down goes on the nearest open square, and
 * a unique item that they took stays taken.
 *
 * Nothing comes back on a map that never resets, so there more is kept. A stored square stays whole
 * if the new map has the same fixtures on it: whatever players cannot take, kill or open. On the
 * other stored squares, all but the fixtures are treated as unique items are, and a mechanism that
 * is still there keeps its state. */
#ifndef COMMON_LOAD_RECONCILE_H
#define COMMON_LOAD_RECONCILE_H

#include "common/base/array.h"
#include "common/map/map.h"
#include "common/store/read.h"

typedef ARRAY(struct unique_item) unique_items;

/* What is gathered while the map's stored squares are read. Start from all zeroes. */
struct reconciling {
    unique_items untaken;    /* Those in the stored squares, which no player had taken. */
    unique_items moved;      /* The unique fixtures that have been put on the stored squares. */
    size_t left_out;         /* How many of the new map's unique items were removed as taken. */
    bool lacks_unique_floor; /* A search found none, so later squares need not search. */
};

/* Takes ownership of `list`, the objects of one stored square. */
void fbi_reconcile_square(struct reconciling *reconciling, struct map *map, struct fb_object *list,
                          const struct stored_square *square);

/* Takes ownership of `list`, things that players put down on `square`, and lays them on the nearest
 * open square. */
void fbi_reconcile_put_back(struct reconciling *reconciling, struct map *map,
                            struct fb_object *list, const struct stored_square *square);

/* Call this after the last square, even after a failure. Returns false if memory ran out. */
bool fbi_reconcile_finish(struct reconciling *reconciling, struct map *map);

#endif
