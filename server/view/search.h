/* search.h - which thing a player means by a name. Whatever is shown for a thing finds it: with or
 * without its count and its title, in any case, and cut short. So do the words of its title. */
#ifndef SERVER_VIEW_SEARCH_H
#define SERVER_VIEW_SEARCH_H

#include <firebreak/buffer.h>
#include <firebreak/object.h>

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
