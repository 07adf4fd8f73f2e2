/* layout.h - the shape of a level and the way through it, before any style is applied. Any thread.
 */
#ifndef COMMON_DUNGEON_LAYOUT_H
#define COMMON_DUNGEON_LAYOUT_H

#include "common/dungeon/grid.h"
#include "common/dungeon/parameters.h"

struct layout {
    struct grid grid;

    /* Two open squares, far apart. Every square that is not a wall can be reached from the first
     * without crossing the second, which matters because some exits act when stepped on. */
    struct point way_back, way_on;
    bool *is_on_route; /* By grid_index(): the squares of a shortest walk between the two. */
};

/* Returns false if memory ran out. Either way the caller frees the layout. */
bool fbi_layout_make(struct layout *layout, const struct parameters *parameters, uint64_t seed);
void fbi_layout_free(struct layout *layout);

#endif
