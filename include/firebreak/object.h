/* object.h - a thing in the world: an archetype plus its differences.
 *
 * An object belongs to the thread that owns its map. Read its fields freely; change it only through
 * edit.h. A pointer to one is borrowed until the end of the tick, and a string from one until the
 * object is next changed. To keep one longer, keep a handle. */
#ifndef FIREBREAK_OBJECT_H
#define FIREBREAK_OBJECT_H

#include <firebreak/archetype.h>
#include <firebreak/key.h>

#include <stdbool.h>

#ifdef __cplusplus
extern "C" {
#endif

struct fb_map;

enum fb_object_flag {
    FB_OBJECT_FREED = 1 << 0,     /* Destroyed, and readable only until the tick ends. */
    FB_OBJECT_HELD = 1 << 1,      /* In an inventory, not on a square. */
    FB_OBJECT_TAIL = 1 << 2,      /* A further part of a multi-part object. Never stored. */
    FB_OBJECT_PLACED = 1 << 3,    /* A player put it down; see fb_object_drop(). */
    FB_OBJECT_TRANSIENT = 1 << 4, /* Not stored with its square: a player's body. */
    FB_OBJECT_HAS_HANDLE = 1 << 5,

    /* On a transient object, FB_OBJECT_SAVED means that nothing that it holds has changed since
     * fb_world_save_holder(). On other objects it is for the library's own use, as
     * FB_OBJECT_INDEXED is on all. */
    FB_OBJECT_SAVED = 1 << 6,
    FB_OBJECT_INDEXED = 1 << 7,
};

#define FB_NO_ELEVATION INT16_MIN

/* A square and an inventory are both lists, entered from the top: the object that came last. */
struct fb_object {
    const struct fb_kind *kind;
    struct fb_object *above, *below;
    union {
        struct fb_map *map;
        struct fb_object *holder; /* With FB_OBJECT_HELD. */
    };
    union {
        struct fb_object *inventory;
        struct fb_object *head; /* With FB_OBJECT_TAIL. */
    };
    int16_t x, y;
    /* A third of all published objects have this custom key. It is kept here because it has too
     * many different values for them to share kinds. */
    int16_t elevation;
    uint8_t flags;
    uint8_t heap; /* Which of its world's heaps it came from. */
};

static inline const struct fb_traits *fb_object_traits(const struct fb_object *object)
{
    return &object->kind->traits;
}

/* Whether it has any of the FB_TRAIT_ bits in `traits`. */
static inline bool fb_object_is(const struct fb_object *object, unsigned traits)
{
    return (object->kind->traits.flags & traits) != 0;
}

/* Whether objects of this kind may act by themselves: monsters, generators and teleporters. */
static inline bool fb_kind_acts(const struct fb_kind *kind)
{
    return kind->traits.flags & (FB_TRAIT_MONSTER | FB_TRAIT_GENERATOR) ||
           kind->traits.type == FB_TYPE_TELEPORTER;
}

static inline bool fb_object_is_actor(const struct fb_object *object)
{
    return fb_kind_acts(object->kind) && !(object->flags & (FB_OBJECT_TAIL | FB_OBJECT_HELD));
}

/* Whether objects of this kind may send or hear signals, or be set off by what comes onto them. */
static inline bool fb_kind_is_mechanism(const struct fb_kind *kind)
{
    switch (kind->traits.type) {
    case FB_TYPE_ALTAR:
    case FB_TYPE_BUTTON:
    case FB_TYPE_CHECKER:
    case FB_TYPE_CREATOR:
    case FB_TYPE_DETECTOR:
    case FB_TYPE_DUPLICATOR:
    case FB_TYPE_GATE:
    case FB_TYPE_LEVER:
    case FB_TYPE_MAGIC_EAR:
    case FB_TYPE_MARKER:
    case FB_TYPE_MOVER:
    case FB_TYPE_PEDESTAL:
    case FB_TYPE_PIT:
    case FB_TYPE_SIGN:
    case FB_TYPE_SPELL_WALL:
    case FB_TYPE_TELEPORTER:
    case FB_TYPE_TIMED_GATE:
    case FB_TYPE_TRAPDOOR:
    case FB_TYPE_TRIGGER:
    case FB_TYPE_TRIGGER_ALTAR:
    case FB_TYPE_TRIGGER_BUTTON:
    case FB_TYPE_TRIGGER_MARKER:
    case FB_TYPE_TRIGGER_PEDESTAL:
        return true;
    default:
        return false;
    }
}

/* The object itself, unless it is a tail. */
static inline struct fb_object *fb_object_head(struct fb_object *object)
{
    return object->flags & FB_OBJECT_TAIL ? object->head : object;
}

/* The top of its inventory. A tail has none. */
static inline struct fb_object *fb_object_contents(const struct fb_object *object)
{
    return object->flags & FB_OBJECT_TAIL ? NULL : object->inventory;
}

/* The outermost holder of the object, or the object itself if nothing holds it. */
struct fb_object *fb_object_root(struct fb_object *object);

/* The lowest object in the list that `object` is in. Accepts NULL. */
struct fb_object *fb_object_bottom(struct fb_object *object);

/* Steps through `root` and all that it holds, at any depth. Returns NULL after the last. */
struct fb_object *fb_object_walk(const struct fb_object *root, const struct fb_object *current);

/* Attributes: the object's own value, or else its archetype's, or else 0 or NULL. Integers, flags
 * and move masks are all read with fb_object_int(). They include what an `artifact` line supplies:
 * the title, weight, damage, `slaying`, `race` and `msg`, and once it is identified, the face. */
int64_t fb_object_int(const struct fb_object *object, enum fb_key key);
double fb_object_float(const struct fb_object *object, enum fb_key key);
const char *fb_object_text(const struct fb_object *object, enum fb_key key);
/* The value of a key that is not built in. An `elevation` that is a plain number is not found here,
 * but in the field of that name. */
const char *fb_object_custom(const struct fb_object *object, const char *name);

enum fb_value_type {
    FB_VALUE_STRING,  /* The rest of the line. If it is empty, it clears the archetype's value. */
    FB_VALUE_TEXT,    /* A block such as `msg`, with a newline after each of its lines. */
    FB_VALUE_INTEGER, /* Also a flag, as 0 or 1, and a move mask. */
    FB_VALUE_FLOAT,
};

/* One line or text block of an object or of an archetype. */
struct fb_attribute {
    enum fb_key key;
    enum fb_value_type type;
    const char *name; /* fb_key_name(), or a custom key's name. */
    const char *text; /* The value as the file spelt it. Never NULL. */
    int64_t integer;  /* As fb_object_int() gives it, or 0 for the other types. */
    double real;      /* As fb_object_float() gives it, or 0 for the other types. */
};

/* The attribute and its strings are borrowed for the call, which must not change the object. */
typedef void fb_attribute_visitor(void *context, const struct fb_attribute *attribute);

/* Visits what the object sets for itself, in the file's order. A key may come more than once, and
 * then the last counts. The position and the inventory are not attributes: read their fields.
 * An `artifact` line is visited, but not what it supplies.
 *
 * Custom keys are strings, except that the `elevation` field comes last as a custom integer. */
void fb_object_each_difference(const struct fb_object *object, fb_attribute_visitor *visit,
                               void *context);

/* Like fb_object_each_difference(), for all that an archetype sets, including a tail's `x` and `y`.
 * Any thread. */
void fb_archetype_each_attribute(const struct fb_archetype *archetype, fb_attribute_visitor *visit,
                                 void *context);

/* Whether two objects are the same apart from their `nrof`, their position and their contents. */
bool fb_object_is_like(const struct fb_object *a, const struct fb_object *b);

/* Never NULL. A tail has its head's name. */
const char *fb_object_name(const struct fb_object *object);

/* The name of its archetype as a file gave it, whether that is known or not. */
const char *fb_object_archetype_name(const struct fb_object *object);

#ifdef __cplusplus
}
#endif

#endif
