/* world.h - the whole of a world and of its sites, and what this folder's files ask of each other.
 *
 * The world owns its sites, and a site owns its map. All of this belongs to the loop's thread,
 * except that the loop leaves a job alone while another thread is running it. */
#ifndef COMMON_WORLD_WORLD_H
#define COMMON_WORLD_WORLD_H

#include <firebreak/lifetime.h>
#include <firebreak/world.h>

#include "common/base/array.h"
#include "common/base/containers.h"
#include "common/base/timers.h"
#include "common/base/util.h"
#include "common/load/load.h"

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

/* Maps that reset together. A group exists for as long as it has members. */
struct reset_group {
    struct fb_site *members; /* A list, by `next_in_group`. */
    struct fb_site *latest;  /* The member with the latest deadline, or NULL if none has one. */
    unsigned held;           /* How many members are held. */
    UT_hash_handle hh;
    char name[];
};

struct fb_site {
    struct fb_world *world;
    enum fb_site_state state;
    unsigned holds, references;
    struct map *map; /* While resident or leaving, and until a reset has been committed. */
    struct fb_site *neighbours[FB_EDGES]; /* Each is looked up when first needed. */

    struct load_job *job; /* Loads the map. Also frees it, so freeing cannot fail. */
    bool loading;         /* The workers have the job. */
    bool prefetched;      /* A prefetch loaded it, and it has not been held since. */
    int64_t not_before;   /* No retry of a failed load or wasted prefetch before this. */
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
     * See struct map_details. */
    bool has_details;
    int64_t resets;

    int64_t last_reset; /* See fb_site_last_reset(). */
    int64_t epoch;      /* See fbi_stray_home(). It is 0 until something has strayed. */

    bool stored;          /* The store has squares of it, or may have. */
    bool has_overlay;     /* An imported overlay adds to its first state. */
    unsigned unsaved;     /* Of enum unsaved. */
    uint64_t saved_in;    /* The checkpoint that has its latest change. */
    struct piece *pieces; /* Those whose objects are on its map. */

    struct fb_site **queue; /* The world's `idle`, `waiting` or `gone`, or NULL. */
    struct fb_site *prev, *next;
    struct fb_site *next_unsaved;
    struct overhang *overhangs_out, *overhangs_in; /* See tiling.c. */
    ARRAY(struct fb_handle) strays;                /* Its creatures on other maps. */
    UT_hash_handle hh;
    char path[];
};

/* The slow parts of keeping heaps: warming one, giving memory back, and destroying one. */
struct heap_job {
    struct job job;
    struct fb_heap *warm, *destroy; /* Either may be NULL. */
    struct fb_heap *release[UINT8_MAX + 1];
    size_t release_count;
    bool trims_malloc;
};

struct heaps {
    struct heap_table table;
    unsigned loads[UINT8_MAX + 1]; /* How many loads are under way on each heap. */
    uint8_t order[UINT8_MAX + 1];  /* Heap numbers: the one in use, then the draining ones. */
    size_t count;

    uint64_t frees_seen;
    int64_t release_at;
    int64_t notes_freed_to; /* Maps that fell idle before this time have lost their notes. */
    bool needs_warming;
    bool is_thorough; /* See fb_world_release_thoroughly(). */

    struct heap_job job;
    bool job_active;
    unsigned job_worker; /* The one that has the job. */
};

/* Commits a checkpoint, on the store's thread. */
struct commit_job {
    struct job job;
    const struct fb_folder *folder;
    struct store *store;
    struct checkpoint checkpoint; /* Emptied by success, and kept after a failure. */
    bool had_changes, succeeded;
    struct fb_error error;
    char notice[1024]; /* What the last run did about the store's files, or empty. */
};

/* The one checkpoint, which is being filled or being committed. */
struct saving {
    struct workers *thread;
    struct commit_job commit;
    enum { SAVE_FILLING, SAVE_COMMITTING, SAVE_FAILED } phase;
    uint64_t committed; /* The number of committed checkpoints. */
    int64_t due_at, last_tick;
    bool hurried; /* The host, or a map that is to leave or reset, waits for a checkpoint. */
    struct fb_site *unsaved;
    struct checkpoint rows; /* Captured, but not yet a whole tick's state. */

    bool is_cutting;     /* A large change is being written as pieces, between ticks. */
    bool is_only_pieces; /* The commit has pieces alone, and is not a checkpoint. */
    bool lacks_memory;   /* The checkpoint is put off for want of memory. */
    unsigned setbacks;   /* How often a new large change has delayed it. See slice_size(). */

    /* When the checkpoint that is still to be captured fell due, and when the one that is being
     * committed did. FB_NEVER if there is no such checkpoint. */
    int64_t capture_owed_since, commit_owed_since;
};

