/* atlas_cache.h - the body of /atlas.json, kept true to the map files for as long as it is wanted.
 *
 * The files are read on a thread that starts when somebody asks and ends when it is done, so a
 * server whose dashboard is unused never reads them. One thread at a time may call these. */
#ifndef SERVER_WEB_ATLAS_CACHE_H
#define SERVER_WEB_ATLAS_CACHE_H

#include <firebreak/buffer.h>

#include "server/web/map_index.h"

#include <pthread.h>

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
