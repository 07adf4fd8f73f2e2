/* things.h - objects as players meet them: by name, underfoot or in their packs.
 *
 * Nothing here changes an object. An object that is returned is borrowed from the list that it is
 * in. Loop thread only. */
#ifndef SERVER_VIEW_THINGS_H
#define SERVER_VIEW_THINGS_H

#include <firebreak/buffer.h>
#include <firebreak/map.h>
#include <firebreak/object.h>

/* Like fb_object_head(), for a const object. */
static inline const struct fb_object *thing_head(const struct fb_object *object)
{
    return object->flags & FB_OBJECT_TAIL ? object->head : object;
}

/* Whether a walker sets this part of an object off by stepping on it. */
static inline bool thing_fires_underfoot(const struct fb_object *part)
{
    return fb_object_traits(part)->move_on & FB_MOVE_WALK;
}

/* A search for an item looks at no more than this many objects of a pile, so that a huge pile
 * cannot make it slow. The highest pile on Crossfire's published maps has 269. */
enum { PILE_DEPTH = 1000 };

/* The next object down a square's pile. Start with `*left` at PILE_DEPTH. Each call counts it down,
 * and once it has run out plain items are skipped. */
static inline struct fb_object *thing_below(const struct fb_object *object, int *left)
{
    return --*left > 0 ? object->below : fb_map_skip_items(object);
}

/* Whether the object would be seen, if no floor lay over it. */
bool thing_is_shown(const struct fb_object *object);
bool thing_can_be_taken(const struct fb_object *object);
bool thing_is_container(const struct fb_object *object);

/* Whether the object's `msg` begins with `@`. Such a message holds the answers to what players say,
 * and is never shown whole. */
bool thing_has_dialogue(const struct fb_object *object);

/* How many pieces a stack has, which is at least 1. */
int64_t thing_count(const struct fb_object *object);

/* The weight of all the object's pieces and of all that it holds. */
double thing_kilograms(const struct fb_object *object);

/* Appends "sword of Dawn", or "3 apples". */
void thing_append_name(struct fb_buffer *out, const struct fb_object *object);

/* A shop's goods are unpaid until they are carried over its mat. A player locks what they do not
 * mean to drop. An object's label is its name, followed by whichever of these notes apply. */
#define UNPAID_NOTE "(unpaid)"
#define LOCKED_NOTE "(locked)"
bool thing_is_unpaid(const struct fb_object *object);
bool thing_is_locked(const struct fb_object *object);
void thing_append_label(struct fb_buffer *out, const struct fb_object *object);

/* Step through what a player can make out in a list, from its top: the things that are shown, down
 * to the first floor, and no players. Both return NULL after the last. */
struct fb_object *thing_first(struct fb_object *top);
struct fb_object *thing_next(const struct fb_object *object);

/* Appends an indented line for each thing that thing_first() and thing_next() give. A very long
 * list is cut short, and says so. */
void thing_append_list(struct fb_buffer *out, struct fb_object *top);

/* -------------------------------------------------------------------------------------------------
 * Finding a thing by name.
 *
 * A player may type whatever is shown for a thing: with or without its count and its title, in any
 * case, and cut short. The words of its title find it too. */

/* How well a typed name fits an object, from worst to best. FIT_PART matches only words of the
 * title, FIT_NAME_PART a part of the name, and FIT_ARCHETYPE the archetype's whole name. An empty
 * name fits every object as FIT_WHOLE. */
enum fit { FIT_NONE, FIT_PART, FIT_NAME_PART, FIT_ARCHETYPE, FIT_WHOLE };

/* One name, to be tried on many objects. If memory runs out, nothing fits. */
struct search {
    struct fb_buffer wanted, candidate; /* Folded. */
    long count;                         /* The count that the typed name begins with, or 0. */
    size_t after_count;                 /* The offset in `wanted` of what follows that count. */
    const struct fb_kind *last_kind;    /* A huge pile is mostly runs of one kind. */
    enum fit last_fit;
};

/* The search remembers the last kind by its address, so no object of the list that is searched may
 * be given a new kind before search_end(). */
struct search search_begin(const char *name);
enum fit search_fit(struct search *search, const struct fb_object *object);
void search_end(struct search *search);

/* Of the things in a list that fit `name` best, returns the topmost. Returns NULL if none fits at
 * least as well as `least`. Unless `test` is NULL, only the things that pass it count. */
struct fb_object *search_list(struct fb_object *top, const char *name, enum fit least,
                              bool (*test)(const struct fb_object *));

#endif
