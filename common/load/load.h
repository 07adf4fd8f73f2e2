/* load.h - one map, from its source and the store to linked objects. Any thread. */
#ifndef COMMON_LOAD_LOAD_H
#define COMMON_LOAD_LOAD_H

#include <firebreak/update.h>

#include "common/object/treasures.h"
#include "common/source/source.h"
#include "common/store/checkpoint.h"
#include "common/store/store.h"

/* Is told of each thing that a merge displaces. If it returns true, the thing is gone from the map
 * and from the store. */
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
    bool is_overdue;      /* By that, the map counts as reset though the store does not show it. */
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

/* Makes the map as its source and its overlay give it, with no tails. Otherwise as the next. */
bool fbi_load_source(struct load *load);

/* Asks the source for the map, lays the stored squares over it, rolls the treasure that lies in
 * view, and builds the tails. On failure there is no map, and nothing is left allocated. */
bool fbi_load(struct load *load);

#endif
