/* load.h - making one map, from its source and the store.
 *
 * Any thread. The thread that runs a load has the map to itself, and its caller frees the map. */
#ifndef COMMON_LOAD_LOAD_H
#define COMMON_LOAD_LOAD_H

#include <firebreak/map.h>
#include <firebreak/update.h>
#include <firebreak/world.h>

#include "common/base/workers.h"
#include "common/format/format.h"
#include "common/object/treasures.h"
#include "common/source/source.h"
#include "common/store/commit.h"
#include "common/store/store.h"

/* `take` is told of each thing that a merge displaces. If it returns true, the thing is gone from
 * the map and from the store. */
struct merge_watcher {
    bool (*take)(void *context, const struct fb_displaced *displaced);
    void *context;
};

struct load {
    /* The caller sets these. */
    const struct fb_folder *folder;
    const struct treasures *treasures; /* NULL if nothing is to be rolled. */
    const char *path;
    const char *parameters; /* A level's, or NULL. */
    uint64_t store_seed;
    int64_t resets;      /* How many the map has had. */
    struct store *store; /* NULL if it has nothing for the map. */
    bool may_have_overlay;
    int64_t reset_before; /* See struct fb_loader_options. */
    bool is_overdue;      /* Its reset fell due before then, though the store does not show it. */
    bool without_world;   /* No world will adopt the map, so the load removes expired strays. */
    bool must_merge;      /* Even if the source is unchanged. */
    bool is_gone;         /* The map has no source, and `map` only counts the stored objects. */
    struct merge_watcher watcher; /* It may be all zeroes. */
    struct read_context context;  /* All but its name. */

    /* The load sets these. */
    struct map *map;
    uint64_t seed; /* Whatever uses it sets the map's `used_seed`. */
    bool was_stored;
    bool found_damage; /* Some stored rows were skipped, and must move to the table `damaged`. */

    /* After a merge, the store needs `changes` and then the squares that are marked as changed. The
     * caller clears `changes`, even after a failure. */
    bool was_merged;
    bool has_guessed; /* Some square had no base. */
    struct checkpoint changes;
};

/* With no world: learns from the store what a world would know of the map. The caller frees the
 * `parameters` that it sets, even after a failure. */
bool fbi_load_recall(struct load *load);

/* Makes only the map's first state: its source and its overlay, with no tails. On failure there is
 * no map. */
bool fbi_load_source(struct load *load);

/* Asks the source for the map, lays the stored squares over it, rolls the treasure that lies in
 * view, and builds the tails. On failure there is no map, and nothing is left allocated. */
bool fbi_load(struct load *load);

/* Lays the squares that are stored under `path` over `load->map`, which has no tails yet. With
 * `must_merge`, it may be called again for another path. After a failure the caller frees the
 * map. */
bool fbi_restore(struct load *load, const char *path);

/* -------------------------------------------------------------------------------------------------
 * loader.c: loading maps on the calling thread. */

struct fb_loader {
    struct fb_loader_options options;
    struct fb_folder *own_folder; /* This and `own_heap` are NULL if the caller gave them. */
    struct fb_heap *own_heap;
    struct heap_table table;
    struct reader *reader;
    struct store *store;
    const struct treasures *treasures; /* NULL unless it has been asked to roll. */
    bool fills_cache;
    struct fb_buffer uncompiled; /* See struct read_context. Empty between loads. */
};

/* Gives back the unused memory of the loader's own heap, if there is much. */
void fbi_loader_release(struct fb_loader *loader);

/* What one of the loader's reads needs, all but its name. A read that may have used the cache is
 * followed by fbi_loader_write_copies(). */
struct read_context fbi_loader_context(struct fb_loader *loader, struct fb_error *error);
void fbi_loader_write_copies(struct fb_loader *loader);

/* -------------------------------------------------------------------------------------------------
 * Loading a map on a worker, and later freeing it on one. */

/* With two, a slow load holds up nobody else's. More would only compete with the loop. */
enum { WORKER_COUNT = 2 };

/* Only one worker ever uses these, so they need no lock. */
struct worker_tools {
    struct reader *reader;
    struct store *store;
};

/* `tools` starts as all zeroes, and must be closed even after a failure. */
bool fbi_worker_tools_open(struct worker_tools *tools, const struct store *writer,
                           struct fb_error *error);
void fbi_worker_tools_close(struct worker_tools *tools);

/* The loop allocates it with malloc(), and leaves it alone while the workers have it. */
struct load_job {
    struct job job;

    /* The loop sets these. */
    struct fb_site *site; /* For the loop's own use, as is `speculative`. */
    bool speculative;
    bool stored;                      /* The store may have squares of the map. */
    const struct worker_tools *tools; /* One for each worker. */
    const struct fb_world_hooks *hooks;
    const struct fb_observer *observer;
    struct load load; /* The worker adds its own store, reader, warnings and error. */

    /* The worker sets these. */
    int64_t nanoseconds;
    struct fb_buffer warnings; /* Each ends in a NUL. */
    unsigned warning_count;
    struct fb_buffer uncompiled; /* See struct read_context. */
    char *failure;               /* Why there is no map. NULL if memory ran out. */
};

/* `job.run` is one of these. fbi_load_job_free() frees the map, if any, and the job itself. */
void fbi_load_job_run(struct job *base, unsigned worker);
void fbi_load_job_free(struct job *base, unsigned worker);

/* -------------------------------------------------------------------------------------------------
 * Strays. A creature that leaves its map gets the attribute `strayed_from EPOCH PATH`.
 *
 * When that home map resets, the creature is back at home, and the stray must not go on as a second
 * copy. The stray may be on a map that is not in memory, so it cannot simply be removed then.
 * Instead each stretch of a map's history between resets has a number, its epoch. A stray has
 * expired once its home has left the epoch in its tag. It is removed at once if it is in memory,
 * and else when the map that it stands on is next loaded. */

/* Room for a 64-bit number, a space and a map path. */
enum { STRAY_TAG_SIZE = FB_MAX_PATH + 24 };

void fbi_stray_tag_format(char tag[STRAY_TAG_SIZE], const char *home, int64_t epoch);

/* If the object has strayed to the map at `here` from another, returns that map's path, borrowed
 * from the object, and sets `*epoch`. Otherwise returns NULL. */
const char *fbi_stray_home(const struct fb_object *object, const char *here, int64_t *epoch);

#endif
