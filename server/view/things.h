/* things.h - objects as players meet them: by name, underfoot or in their packs. */
#ifndef SERVER_VIEW_THINGS_H
#define SERVER_VIEW_THINGS_H

#include <firebreak/buffer.h>
#include <firebreak/map.h>
#include <firebreak/object.h>

/* As fb_object_head(), for an object that is only being looked at. */
static inline const struct fb_object *thing_head(const struct fb_object *object)
{
    return object->flags & FB_OBJECT_TAIL ? object->head : object;
}

/* Whether a walker sets this part of an object off by stepping on it. */
static inline bool thing_fires_underfoot(const struct fb_object *part)
{
    return fb_object_traits(part)->move_on & FB_MOVE_WALK;
}

/* A search for an item looks at this many things of a pile, so that a hoard costs it no more than
 * that. The highest published pile has 269. */
enum { PILE_DEPTH = 1000 };

/* The next object down a square's pile. Once `*left` has been counted down, items are skipped. */
static inline struct fb_object *thing_below(const struct fb_object *object, int *left)
{
    return --*left > 0 ? object->below : fb_map_skip_items(object);
}

/* Whether it would be seen, if no floor lay over it. */
bool thing_is_shown(const struct fb_object *object);
bool thing_can_be_taken(const struct fb_object *object);
bool thing_is_container(const struct fb_object *object);

/* Whether its `msg` begins with an at sign. Such a text holds answers, and is not shown as it is.
 */
bool thing_has_dialogue(const struct fb_object *object);

/* How many pieces it is: at least 1. */
int64_t thing_count(const struct fb_object *object);

/* With all its pieces and all that it holds. */
double thing_kilograms(const struct fb_object *object);

/* Appends "sword of Dawn", or "3 apples". */
void thing_append_name(struct fb_buffer *out, const struct fb_object *object);

/* A shop's goods are unpaid until they are carried over its mat. A player locks what they do not
 * mean to drop. A label is the name, and after it the notes that apply. */
#define UNPAID_NOTE "(unpaid)"
#define LOCKED_NOTE "(locked)"
bool thing_is_unpaid(const struct fb_object *object);
bool thing_is_locked(const struct fb_object *object);
void thing_append_label(struct fb_buffer *out, const struct fb_object *object);

/* Step through what a player can make out in a list, from its top: the things that are shown, down
 * to the first floor, and no players. Both return NULL after the last. */
struct fb_object *thing_first(struct fb_object *top);
struct fb_object *thing_next(const struct fb_object *object);

/* Appends a line for each of those, indented. A very long list is cut short, and says so. */
void thing_append_list(struct fb_buffer *out, struct fb_object *top);

/* -------------------------------------------------------------------------------------------------
 * Which thing a player means by a name. Whatever is shown for a thing finds it: with or
 * without its count and its title, in any case, and cut short. So do the words of its title. */

/* How well a name fits an object. An empty name fits everything wholly. FIT_PART is any part of
 * what is shown, and FIT_NAME_PART one that is more than a title. */
enum fit { FIT_NONE, FIT_PART, FIT_NAME_PART, FIT_ARCHETYPE, FIT_WHOLE };

/* One name, to be tried on many objects. If memory runs out, nothing fits. */
struct search {
    struct fb_buffer wanted, candidate; /* Folded. */
    long count;                         /* That the name begins with, or 0. */
    size_t after_count;                 /* Where the rest of it then begins. */
    const struct fb_kind *last_kind;    /* A hoard is mostly runs of one kind. */
    enum fit last_fit;
};

/* The search remembers the last kind by its address, so no object of the list that is searched may
 * be given a new kind before search_end(). */
struct search search_begin(const char *name);
enum fit search_fit(struct search *search, const struct fb_object *object);
void search_end(struct search *search);

/* The topmost of the things that fit best, and at least as well as `least`, or NULL. `test` may be
 * NULL. */
struct fb_object *search_list(struct fb_object *top, const char *name, enum fit least,
                              bool (*test)(const struct fb_object *));

#endif
