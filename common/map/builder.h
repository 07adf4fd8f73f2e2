/* builder.h - makes the objects of one load, for every kind of source. One thread at a time.
 *
 * Objects come from the heap in batches, and the calls made once per object are inline. Between
 * fbi_builder_begin() and fbi_builder_end() the map's count of objects is not up to date. */
#ifndef COMMON_MAP_BUILDER_H
#define COMMON_MAP_BUILDER_H

#include "common/map/map.h"
#include "common/map/profile.h"

#include <assert.h>
#include <string.h>

/* Objects are asked of the heap this many at a time. Those that a load does not use go back. */
enum { BUILDER_SPARES = 64 };

struct builder {
    struct map *map; /* NULL until it is made, and throughout if only loose objects are built. */
    struct origin origin;
    struct fb_load_profile *profile; /* Or NULL. */
    size_t allocated;                /* Objects, the spares included. */
    size_t spares_used;
    file_order *taken; /* Or NULL. */
    void *spares[BUILDER_SPARES];
};

void fbi_builder_begin(struct builder *builder, const struct origin *origin,
                       struct fb_load_profile *profile);

/* Call this before any object is taken. After fbi_builder_end(), `taken` has the objects that
 * nothing holds, in the order in which they were taken. It is filled a batch at a time, so taking
 * an object costs no more. Accepts NULL. */
static inline void builder_note_order(struct builder *builder, file_order *taken)
{
    builder->taken = taken;
    if (taken)
        array_truncate(taken, 0);
}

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

/* Like fbi_builder_make_kind(), but copies an image that fbi_kind_image_is_sound() has accepted. */
const struct fb_kind *fbi_builder_copy_kind(struct builder *builder,
                                            const struct fb_archetype *archetype,
                                            const struct kind_image *image);

/* Sets how many objects share a new kind. No other thread has seen the kind yet, so the caller can
 * count them in a plain variable and store the total here. */
static inline void builder_set_users(const struct fb_kind *kind, uint32_t users)
{
    atomic_init(&kind_of(kind)->users, users);
}

/* The slow part of builder_ensure_spare(). */
bool fbi_builder_refill(struct builder *builder);

/* Makes sure that there is an object to take. Returns false if memory ran out. */
static inline bool builder_ensure_spare(struct builder *builder)
{
    return LIKELY(builder->spares_used < BUILDER_SPARES) || fbi_builder_refill(builder);
}

/* A backend mostly hands out fresh memory in address order, and zeroing a batch of it would wait
 * for one cache miss after another. So taking an object prefetches the address where the matching
 * object of the next batch will probably be. A wrong guess does no harm. */
static inline void builder_look_ahead(const struct fb_object *object)
{
    /* NOLINTNEXTLINE(performance-no-int-to-ptr): it may lie beyond any allocation. */
    __builtin_prefetch((const void *)((uintptr_t)object + BUILDER_SPARES * sizeof *object), 1);
}

/* Takes the spare object that builder_ensure_spare() made sure of, and returns it unlinked. */
static inline struct fb_object *builder_take(struct builder *builder, const struct fb_kind *kind,
                                             int elevation)
{
    struct fb_object *object = builder->spares[builder->spares_used++];
    builder_look_ahead(object);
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

/* A quicker builder_place(), for an object that has no further parts and needs no mark. `map` is
 * the builder's map, which as an argument can stay in a register through the caller's loop. */
static inline void builder_place_simple(struct fb_map *map, struct fb_object *object, unsigned x,
                                        unsigned y)
{
    object->map = map;
    object->x = (int16_t)x;
    object->y = (int16_t)y;
    object_push(&map->columns[x][y], object);
}

/* Takes and places objects in one column, like builder_take() and builder_place_simple() but in
 * half the instructions. Keep it in a local variable, and do not use the builder until it has
 * ended. */
struct builder_run {
    void **next, **end; /* The spares that are left. */
    struct fb_map *map;
    struct fb_object **column;
    struct fb_object *top; /* The top object of the current square. */
    size_t y;
    uint64_t small_fields; /* small_fields_of() an object with the run's x and heap. */
};

/* The last eight bytes of an object, as one word. Words with different fields set can be added. */
static inline uint64_t small_fields_of(struct fb_object object)
{
    static_assert(offsetof(struct fb_object, x) + sizeof(uint64_t) <= sizeof object &&
                      offsetof(struct fb_object, heap) == offsetof(struct fb_object, x) + 7,
                  "the small fields fill one word");
    uint64_t word;
    memcpy(&word, (const char *)&object + offsetof(struct fb_object, x), sizeof word);
    return word;
}

static inline struct builder_run builder_run_begin(struct builder *builder, unsigned x, unsigned y)
{
    struct fb_object **column = builder->map->public.columns[x];
    return (struct builder_run){
        builder->spares + builder->spares_used,
        builder->spares + BUILDER_SPARES,
        &builder->map->public,
        column,
        column[y],
        y,
        small_fields_of((struct fb_object){.x = (int16_t)x, .heap = builder->origin.heap})};
}

static inline size_t builder_run_room(const struct builder_run *run)
{
    return (size_t)(run->end - run->next);
}

/* Takes and places one object; builder_run_room() must be above 0. A `step` of 0 stays on the
 * current square. A `step` of 1 first moves down to the next square, which must be on the map and
 * empty. Nothing is read back from the map, so the processor need not finish one object before it
 * starts the next. */
static inline void builder_run_place(struct builder_run *run, const struct fb_kind *kind,
                                     int16_t elevation, size_t step)
{
    struct fb_object *object = *run->next++;
    builder_look_ahead(object);
    run->y += step;
    uint64_t word = run->small_fields + run->y * small_fields_of((struct fb_object){.y = 1}) +
                    (uint16_t)elevation * small_fields_of((struct fb_object){.elevation = 1});
    memcpy((char *)object + offsetof(struct fb_object, x), &word, sizeof word);
    object->kind = kind;
    object->map = run->map;

    /* NOLINTNEXTLINE(performance-no-int-to-ptr): a mask, since a branch could not be predicted. */
    run->top = (struct fb_object *)((uintptr_t)run->top & (step - 1));
    object_push(&run->top, object);
    run->column[run->y] = object;
}

static inline void builder_run_end(struct builder *builder, const struct builder_run *run)
{
    builder->spares_used = BUILDER_SPARES - builder_run_room(run);
}

/* Changes one attribute of an object that is on the map, at any depth. The object's kind must be
 * its archetype's, or have no other user. Returns false, with nothing changed, if memory ran
 * out. */
bool fbi_builder_set(struct builder *builder, struct fb_object *object,
                     const struct setting *setting);

#endif
