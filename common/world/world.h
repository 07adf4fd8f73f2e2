/* world.h - the inside of a world, shared by the files of this folder. Loop thread only.
 *
 *               hold, prefetch            worker done
 *      ABSENT ----------------> LOADING --------------> RESIDENT <---+
 *       ^  ^                     |   ^                     |         | hold
 *       |  |                     v   | hold, later         | idle too long, or over a limit
 *       |  |                    FAILED                     v         |
 *       |  +------------- last change committed ------- LEAVING -----+
 *       |
 *       +---- reset committed ---- RESETTING <---- from any state
 *
 * fbi_site_become() makes every one of these moves. */
#ifndef COMMON_WORLD_WORLD_H
#define COMMON_WORLD_WORLD_H

#include <firebreak/site.h>

#include "common/base/containers.h"
#include "common/base/timers.h"
#include "common/base/workers.h"
#include "common/world/load.h"

/* With two, a slow load holds up nobody else's. More would only compete with the loop. */
enum { WORKER_COUNT = 2 };

/* Most maps that one tick sends away, and most that it resets. Letting one go takes the loop about
 * two microseconds, so however many fall due at once, a tick spends under half a millisecond. */
enum { MAPS_PER_TICK = 128 };

/* What the next checkpoint must say of a site, in the order in which it says it. */
enum unsaved {
    UNSAVED_DAMAGE = 1 << 0,
    UNSAVED_EDIT = 1 << 1,
    UNSAVED_SQUARES = 1 << 2,
    UNSAVED_DEADLINE = 1 << 3,
    UNSAVED_RESET = 1 << 4,
};

struct map_job;

struct fb_site {
    struct fb_world *world;
    enum fb_site_state state;
    unsigned holds;
    struct map *map; /* While resident or leaving, and until a reset has been committed. */
    struct fb_site *neighbours[FB_EDGES]; /* Looked up when first needed. */

    struct map_job *job; /* Made for a load, and kept to free the map with, so that cannot fail. */
    bool loading;        /* The workers have the job. */
    bool prefetched;     /* And not held since. */
    int64_t not_before;  /* When a failed load may be tried again, or a wasted prefetch. */
    int64_t load_ns;
    char *failure;
    uint64_t warned_of; /* The hash of the last file whose warnings were passed on. */

    int64_t idle_since; /* FB_NEVER until the end of the tick in which it fell idle. */
    enum fb_swap_cause swap_cause;
    size_t counted_objects, counted_bytes; /* Its share of the world's totals. */

    struct timer reset;
    int reset_timeout; /* These two are the map's, from when it was last loaded. */
    bool fixed_reset;
    bool reset_overdue; /* A fixed deadline passed while it was held. */

    int64_t life; /* See strays.c. It is 0 until something has strayed. */

    bool stored;       /* The store has squares of it, or may have. */
    unsigned unsaved;  /* Of enum unsaved. */
    uint64_t saved_in; /* The checkpoint that has its latest change. */

    struct fb_site **queue; /* The world's `idle` or `waiting`, or NULL. */
    struct fb_site *prev, *next;
    struct fb_site *next_unsaved;
    struct fb_site *prev_overhanging, *next_overhanging;
    struct fb_site *prev_with_strays, *next_with_strays;
    UT_hash_handle hh;
    char path[];
};

/* The heaps, and the chores that keep them: see heaps.c. */
struct heaps {
    struct heap_table table;
    unsigned loads[UINT8_MAX + 1]; /* Under way on each heap. */
    uint8_t order[UINT8_MAX + 1];  /* The one in use, and then those that are draining. */
    size_t count;

    uint64_t frees_seen;
    int64_t release_at;
    bool needs_warming;

    struct chore {
        struct job job;
        bool active;
        unsigned worker;
        struct fb_heap *warm, *destroy;
        struct fb_heap *release[UINT8_MAX + 1];
        size_t release_count;
    } chore;
};

/* The one checkpoint, which is being filled or being committed: see save.c. */
struct saving {
    struct store *store;
    struct workers *thread;
    struct job job;
    struct checkpoint checkpoint;
    enum { SAVE_FILLING, SAVE_COMMITTING, SAVE_FAILED } phase;
    uint64_t committed; /* Checkpoints so far. */
    int64_t due_at, last_tick;
    bool hurried; /* A map is waiting for it. */
    bool succeeded;
    struct fb_error error;
    struct fb_site *unsaved;
};

