/* load.h - one map, from its source and the store to linked objects. Any thread. */
#ifndef COMMON_LOAD_LOAD_H
#define COMMON_LOAD_LOAD_H

#include "common/object/treasures.h"
#include "common/source/source.h"
#include "common/store/store.h"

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
    struct read_context context; /* All but its name. */

    /* The load sets these. */
    struct map *map;
    uint64_t seed; /* Whatever uses it sets the map's `used_seed`. */
    bool was_stored;
    bool was_reconciled; /* The source has changed, so the stored squares must all be replaced. */
    bool found_damage;   /* Some stored squares were skipped, and must be set aside. */
};

/* Asks the source for the map, lays the stored squares over it, rolls the treasure that lies in
 * view, and builds the tails. On failure there is no map, and nothing is left allocated. */
bool fbi_load(struct load *load);

#endif
