/* atlas.h - where a world's maps lie in relation to each other, for the dashboard's grid.
 *
 * The index records what each map file links to, and an atlas is laid out from the index. The cache
 * owns the index, and keeps the atlas as JSON. If some maps cannot be read, the JSON says why. */
#ifndef SERVER_WEB_ATLAS_H
#define SERVER_WEB_ATLAS_H

#include <firebreak/buffer.h>
#include <firebreak/folder.h>
#include <firebreak/map.h>

#include "common/base/array.h"
#include "common/base/containers.h"

#include <pthread.h>
#include <stdatomic.h>

/* -------------------------------------------------------------------------------------------------
 * The index: what the dashboard needs to know of each map file, which is its links and its look. */

/* A tile of the bundled world has this many squares a side, and so is sketched whole. */
enum { SKETCH_SIDE = 30, SKETCH_SIZE = SKETCH_SIDE * SKETCH_SIDE };

struct indexed_exit {
    const struct indexed_map *target;
    int x, y;
};

/* The file's inode, size and time of change. All zeroes if there is no such file. */
struct file_stamp {
    int64_t inode, size, changed_ns;
};

/* A map that the folder listed or that another map names. It lasts as long as the index. */
struct indexed_map {
    size_t number; /* They are numbered from 0 in the index's order. */
    bool has_file;
    char *failure; /* Why its file does not load, or NULL. */

    /* From the last time that the map loaded, so that a tile keeps its place while its file is
     * broken. */
    int width, height;
    const struct indexed_map *tiles[FB_EDGES];
    ARRAY(struct indexed_exit) exits;
    uint8_t *sketch; /* Row by row, in xterm's palette of 256. NULL unless it is a tile. */

    /* Apart from `path`, the rest is private to atlas.c. */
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
    uint64_t changes; /* Goes up whenever a map's entry changes. */
    bool is_listed;
};

/* -------------------------------------------------------------------------------------------------
 * The atlas.
 *
 * A map file names only its four neighbours, so the whole is found by following the links. Maps
 * that are linked together make a sheet.
 *
 * A map's entrance is the last exit from a tile on the shortest way to it from the largest sheet
 * that has a way. A dungeon may be a sheet too, so an entrance may be on a tile that has one in its
 * turn. Following them never goes in a circle. */

struct atlas_place {
    const struct indexed_map *map;

    struct atlas_entrance {
        const struct indexed_map *tile; /* NULL if the map has no entrance. */
        int x, y;
    } entrance;

    /* Only for a map on a sheet. */
    size_t sheet;    /* The index of the first tile of its sheet. */
    int column, row; /* From the first tile of its sheet, so perhaps negative. */
};

/* All zeroes is an empty atlas. */
struct atlas {
    struct atlas_place *places; /* One for each map that has a file: the tiles, then the rest. */
    size_t count, tile_count;
};

/* -------------------------------------------------------------------------------------------------
 * The cache: the body of /atlas.json, kept up to date with the map files while it is asked for.
 *
 * The files are read on a thread that starts when somebody asks and ends when it is done, so a
 * server whose dashboard is unused never reads them. Only one thread at a time may call these. */

/* Start from all zeroes, with `index.folder` set to a folder that outlives the cache. */
struct atlas_cache {
    struct fb_buffer json;
    uint64_t revision; /* Grows whenever `json` is replaced. While it is 0, there is none. */

    /* The rest is private. */
    pthread_t thread;
    bool is_running;
    int64_t due;
    atomic_bool must_stop, is_done;

    /* These are the thread's while it runs. */
    struct map_index index;
    uint64_t changes_written;
    bool is_written;
    struct fb_buffer next;
};

/* Stops the thread and waits for it. */
void atlas_cache_free(struct atlas_cache *cache);

/* Takes in what the cache's thread has finished, and starts the thread again if that is due. It
 * never waits. `now` is in milliseconds on the monotonic clock. */
void atlas_cache_refresh(struct atlas_cache *cache, int64_t now);

#endif