/* Writes compiled copies of maps that were loaded from their text, on the compiler's thread. */
struct compile_job {
    struct job job;

    /* The loop sets these. */
    const struct fb_folder *folder;
    char *state;             /* The world's state folder if the cache is in it, or else NULL. */
    struct fb_buffer copies; /* Wanted copies; see common/source/cache.h. */

    /* The job sets these. */
    bool failed; /* The cache cannot be written. */
    struct fb_error error;
    unsigned writes_until_pruning; /* Starts at 0, and is kept from one run to the next. */
};

struct compiling {
    struct workers *thread; /* NULL if there is no cache. */
    struct compile_job job;
    bool is_active;           /* The thread has the job. */
    struct fb_buffer waiting; /* Wanted copies. */
    bool has_failed;          /* The host has been told, and is not told again. */
    int64_t not_before;       /* After a failure, no map is added until then. */
};

/* What is known of some objects without visiting them. */
struct list_summary {
    size_t objects; /* At any depth. Right only without `must_be_walked`. */
    bool has_unique, has_unique_floor;
    bool must_be_walked; /* Moving them to another map must move a handle or an inner piece. */
};

/* The record of objects in memory that the store has as a piece; see common/store/pieces.h.
 *
 * A piece covers neighbours in one list, with all that they hold. Each of them is flagged
 * FB_OBJECT_SAVED, and the record is found by the top one. Before any of them changes, the piece is
 * *retired*: its objects are loose again, and a later checkpoint unpins it. Tails and transient
 * objects are never in a piece, though on a square one may come to lie between two that are. */
struct piece {
    int64_t number;
    struct fb_object *top, *bottom;
    size_t weight; /* The work of writing it; see save.c. */
    struct list_summary summary;

    struct fb_site *site;      /* Whose map the objects are on, or NULL. */
    struct piece *prev, *next; /* In the site's list, or among the retired. */
    struct piece *next_up;     /* Scratch, for whoever is writing its list. */
    UT_hash_handle hh;
};

struct pieces {
    struct piece *by_top, *retired;
    int64_t last_number;
    ARRAY(struct fb_handle) holders; /* Still to be cut, and flagged FB_OBJECT_INDEXED. */
};

/* Address space that is given up when memory runs out, so that saving can go on. */
struct headroom {
    char *start;
    size_t size;
    size_t most_objects; /* How many there were when memory ran out, or 0 while it is whole. */
};

struct fb_world {
    const struct fb_folder *folder;
    struct fb_policy policy;
    struct fb_world_hooks hooks;
    struct fb_observer observer; /* Jobs read it, so it changes only while there are none. */
    struct fb_world_stats stats;
    struct fb_time now;
    struct {
        int64_t origin, shift;
        struct fb_site *next_to_store;
    } steady;                        /* The clock of reset deadlines; see reset.c. */
    struct fb_load_profile *profile; /* Or NULL. */

    struct fb_site *sites;
    struct fb_site *idle;    /* Resident and not held, in the order in which they fell idle. */
    struct fb_site *waiting; /* Leaving or resetting, in the order in which they began to. */
    struct fb_site *gone;    /* Of levels that have ended, and that nothing refers to. */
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
    struct headroom headroom;

    struct workers *workers;
    struct worker_tools tools[WORKER_COUNT];
};

/* Where new objects come from: the heap that is in use. */
static inline struct origin world_origin(const struct fb_world *world)
{
    return (struct origin){.table = &world->heaps.table, .heap = world->heaps.order[0]};
}

/* For reading objects or a header on the loop. */
static inline struct read_context world_read_context(const struct fb_world *world,
                                                     struct fb_error *error)
{
    return (struct read_context){.reader = world->reader,
                                 .error = error,
                                 .archetypes = fb_folder_archetypes(world->folder),
                                 .origin = world_origin(world)};
}

static inline int64_t world_steady_time(const struct fb_world *world)
{
    return world->steady.origin + world->now.monotonic;
}

/* Tells the host of an event. `site` may be NULL, and `message` may not. */
static inline void world_emit(struct fb_world *world, enum fb_event_type type, struct fb_site *site,
                              const char *message)
{
    if (world->hooks.event)
        world->hooks.event(world->hooks.context, &(struct fb_event){type, site, message});
}

/* Tells the host of the work done since `began`, a reading of the monotonic clock in
 * nanoseconds. */
static inline void world_report_work(struct fb_world *world, enum fb_work work,
                                     const struct fb_site *site, int64_t began)
{
    if (world->hooks.spent)
        world->hooks.spent(world->hooks.context, work, site, clock_ns(CLOCK_MONOTONIC) - began);
}

