/* records.h - what a world knows of itself and of each site. Loop thread only.
 * This is data alone, which the folders site/, edit/ and world/ share. */
#ifndef COMMON_SITE_RECORDS_H
#define COMMON_SITE_RECORDS_H

#include <firebreak/lifetime.h>

#include "common/base/array.h"
#include "common/base/containers.h"
#include "common/base/timers.h"
#include "common/load/commit_job.h"
#include "common/load/compile_job.h"
#include "common/load/heap_job.h"
#include "common/load/load_job.h"

/* The most maps that one tick swaps out, and the most that it resets. Each takes the loop about two
 * microseconds, so however many fall due at once, a tick spends under half a millisecond. */
enum { MAPS_PER_TICK = 128 };

/* What the next checkpoint must record for a site, in the order in which it is written. */
enum unsaved {
    UNSAVED_DAMAGE = 1 << 0,
    UNSAVED_MERGE = 1 << 1,
    UNSAVED_SQUARES = 1 << 2,
    UNSAVED_DEADLINE = 1 << 3,
    UNSAVED_RESET = 1 << 4,
    UNSAVED_DETAILS = 1 << 5,
};

/* What a level is built from. Its site owns it. */
struct level {
    struct fb_site *site;
    const char *parameters; /* In this allocation. */
    UT_hash_handle hh;
    char key[];
};

struct fb_site {
    struct fb_world *world;
    enum fb_site_state state;
    unsigned holds, references;
    struct map *map; /* While resident or leaving, and until a reset has been committed. */
    struct fb_site *neighbours[FB_EDGES]; /* Looked up when first needed. */

    struct load_job *job; /* Loads the map. Kept to free it with, so freeing cannot fail. */
    bool loading;         /* The workers have the job. */
    bool prefetched;      /* A prefetch loaded it, and it has not been held since. */
    int64_t not_before;   /* When a failed load may be tried again, or a wasted prefetch. */
    int64_t load_ns;
    char *failure;
    uint64_t warned_of; /* The `source_hash` whose warnings were last passed on. */

    int64_t idle_since; /* FB_NEVER until the end of the tick in which it fell idle. */
    enum fb_swap_cause swap_cause;
    size_t counted_objects, counted_bytes; /* Its share of the world's totals. */

    struct timer reset;
    int reset_timeout; /* This and `fixed_reset` are copied from the map at each load. */
    bool fixed_reset;
    bool reset_overdue; /* A fixed deadline passed while it or its group was in use. */

    enum fb_lifetime lifetime; /* A level's is set when it is opened, and any other at each load. */
    struct level *level;       /* Or NULL. */
    struct reset_group *group; /* Or NULL. */
    struct fb_site *prev_in_group, *next_in_group;

    /* With details, the store has its deadline even if it is untouched, and its resets are counted.
     * See common/store/details.h. */
    bool has_details;
    int64_t resets;

    int64_t last_reset; /* See fb_site_last_reset(). */
    int64_t epoch;      /* See common/load/stray_tag.h. It is 0 until something has strayed. */

    bool stored;          /* The store has squares of it, or may have. */
    bool has_overlay;     /* See common/load/overlay.h. */
    unsigned unsaved;     /* Of enum unsaved. */
    uint64_t saved_in;    /* The checkpoint that has its latest change. */
    struct piece *pieces; /* Those whose objects are on its map. */

    struct fb_site **queue; /* The world's `idle`, `waiting` or `gone`, or NULL. */
    struct fb_site *prev, *next;
    struct fb_site *next_unsaved;
    struct fb_site *prev_overhanging, *next_overhanging;
    struct fb_site *prev_with_strays, *next_with_strays;
    struct overhang *overhangs_out, *overhangs_in; /* See common/edit/overhang.c. */
    ARRAY(struct fb_handle) strays; /* Its creatures on other maps; see common/edit/strays.h. */
    UT_hash_handle hh;
    char path[];
};

/* The heaps of a world; see common/world/heaps.h. */
struct heaps {
    struct heap_table table;
    unsigned loads[UINT8_MAX + 1]; /* How many loads are under way on each heap. */
    uint8_t order[UINT8_MAX + 1];  /* Heap numbers: the one in use, then the draining ones. */
    size_t count;

