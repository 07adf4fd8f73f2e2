/* copier.h - puts copies of picks on the map that a builder is making. One thread at a time.
 *
 * Running out of memory sets `failed` and makes later calls do nothing. */
#ifndef COMMON_DUNGEON_COPIER_H
#define COMMON_DUNGEON_COPIER_H

#include "common/dungeon/grid.h"
#include "common/dungeon/palette.h"
#include "common/map/builder.h"

struct kind_copy {
    const struct fb_kind *original, *copy;
};

/* Start from {.builder = ...}. The picks must outlive it. */
struct copier {
    struct builder *builder;
    uint64_t hash; /* Of the archetype and the square of everything that was put. */
    bool failed;

    /* Those that were copied unchanged, for later copies to share. */
    ARRAY(struct kind_copy) kinds;
};

/* A line that a copy has in place of its pick's. `name` matters only to FB_KEY_CUSTOM. */
struct edit {
    enum fb_key key;
    const char *value, *name;
};

/* Puts a copy of the pick and its contents on top of a square. Returns NULL on failure. */
const struct fb_object *fbi_copier_put(struct copier *copier, struct pick pick, struct point at,
                                       const struct edit *edits, size_t edit_count);

/* Puts an empty object that shares the kind of `like`, which is on this map or is NULL. */
void fbi_copier_repeat(struct copier *copier, const struct fb_object *like, struct point at);

void fbi_copier_free(struct copier *copier);

#endif
