/* object.h - making, linking and freeing objects. None of this knows of maps or of the store. */
#ifndef COMMON_OBJECT_OBJECT_H
#define COMMON_OBJECT_OBJECT_H

#include <firebreak/heap.h>
#include <firebreak/object.h>

#include "common/object/kind.h"

#define OBJECT_LAYOUT FB_LAYOUT_OF(struct fb_object)

/* The heaps that objects may have come from, by the number that each object carries. A slot is
 * filled before its first object is made and cleared after its last is freed, so whoever has an
 * object may read its slot from any thread. */
struct heap_table {
    struct fb_heap *heaps[UINT8_MAX + 1];
};

/* The heap and the group that new objects are allocated from. */
struct origin {
    const struct heap_table *table;
    struct fb_group *group;
    uint8_t heap;
};

static inline struct fb_heap *origin_heap(const struct origin *origin)
{
    return origin->table->heaps[origin->heap];
}

/* origin_alloc() and free_uncached() are for the parts of a map that come in every size. They
 * bypass the thread's slot cache, whose unused slots would leave gaps in the map, and keep its
 * blocks from emptying after it has gone. */
static inline void *origin_alloc(const struct origin *origin, struct fb_layout layout)
{
    void *memory;
    return fb_heap_alloc_many(origin_heap(origin), origin->group, layout, &memory, 1) ? memory
                                                                                      : NULL;
}

static inline void free_uncached(struct fb_heap *heap, void *memory, struct fb_layout layout)
{
    fb_heap_free_many(heap, &memory, 1, layout);
}

/* Puts `object` on top of the list whose top is `*top`. The caller sets its map or holder. */
static inline void object_push(struct fb_object **top, struct fb_object *object)
{
    /* The branch predictor cannot guess whether a list is empty, so there is no branch: an object
     * with nothing below it points at itself for a moment. */
    struct fb_object *below = *top;
    (below ? below : object)->above = object;
    object->above = NULL;
    object->below = below;
    *top = object;
}

/* Puts an unlinked object on top of the inventory of `holder`. */
static inline void object_hold(struct fb_object *holder, struct fb_object *object)
{
    object->flags |= FB_OBJECT_HELD;
    object->holder = holder;
    object_push(&holder->inventory, object);
}

/* Whether it stays above what is put on its square, as a cloud does. */
static inline bool object_hovers(const struct fb_object *object)
{
    return fb_object_is(object, FB_TRAIT_NO_PICK) && !fb_object_is(object, FB_TRAIT_FLOOR) &&
           fb_object_traits(object)->move_type & (FB_MOVE_FLY_LOW | FB_MOVE_FLY_HIGH);
}

/* Whether it could be picked up. */
static inline bool object_is_item(const struct fb_object *object)
{
    return fb_object_is(object, FB_TRAIT_HAS_WEIGHT) &&
           !fb_object_is(object,
                         FB_TRAIT_NO_PICK | FB_TRAIT_FLOOR | FB_TRAIT_ALIVE | FB_TRAIT_HAS_PARTS);
}

/* Its `nrof`, and at least 1. */
static inline int64_t object_pieces(const struct fb_object *object)
{
    int64_t count = fb_object_int(object, FB_KEY_NROF);
    return count > 1 ? count : 1;
}

/* Whether it, or anything that it holds, may be unique. */
bool fbi_object_has_unique(const struct fb_object *object);

/* Takes `object` out of the list whose top is `*top`. */
void fbi_object_unlink(struct fb_object **top, struct fb_object *object);

/* Takes `object` out of the list whose top is `*top`, or out of a container that is in that list
 * at any depth. */
static inline void object_unlink_nested(struct fb_object **top, struct fb_object *object)
{
    fbi_object_unlink(object->flags & FB_OBJECT_HELD ? &object->holder->inventory : top, object);
}

/* Makes the list whose top is `contents` the inventory of `holder`, which has none. */
void fbi_object_adopt(struct fb_object *holder, struct fb_object *contents);

/* Counts the object and all that it holds. */
size_t fbi_object_count(const struct fb_object *object);

/* An unlinked object that differs in nothing from its archetype, or NULL if memory ran out. */
struct fb_object *fbi_object_new(const struct origin *origin, const struct fb_archetype *archetype);

/* A kind with no users yet, or NULL if memory ran out. */
struct kind *fbi_kind_new(const struct origin *origin, const struct fb_archetype *archetype,
                          const struct setting *settings, size_t count);

/* Like fbi_kind_new(), from an image that fbi_kind_image_is_sound() has accepted. */
struct kind *fbi_kind_copy(const struct origin *origin, const struct fb_archetype *archetype,
                           const struct kind_image *image);

/* Counts one user fewer, and frees the kind after the last. Returns the bytes that it freed. */
size_t fbi_kind_release(const struct heap_table *table, const struct fb_kind *kind);

/* Gives the object a new kind, in which `setting` replaces any other of its key. If memory ran out
 * it returns false and nothing has changed. */
bool fbi_object_set(const struct origin *origin, struct fb_object *object,
                    const struct setting *setting);

/* Calls fbi_object_set() for `nrof`. */
bool fbi_object_set_pieces(const struct origin *origin, struct fb_object *object, int64_t count);

/* Gives `object` the value that `after` has for each key, other than `nrof`, in which `after`
 * differs from `before`. It loses its own `nrof` if only `before` has one. Returns false if memory
 * ran out. */
bool fbi_object_merge_keys(const struct origin *origin, struct fb_object *object,
                           const struct fb_object *before, const struct fb_object *after);

/* Whether `a` and `b` have the same value, inherited or not, for the key of `attribute`, which
 * belongs to `kind`. They always agree on `nrof`. */
bool fbi_objects_agree_on(const struct fb_object *a, const struct fb_object *b,
                          const struct kind *kind, const struct attribute *attribute);

/* Collects objects so that the heap frees many in one call. They must have no handles, and whatever
 * points to them is left as it is. */
struct free_batch {
    const struct heap_table *table;
    uint8_t heap;
    size_t count;
    size_t kind_bytes; /* Of the kinds that have lost their last user. */
    void *objects[256];
};

void fbi_free_batch_begin(struct free_batch *batch, const struct heap_table *table);

/* Takes `top`, everything below it, and all that they hold. Accepts NULL. */
void fbi_free_batch_add(struct free_batch *batch, struct fb_object *top);
void fbi_free_batch_flush(struct free_batch *batch);

/* Frees one list through a batch of its own. Returns the bytes of the kinds that it freed. */
size_t fbi_objects_free(const struct heap_table *table, struct fb_object *top);

#endif