    uint64_t frees_seen;
    int64_t release_at;
    bool needs_warming;

    struct heap_job job;
    bool job_active;
    unsigned job_worker; /* The one that has the job. */
};

/* The one checkpoint, which is being filled or being committed; see common/world/save.c. */
struct saving {
    struct workers *thread;
    struct commit_job commit;
    enum { SAVE_FILLING, SAVE_COMMITTING, SAVE_FAILED } phase;
    uint64_t committed; /* Checkpoints so far. */
    int64_t due_at, last_tick;
    bool hurried; /* A map cannot leave or reset until it is committed. */
    struct fb_site *unsaved;
    struct checkpoint rows; /* Captured, but not yet a whole tick's state; see capture.h. */

    bool is_cutting;     /* A large change is being written as pieces, between ticks. */
    bool is_only_pieces; /* The commit is no checkpoint. */
    bool lacks_memory;   /* That, or the host, has put the checkpoint off. */
    unsigned setbacks;   /* Times that a large change has come while the checkpoint was late. */

    /* When the checkpoint that is still to be captured fell due, and when the one that is being
     * committed did. FB_NEVER if there is no such checkpoint. */
    int64_t capture_owed_since, commit_owed_since;
};

/* See common/world/compiling.h. */
struct compiling {
    struct workers *thread; /* NULL if there is no cache. */
    struct compile_job job;
    bool is_active;           /* The thread has the job. */
    struct fb_buffer waiting; /* Map paths, each with its NUL. */
    bool has_failed;          /* The host has been told, and is not told again. */
    int64_t not_before;       /* Since a failure. */
};

/* See common/site/pieces.h. */
struct pieces {
    struct piece *by_top, *retired;
    int64_t last_number;
    ARRAY(struct fb_handle) holders; /* Still to be cut, and flagged FB_OBJECT_INDEXED. */
};

/* See common/site/reserve.h. */
struct reserve {
    char *start;
    size_t size;
    size_t most_objects; /* How many there were when memory ran out, or 0 while it is whole. */
};

struct fb_world {
    const struct fb_folder *folder;
    struct fb_policy policy;
    struct fb_world_hooks hooks;
    struct fb_world_stats stats;
    struct fb_time now;
    struct {
        int64_t origin, shift;
        struct fb_site *next_to_store;
    } steady;                        /* See common/world/deadline.h. */
    struct fb_load_profile *profile; /* Or NULL. */

    struct fb_site *sites;
    struct fb_site *idle;        /* Resident and not held, in the order in which they fell idle. */
    struct fb_site *waiting;     /* Leaving or resetting, in the order in which they began to. */
    struct fb_site *gone;        /* Of levels that have ended, and that nothing refers to. */
    struct fb_site *overhanging; /* Usable, with a multi-part object that reaches past an edge. */
    struct fb_site *with_strays; /* Usable, and may have creatures from other maps. */
    int64_t last_epoch, last_reset;
    uint64_t seed; /* The store's. */
    struct reset_group *groups;
    struct {
        struct level *by_key;
        int64_t last_number;
        bool number_is_unsaved;
    } levels;
    struct timers resets;
    size_t leaving_objects, leaving_bytes;
    unsigned prefetching;
    bool shedding; /* Objects went over the limit, and are not yet down to the low mark. */
    bool over_limit_reported;

    struct fb_handles *handles;
    struct fb_object *destroyed; /* A list of those that the end of the tick will reclaim. */
    struct reader *reader;       /* The loop's own, for inventories. */
    struct heaps heaps;
    struct saving saving;
    struct compiling compiling;
    struct pieces pieces;
    struct reserve reserve;

    struct workers *workers;
    struct worker_tools tools[WORKER_COUNT];
};

/* Where new objects come from: the heap that is in use. */
static inline struct origin world_origin(const struct fb_world *world)
{
    return (struct origin){.table = &world->heaps.table, .heap = world->heaps.order[0]};
}

#endif
