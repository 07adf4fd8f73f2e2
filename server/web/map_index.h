/* map_index.h - what the dashboard needs to know of each map file: its links and its look.
 *
 * The first update reads every map. Later ones look at the files' times and read only those that
 * have changed. One thread at a time. */
#ifndef SERVER_WEB_MAP_INDEX_H
#define SERVER_WEB_MAP_INDEX_H

#include <firebreak/folder.h>
#include <firebreak/map.h>

#include "common/base/array.h"
#include "common/base/containers.h"

#include <stdatomic.h>

/* A tile of the bundled world has this many squares a side, and so is sketched whole. */
enum { SKETCH_SIDE = 30, SKETCH_SIZE = SKETCH_SIDE * SKETCH_SIDE };

struct indexed_exit {
    const struct indexed_map *target;
    int x, y;
};

/* All zeroes if there is no such file. */
struct file_stamp {
    int64_t inode, size, changed_ns;
};

/* A map that the folder listed or that another map names. It lasts as long as the index. */
struct indexed_map {
    size_t number; /* They are numbered from 0 in the index's order. */
    bool has_file;
    char *failure; /* Why its file does not load, or NULL. */

    /* As of the last time that it loaded, so that a tile keeps its place while it is broken. */
    int width, height;
    const struct indexed_map *tiles[FB_EDGES];
    ARRAY(struct indexed_exit) exits;
    uint8_t *sketch; /* Row by row, in xterm's palette of 256. NULL unless it is a tile. */

    /* The rest is private, but for the path. */
    struct file_stamp stamp;
    bool must_read, is_linked;
    UT_hash_handle hh;
    char path[];
};

/* Start from all zeroes but for the folder, which must outlive it. */
struct map_index {
    const struct fb_folder *folder;
    struct indexed_map *maps;
    size_t count;
    uint64_t changes; /* Grows whenever what is known of a map does. */
    bool is_listed;
};

/* Loads maps on a heap of its own. It fails soon after another thread sets `*stop`. After a failure
 * the index is sound, and the next update goes on with the work. */
bool map_index_update(struct map_index *index, const atomic_bool *stop, struct fb_error *error);

void map_index_free(struct map_index *index);

/* Steps through the maps, starting from NULL. */
const struct indexed_map *map_index_next(const struct map_index *index,
                                         const struct indexed_map *map);

#endif
