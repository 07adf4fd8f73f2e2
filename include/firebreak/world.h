/* world.h - which maps are in memory: loading, swapping, resetting and saving them.
 *
 * A world belongs to one thread, the host's loop, and only that thread calls these functions. Apart
 * from opening, closing and fb_world_settle(), none of them waits for a disk: worker threads load
 * and free maps, and another commits to the store. The host does three things:
 *
 *   - holds the maps that it needs, and releases them when it no longer does;
 *   - calls fb_world_poll() soon after its `wake` hook has run;
 *   - calls fb_world_tick() at the end of each tick. */
#ifndef FIREBREAK_WORLD_H
#define FIREBREAK_WORLD_H

#include <firebreak/clock.h>
#include <firebreak/folder.h>
#include <firebreak/heap.h>
#include <firebreak/map.h>

#ifdef __cplusplus
extern "C" {
#endif

struct fb_world;

/* The world's record of one map path, whether the map is in memory or not. It lasts as long as the
 * world, so unlike a map it may be kept from tick to tick. A level's site does not last so long;
 * see lifetime.h. */
struct fb_site;

struct fb_policy {
    int64_t timeout;       /* How long an idle map stays, or FB_NEVER. */
    int64_t checkpoint;    /* How often changes are committed. */
    int64_t release_after; /* How long freed memory is kept, or FB_NEVER. */

    /* Past a limit, idle maps leave early, the longest idle first. 0 is no limit. */
    size_t max_objects;
    size_t max_objects_low; /* Once over max_objects, go down to this. */
    size_t max_bytes;
    bool reset;
};

enum fb_site_state {
    FB_SITE_ABSENT,
    FB_SITE_LOADING,
    FB_SITE_RESIDENT,
    FB_SITE_LEAVING,   /* Still usable, until its last change is committed. A hold keeps it. */
    FB_SITE_RESETTING, /* Not usable until the reset is committed. */
    FB_SITE_FAILED,    /* Its last load failed. */
};

enum fb_swap_cause { FB_SWAP_TIMEOUT, FB_SWAP_LIMIT, FB_SWAP_REQUEST, FB_SWAP_CAUSES };

enum fb_event_type {
    FB_EVENT_LOADED,
    FB_EVENT_LOAD_FAILED,
    FB_EVENT_SWAPPED,
    FB_EVENT_RESET,
    FB_EVENT_WARNING,
    FB_EVENT_OVER_LIMIT,   /* The held maps alone exceed a limit. Not sent again until an idle map
                              fits. */
    FB_EVENT_STORE_FAILED, /* Sent once, until the store recovers. */
    FB_EVENT_STORE_RECOVERED,
    FB_EVENT_HEAP_DESTROYED,
};

struct fb_event {
    enum fb_event_type type;
    struct fb_site *site; /* Or NULL. */
    const char *message;  /* Never NULL. It lasts for the call. */
};

enum fb_work { FB_WORK_ADOPT, FB_WORK_RESET, FB_WORK_SWAP, FB_WORK_RECLAIM, FB_WORK_CAPTURE };

/* Any of these may be NULL. */
struct fb_world_hooks {
    void *context;

    /* Called on any thread when there is work for fb_world_poll(). */
    void (*wake)(void *context);

    /* Called in the middle of the world's work, so it may read the world but must not change it. */
    void (*event)(void *context, const struct fb_event *event);

    /* Called as a checkpoint is captured, to save the players that have changed; see player.h.
     * Returning false puts the checkpoint off until the next tick. */
    bool (*save_players)(void *context);

    /* Called after each stretch of work that the world did on the loop. `site` may be NULL. */
    void (*spent)(void *context, enum fb_work work, const struct fb_site *site,
                  int64_t nanoseconds);

    /* Called on a worker before each load. Tests use it to hold one up. */
    void (*before_load)(void *context, const char *path);
};

struct fb_world_options {
    const struct fb_folder *folder; /* Must outlive the world. */
    const char *state;              /* The store's folder, which is made if need be. */
    const struct fb_backend *backend;
    struct fb_heap_options heap;
    struct fb_policy policy;
    struct fb_world_hooks hooks;
};

struct fb_policy fb_policy_defaults(void);

/* Returns NULL on failure; with FB_BUSY if another world has the state folder. */
struct fb_world *fb_world_open(const struct fb_world_options *options, struct fb_time now,
                               struct fb_error *error);

/* Commits every change and frees everything. Returns false if the changes could not be saved; the
 * world is gone either way. */
bool fb_world_close(struct fb_world *world, struct fb_error *error);

/* Takes in what the other threads have finished. Maps may become usable, but none leaves memory.
 * It also writes a slice of any large change, and calls `wake` if there is more. */
void fb_world_poll(struct fb_world *world);

/* Ends a tick: reclaims destroyed objects, lets maps leave or reset, and starts a checkpoint if one
 * is due. Every pointer to a map or an object becomes invalid. The cost depends on what is due, and
 * not on the size of the world. */
void fb_world_tick(struct fb_world *world, struct fb_time now);

/* Polls until the other threads have nothing left to do. For tests and benchmarks. */
void fb_world_settle(struct fb_world *world);

/* Makes a checkpoint due now, and returns its number. Once fb_world_has_committed() is true of that
 * number, every change made before the request is on disk. */
uint64_t fb_world_request_checkpoint(struct fb_world *world);
bool fb_world_has_committed(const struct fb_world *world, uint64_t checkpoint);

void fb_world_set_policy(struct fb_world *world, const struct fb_policy *policy);

/* From now on the world gives back two more kinds of memory, which not every host can allow.
 *
 * A tick frees the notes of maps that have been idle for `release_after`, so the host must keep no
 * pointer from fb_map_notes() past a tick. And each release calls glibc's malloc_trim(), for what
 * loads took from malloc(). That locks each of the process's arenas in turn, for tens of
 * milliseconds if the host has hundreds of MiB in one. */
void fb_world_release_thoroughly(struct fb_world *world);

/* An object numbers its heap in one byte, so a world has one in use and at most 255 draining. */
#define FB_MAX_HEAPS 256

/* Makes a heap for later loads and new objects. The old heap is destroyed when its last object
 * goes. Fails with FB_BUSY if the world has FB_MAX_HEAPS already. On failure nothing changes. */
bool fb_world_switch_heap(struct fb_world *world, const struct fb_backend *backend,
                          const struct fb_heap_options *options, struct fb_error *error);

/* Index 0 is the heap in use, and the rest are draining. Returns NULL past the end. */
struct fb_heap *fb_world_heap(const struct fb_world *world, size_t index);

/* Gives all of them in that order, for fb_heap_measure_all() or fb_heap_report(), and returns how
 * many there are. They are borrowed until the world's next tick or poll. */
size_t fb_world_heaps(const struct fb_world *world, struct fb_heap *heaps[FB_MAX_HEAPS]);

const struct fb_archetypes *fb_world_archetypes(const struct fb_world *world);

struct fb_world_stats {
    size_t maps_resident, objects, bytes;
    uint64_t loads, loads_failed, resets;
    uint64_t swaps[FB_SWAP_CAUSES];

    /* A hit is a prefetched map that was ready when it was first held, and a miss is any map that
     * was not. A wasted load is a prefetched map that left without ever being held. */
    uint64_t prefetches, prefetch_hits, prefetch_misses, prefetch_wasted;
    uint64_t checkpoints, checkpoints_failed, releases;
    bool store_failing;
};

const struct fb_world_stats *fb_world_stats(const struct fb_world *world);

/* Whether changes are older than `policy.checkpoint` promises, as of the last tick. A checkpoint
 * is overdue if it is not on disk a second after it fell due. */
struct fb_overdue {
    int64_t milliseconds; /* Since it fell due, or 0 if none is overdue. */
    const char *cause;    /* A constant phrase, or NULL if none is overdue. */
};

struct fb_overdue fb_world_overdue(const struct fb_world *world);

#ifdef __cplusplus
}
#endif

#endif
