/* builder.h - makes the objects of one load, for every kind of source. One thread at a time.
 *
 * Objects come from the heap in batches, and the calls made once per object are inline. Between
 * fbi_builder_begin() and fbi_builder_end() the map's count of objects is not up to date. */
#ifndef COMMON_MAP_BUILDER_H
#define COMMON_MAP_BUILDER_H

#include "common/map/map.h"
#include "common/map/profile.h"

/* Objects are asked of the heap this many at a time. Those that a load does not use go back. */
enum { BUILDER_SPARES = 64 };

struct builder {
    struct map *map; /* NULL until it is made, and throughout if only loose objects are built. */
    struct origin origin;
    struct fb_load_profile *profile; /* Or NULL. */
    size_t allocated;                /* Objects, the spares included. */
    size_t spares_used;
    void *spares[BUILDER_SPARES];
};

void fbi_builder_begin(struct builder *builder, const struct origin *origin,
                       struct fb_load_profile *profile);

/* Frees the unused spares and counts the map's objects. Call it after a failure too. The caller
 * then owns the map, and every object that was taken but not placed. */
void fbi_builder_end(struct builder *builder);

/* Makes the empty map, as fbi_map_create() does, before any object is taken. Returns false if
 * memory ran out. */
bool fbi_builder_make_map(struct builder *builder, const struct fb_map *like, const char *header);

/* A kind for several objects to share, or NULL if memory ran out. At least one object must take it,
 * and builder_set_users() must be called before any of them is changed or freed. */
const struct fb_kind *fbi_builder_make_kind(struct builder *builder,
                                            const struct fb_archetype *archetype,
                                            const struct setting *settings, size_t count);

/* The same for a kind that is ready-made. The image must be sound. */
const struct fb_kind *fbi_builder_copy_kind(struct builder *builder,
                                            const struct fb_archetype *archetype,
                                            const struct kind_image *image);

/* No other thread has seen the kind yet, so the caller can count its users without atomics. */
static inline void builder_set_users(const struct fb_kind *kind, uint32_t users)
{
    atomic_init(&kind_of(kind)->users, users);
}

/* The slow part of builder_reserve(). */
bool fbi_builder_refill(struct builder *builder);

/* Makes sure that there is an object to take. Returns false if memory ran out. */
static inline bool builder_reserve(struct builder *builder)
{
    return LIKELY(builder->spares_used < BUILDER_SPARES) || fbi_builder_refill(builder);
}

/* Returns the reserved object, unlinked. */
static inline struct fb_object *builder_take(struct builder *builder, const struct fb_kind *kind,
                                             int elevation)
{
    struct fb_object *object = builder->spares[builder->spares_used++];
    object->kind = kind;
    object->elevation = (int16_t)elevation;
    object->heap = builder->origin.heap;
    return object;
}

/* Puts an object on top of a square that the map contains. */
static inline void builder_place(struct builder *builder, struct fb_object *object, int x, int y)
{
    fbi_map_push(builder->map, object, x, y);
}

/* The same, but quicker, for an object that has no further parts and needs no mark. `map` is the
 * builder's; as an argument it can stay in a register through the caller's loop. */
static inline void builder_place_simple(struct fb_map *map, struct fb_object *object, unsigned x,
                                        unsigned y)
{
    object->map = map;
    object->x = (int16_t)x;
    object->y = (int16_t)y;
    object_push(&map->columns[x][y], object);
}

/* Changes one attribute of an object that is on the map, at any depth, and that shares its kind
 * only if that is its archetype's. Returns false, with nothing changed, if memory ran out. */
bool fbi_builder_set(struct builder *builder, struct fb_object *object,
                     const struct setting *setting);

#endif
