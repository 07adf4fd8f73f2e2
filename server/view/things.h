/* things.h - objects as players meet them: by name, underfoot or in their packs. */
#ifndef SERVER_VIEW_THINGS_H
#define SERVER_VIEW_THINGS_H

#include <firebreak/buffer.h>
#include <firebreak/map.h>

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

/* How many pieces it is: at least 1. */
int64_t thing_count(const struct fb_object *object);

/* With all its pieces and all that it holds. */
double thing_kilograms(const struct fb_object *object);

/* What several pieces of it are called. */
const char *thing_plural(const struct fb_object *object);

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

#endif
