/* atlas.h - where a world's maps lie in relation to each other. Any thread.
 *
 * A map file names only its four neighbours, so the whole is found by following the links. Maps
 * that are linked together make a sheet. Any other map is placed at the exit on a sheet from which
 * it is reached through the fewest maps. */
#ifndef SERVER_WEB_ATLAS_H
#define SERVER_WEB_ATLAS_H

#include "server/web/map_index.h"

struct atlas_place {
    const struct indexed_map *map;
    const struct indexed_map
        *tile; /* The map itself if it is on a sheet; NULL if none leads here. */

    /* Of a tile. */
    size_t sheet;    /* The index of the first tile of its sheet. */
    int column, row; /* From the first tile of its sheet, so perhaps negative. */

    int x, y; /* Of any other map: the square of that exit, on `tile`. */
};

/* All zeroes is an empty atlas. */
struct atlas {
    struct atlas_place *places; /* One for each map that has a file: the tiles, then the rest. */
    size_t count, tile_count;
};

/* The atlas points into the index. Returns false if memory ran out; free the atlas either way. */
bool atlas_build(struct atlas *atlas, const struct map_index *index);

void atlas_free(struct atlas *atlas);

#endif