/* Turns each warning into an FB_EVENT_WARNING with no site. It is in world.c. */
struct fb_warning_sink fbi_world_warning_sink(struct fb_world *world);

/* -------------------------------------------------------------------------------------------------
 * site.c: which maps are in memory. */

/* Whether a site in this state has a map that the host may use. */
static inline bool state_is_usable(enum fb_site_state state)
{
    return state == FB_SITE_RESIDENT || state == FB_SITE_LEAVING;
}

/* Frees a site that has no map, no job and nothing unsaved. */
void fbi_site_destroy(struct fb_site *site);

/* Changes the site's state. A map that stops being usable loses its handles and its links to its
 * neighbours, and one that becomes absent is freed. */
void fbi_site_become(struct fb_site *site, enum fb_site_state state);

/* Has a worker free the site's map and its job. Accepts a site that has neither. */
void fbi_site_free_map(struct fb_site *site);

/* Updates the world's totals after the number of objects on the site's map has changed. */
void fbi_site_recount(struct fb_site *site);

/* Chooses the idle maps that must leave, and frees leaving and resetting ones once saved. It
 * then frees the sites of levels that are gone. */
void fbi_swap_tick(struct fb_world *world);

/* -------------------------------------------------------------------------------------------------
 * edit.c: changing objects. */

/* Takes an unlinked object and its contents. They lose their handles and are flagged
 * FB_OBJECT_FREED at once, but stay readable until fbi_reclaim_now(). */
void fbi_reclaim_later(struct fb_world *world, struct fb_object *object);

void fbi_reclaim_now(struct fb_world *world);

/* -------------------------------------------------------------------------------------------------
 * tiling.c: what crosses a tile's edge. */

/* Makes all the tails of a head that is on a square. Returns false if memory ran out, and the head
 * then lacks some. */
bool fbi_tails_attach(struct fb_world *world, struct fb_object *head);
void fbi_tails_remove(struct fb_world *world, struct fb_object *head);

/* Removes the tails that reach from or across a map that is about to depart, and is still
 * usable. */
void fbi_site_cut_overhangs(struct fb_site *site);

/* Rebuilds the tails across edges after a map has departed or arrived. A tail for which there is no
 * memory is left out. */
void fbi_site_mend_overhangs(struct fb_site *site);

/* For closing the world: removes every tail that lies beyond the edge of its head's map. */
void fbi_overhangs_remove(struct fb_world *world);

/* -------------------------------------------------------------------------------------------------
 * reset.c: how long each map lasts. */

/* Moves the site to the group of that name, or with an empty name out of any. Returns false, with
 * nothing changed, if memory ran out. */
bool fbi_site_join_group(struct fb_site *site, struct span name);
void fbi_site_leave_group(struct fb_site *site);

/* The only way to set a site's reset timer. A `due` of 0 clears it. */
void fbi_site_set_timer(struct fb_site *site, int64_t due);

/* When the site resets if nobody comes, in steady time, or 0 for never. */
int64_t fbi_site_reset_time(const struct fb_site *site);

/* If the wall clock has been set, every stored deadline is wrong for the next start. This marks
 * them to be stored again, looking at no more than `limit` sites in one call. */
void fbi_deadlines_follow_clock(struct fb_world *world, size_t limit);

/* Sets a deadline one timeout from now, unless the site or its group has one. A group that loses
 * the member it was waiting for would otherwise never reset. */
void fbi_deadline_ensure(struct fb_site *site);

/* Call this at a first hold and a last release. It restarts the deadline, unless the map has a
 * fixed one that is already set, or never resets. */
void fbi_deadline_note_visit(struct fb_site *site);

/* Call this at a load, once the site has taken over what the map's header says. */
void fbi_deadline_note_load(struct fb_site *site);

/* The deadline that a restart after a crash should find, in wall time, or 0 for none. */
int64_t fbi_deadline_to_store(const struct fb_site *site);

/* Gives the site the lifetime, the reset group and the timeout of a map that has been made for it.
 * Call fbi_deadline_note_load() afterwards. Returns false, with nothing changed, if memory ran
 * out. */
bool fbi_site_learn_lifetime(struct fb_site *site, const struct map *map);

/* Learns the lifetime and group of each map file that has stored squares, from its header. A map
 * may have become unique or joined a group since its deadline was stored, and release 0.1 knew of
 * neither. It waits for the disk, and fails only if memory ran out. */
bool fbi_world_learn_lifetimes(struct fb_world *world, struct fb_error *error);

/* Makes a site that has never been loaded a level. Returns false if memory ran out. */
bool fbi_site_make_level(struct fb_site *site, const char *key, const char *parameters);

