/* atlas.h - where a world's maps lie in relation to each other. */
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
 * What the dashboard needs to know of each map file: its links and its look.
 *
 * The first update reads every map. Later ones look at the files' times and read only those that
 * have changed. One thread at a time. */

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

/* -------------------------------------------------------------------------------------------------
 * Where a world's maps lie in relation to each other. Any thread.
 *
 * A map file names only its four neighbours, so the whole is found by following the links. Maps
 * that are linked together make a sheet. Any other map is placed at the exit on a sheet from which
 * it is reached through the fewest maps. */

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

/* -------------------------------------------------------------------------------------------------
 * The body of /atlas.json, kept true to the map files for as long as it is wanted.
 *
 * The files are read on a thread that starts when somebody asks and ends when it is done, so a
 * server whose dashboard is unused never reads them. One thread at a time may call these. */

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

/* The folder must outlive atlas_cache_free(). */
void atlas_cache_init(struct atlas_cache *cache, const struct fb_folder *folder);

/* Stops the thread and waits for it. */
void atlas_cache_free(struct atlas_cache *cache);

/* Takes in what the thread has finished, and starts it if that is due. It never waits. `now` is in
 * milliseconds on the monotonic clock. */
void atlas_cache_refresh(struct atlas_cache *cache, int64_t now);

#endif