struct fb_world {
    const struct fb_folder *folder;
    struct fb_policy policy;
    struct fb_world_hooks hooks;
    struct fb_world_stats stats;
    struct fb_time now;
    struct fb_load_profile *profile; /* Or NULL. */

    struct fb_site *sites;
    struct fb_site *idle;        /* Resident and not held, in the order in which they fell idle. */
    struct fb_site *waiting;     /* Leaving or resetting, in the order in which they began to. */
    struct fb_site *overhanging; /* Usable, with a multi-part object that reaches past an edge. */
    struct fb_site *with_strays; /* Usable, and may have creatures from other maps. */
    int64_t last_life;
    struct timers resets;
    size_t leaving_objects, leaving_bytes;
    unsigned prefetching;
    bool shedding; /* Objects went over the limit, and are not yet down to the low mark. */
    bool over_limit_said;

    struct fb_handles *handles;
    struct fb_object *destroyed; /* A list of those that the end of the tick will reclaim. */
    struct reader *reader;       /* The loop's own, for inventories. */
    struct heaps heaps;
    struct saving saving;

    struct workers *workers;
    struct {
        struct reader *reader;
        struct store *store;
    } tools[WORKER_COUNT]; /* Each worker's own. */
};

/* world.c */
void fbi_world_tell(struct fb_world *world, enum fb_event_type type, struct fb_site *site,
                    const char *message);

/* Reports the work since `began`, a reading of the monotonic clock. */
void fbi_world_spent(struct fb_world *world, enum fb_work work, const struct fb_site *site,
                     int64_t began);

/* site.c */
void fbi_site_become(struct fb_site *site, enum fb_site_state state);
void fbi_site_recount(struct fb_site *site); /* After its map's objects have changed in number. */
void fbi_sites_free(struct fb_world *world);

/* jobs.c */
void fbi_site_start_load(struct fb_site *site, enum lane lane);
void fbi_site_hurry_load(struct fb_site *site);
void fbi_site_free_map(struct fb_site *site); /* Accepts a site that has none. */

/* swap.c */
bool fbi_world_is_full(const struct fb_world *world);
void fbi_swap_tick(struct fb_world *world);

/* reset.c */
void fbi_reset_note_visit(struct fb_site *site); /* At a load, a first hold and a last release. */
int64_t fbi_reset_deadline_to_store(const struct fb_site *site);
void fbi_reset_tick(struct fb_world *world, size_t limit);

/* save.c */
bool fbi_saving_open(struct fb_world *world, const char *state, struct fb_error *error);
void fbi_saving_close(struct fb_world *world);
void fbi_site_note_unsaved(struct fb_site *site, unsigned what);
bool fbi_site_is_saved(const struct fb_site *site);
void fbi_saving_tick(struct fb_world *world);
bool fbi_saving_flush(struct fb_world *world, struct fb_error *error); /* Waits for the disk. */

/* heaps.c */
struct origin fbi_world_origin(struct fb_world *world);
void fbi_heaps_tick(struct fb_world *world);
void fbi_heaps_destroy(struct fb_world *world);

/* edit.c */
void fbi_world_bury(struct fb_world *world, struct fb_object *object); /* It is unlinked. */
void fbi_world_reclaim(struct fb_world *world);

/* strays.c */
bool fbi_stray_leaves(struct fb_world *world, struct fb_object *object, const struct fb_map *to);
void fbi_site_list_strays(struct fb_site *site, bool has_any);
void fbi_site_sweep_strays(struct fb_site *site); /* Removes those whose home has them back. */
void fbi_site_end_life(struct fb_site *site);

/* overhang.c */
bool fbi_tails_attach(struct fb_world *world, struct fb_object *head);
void fbi_tails_remove(struct fb_world *world, struct fb_object *head);
void fbi_overhangs_attach(struct fb_world *world);
void fbi_overhangs_remove(struct fb_world *world);
void fbi_site_list_overhangs(struct fb_site *site); /* After it or its usability has changed. */

#endif