/* Raises the counter of levels past every number that ends a file's name in the levels' folder, so
 * that no level hides a published map. It reads the disk. */
void fbi_levels_avoid_files(struct fb_world *world);

/* Deals with at most `limit` of the deadlines that have passed. A held map's is put off. */
void fbi_reset_tick(struct fb_world *world, size_t limit);

/* Gives the reset that has begun a number, if it needs one; see fb_site_last_reset(). */
void fbi_site_number_reset(struct fb_site *site);

/* Call this before an object moves to `to`. If that makes it a stray, it is tagged with its home.
 * Returns false if memory ran out, and the object must then stay where it is. */
bool fbi_stray_tag_if_leaving(struct fb_world *world, struct fb_object *object,
                              const struct fb_map *to);

/* Ends the map's epoch as it resets, and removes its strays that are in memory. */
void fbi_site_end_epoch(struct fb_site *site);

/* Removes the expired strays that stand on this site's map, which has just arrived, and lists the
 * others with their homes. One that there is no memory to list stays until the map's next load. */
void fbi_site_remove_expired_strays(struct fb_site *site);

/* -------------------------------------------------------------------------------------------------
 * save.c: from a change to the disk. */

/* Opens the store and starts its thread. It must be closed even after a failure. */
bool fbi_saving_open(struct fb_world *world, const char *state, struct fb_error *error);
void fbi_saving_close(struct fb_world *world);

/* Starts a commit if one is due and none is under way. */
void fbi_saving_tick(struct fb_world *world);

/* Whether a large change is waiting to be cut. If so, fbi_saving_poll() writes one more slice. */
bool fbi_saving_has_work(const struct fb_world *world);
void fbi_saving_poll(struct fb_world *world);

/* Commits every change, and waits for the disk. The world must have settled. */
bool fbi_saving_flush(struct fb_world *world, struct fb_error *error);

/* Has the next checkpoint save `what`, which is a set of enum unsaved. */
void fbi_site_note_unsaved(struct fb_site *site, unsigned what);

/* Whether every change to the site has been committed. */
bool fbi_site_is_saved(const struct fb_site *site);

/* Retires the pieces that cover the object, and marks any square that it is on, at whatever depth.
 * Call it before an object changes or leaves, and after one arrives. */
void fbi_object_note_change(struct fb_world *world, struct fb_object *object);

static inline bool object_is_stored(const struct fb_object *object)
{
    return !(object->flags & (FB_OBJECT_TAIL | FB_OBJECT_TRANSIENT));
}

struct piece *fbi_piece_find(const struct fb_world *world, const struct fb_object *top);

/* The piece whose top is `object`, or NULL. */
static inline struct piece *piece_from(const struct fb_world *world, const struct fb_object *object)
{
    return object->flags & FB_OBJECT_INDEXED && object_is_stored(object)
               ? fbi_piece_find(world, object)
               : NULL;
}

void fbi_piece_retire(struct fb_world *world, struct piece *piece);
void fbi_piece_move(struct piece *piece, struct fb_site *to);

/* Call this after an object has been put on a square, where it may have landed within a piece. */
void fbi_pieces_note_insertion(struct fb_world *world, const struct fb_object *object);

/* Call this when an object gets its handle. */
void fbi_pieces_note_handle(struct fb_world *world, const struct fb_object *object);

/* Retires the pieces of a map that is about to be freed, without touching its objects. */
void fbi_site_retire_pieces(struct fb_site *site);

/* Call fbi_headroom_stop_objects() when there was no memory for an object. No more are then allowed
 * for as long as they would take the memory that the headroom has given up. */
void fbi_headroom_stop_objects(struct fb_world *world);
bool fbi_headroom_allows_objects(struct fb_world *world);

/* -------------------------------------------------------------------------------------------------
 * compiling.c: filling the cache. */

/* Starts the thread if the world's folder has a cache. Close even after a failure. */
bool fbi_compiling_open(struct fb_world *world, const char *state, struct fb_error *error);
void fbi_compiling_close(struct fb_world *world);

/* Takes a load's wanted copies, and leaves its list empty. */
void fbi_compiling_add(struct fb_world *world, struct fb_buffer *copies);

/* Takes in the last job, if it is done, and starts one for the maps that wait. */
void fbi_compiling_tick(struct fb_world *world);

/* Waits until every map that was added has been compiled. */
void fbi_compiling_settle(struct fb_world *world);

/* -------------------------------------------------------------------------------------------------
 * heaps.c: the world's heaps. */

/* Starts the heap job if there is work for it. The job visits one worker at a time, so that another
 * is always free to load a map. */
void fbi_heaps_tick(struct fb_world *world);

/* The workers must have stopped. */
void fbi_heaps_destroy(struct fb_world *world);

#endif
