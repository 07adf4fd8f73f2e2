/* kind.h - one set of attributes, in a single allocation:
 *
 *     | struct kind | struct attribute ... | their names and values, as text |
 *
 * Attributes stay in file order, duplicates too, and keep their text beside their number. So a
 * kind is written back as it was read, and a search from the end finds the value that counts. */
#ifndef COMMON_OBJECT_KIND_H
#define COMMON_OBJECT_KIND_H

#include <firebreak/archetype.h>
#include <firebreak/heap.h>
#include <firebreak/object.h>

#include "common/object/key.h"

#include <stdatomic.h>

struct attribute {
    union number number;
    uint32_t text; /* Offset of the value within the kind. A custom key's name ends just before. */
    uint16_t key;
    uint16_t name_length;
};

struct kind {
    struct fb_kind public;
    /* How many objects have this kind. It is atomic because the loop may keep one of them while a
     * worker frees the map with the others. An archetype's own kind is not counted. */
    _Atomic uint32_t users;
    uint32_t size;
    uint32_t count;
    uint16_t artifact; /* Its index among the artifacts, or 0; see artifact.h. */
    uint8_t heap;
    struct attribute attributes[];
};

static inline struct kind *kind_of(const struct fb_kind *public)
{
    return (struct kind *)public;
}

static inline bool kind_is_plain(const struct fb_kind *kind)
{
    return kind->archetype->kind == kind;
}

/* Whether it is a treasure marker, a shop floor, a chest or a container. */
static inline bool kind_may_have_treasure(const struct fb_kind *kind)
{
    uint8_t type = kind->traits.type;
    return type == FB_TYPE_TREASURE || type == FB_TYPE_SHOP_FLOOR || type == FB_TYPE_CONTAINER;
}

/* How many attributes it sets beyond its archetype's. */
static inline size_t kind_own_count(const struct kind *kind)
{
    return kind_is_plain(&kind->public) ? 0 : kind->count;
}

/* A container, a chest or a treasure marker. */
static inline bool kind_is_container(const struct fb_kind *kind)
{
    return kind->traits.type == FB_TYPE_CONTAINER || kind->traits.type == FB_TYPE_TREASURE;
}

/* Whether it stops a walker for good. Doors, gates and creatures give way. */
static inline bool kind_is_wall(const struct fb_kind *kind)
{
    uint8_t type = kind->traits.type;
    return kind->traits.move_block & FB_MOVE_WALK && !(kind->traits.flags & FB_TRAIT_ALIVE) &&
           type != FB_TYPE_DOOR && type != FB_TYPE_LOCKED_DOOR && type != FB_TYPE_GATE &&
           type != FB_TYPE_TIMED_GATE;
}

/* An object of unknown archetype may turn out to be a unique item or a unique floor when its
 * archetype is back, so until then a reset keeps it. */
#define MAY_BE_UNIQUE (FB_TRAIT_UNIQUE | FB_TRAIT_PLACEHOLDER)

static inline bool kind_may_be_unique_floor(const struct fb_kind *kind)
{
    unsigned flags = kind->traits.flags;
    return flags & FB_TRAIT_PLACEHOLDER || (flags & FB_TRAIT_UNIQUE && flags & FB_TRAIT_FLOOR);
}

/* Whether a load must mark the square of such an object as a mechanism's or as having treasure. */
static inline bool kind_needs_mark(const struct fb_kind *kind)
{
    return fb_kind_is_mechanism(kind) || kind_may_have_treasure(kind);
}

/* Counts one more user of a kind that no other thread has seen, which needs no locked
 * instruction. */
static inline void kind_add_user_unshared(const struct fb_kind *public)
{
    _Atomic uint32_t *users = &kind_of(public)->users;
    if (!kind_is_plain(public))
        atomic_store_explicit(users, atomic_load_explicit(users, memory_order_relaxed) + 1,
                              memory_order_relaxed);
}

/* Undoes kind_add_user_unshared(). The kind must have another user. */
static inline void kind_drop_user_unshared(const struct fb_kind *public)
{
    _Atomic uint32_t *users = &kind_of(public)->users;
    if (!kind_is_plain(public))
        atomic_store_explicit(users, atomic_load_explicit(users, memory_order_relaxed) - 1,
                              memory_order_relaxed);
}

static inline struct fb_layout kind_layout(size_t size)
{
    return (struct fb_layout){(uint32_t)size, _Alignof(struct kind)};
}

static inline const char *attribute_text(const struct kind *kind, const struct attribute *attribute)
{
    return (const char *)kind + attribute->text;
}

static inline const char *attribute_name(const struct kind *kind, const struct attribute *attribute)
{
    return attribute->key == FB_KEY_CUSTOM
               ? attribute_text(kind, attribute) - attribute->name_length - 1
               : fb_key_name(attribute->key);
}

/* Everything in a kind except its archetype. The body has no pointers, so it can be stored in a
 * file. */
struct kind_image {
    struct fb_traits traits;
    uint32_t count;
    uint16_t artifact;
    struct span body; /* The attributes and their text, at any alignment. It is borrowed. */
};

static inline struct kind_image kind_image_of(const struct fb_kind *public)
{
    const struct kind *kind = kind_of(public);
    return (struct kind_image){public->traits,
                               kind->count,
                               kind->artifact,
                               {(const char *)kind->attributes, kind->size - sizeof *kind}};
}

/* Whether a kind that is made from the image would be safe to read. */
bool fbi_kind_image_is_sound(const struct kind_image *image);

size_t fbi_kind_size(const struct setting *settings, size_t count);

/* Builds a kind with no users in `size` zeroed bytes, where `size` is from fbi_kind_size(). If the
 * archetype has no kind yet, the result is the archetype's own kind. */
struct kind *fbi_kind_init(void *memory, size_t size, const struct fb_archetype *archetype,
                           const struct setting *settings, size_t count);

/* The setting that would make `attribute` again. It borrows from the kind. */
struct setting fbi_kind_setting(const struct kind *kind, const struct attribute *attribute);

/* Searches `*kind` and then its archetype's, and leaves `*kind` at the one that has the attribute.
 * `name` matters only to FB_KEY_CUSTOM. Returns NULL if neither has it. It ignores what an
 * artifact supplies. */
const struct attribute *fbi_kind_find(const struct kind **kind, enum fb_key key, const char *name);

#endif
