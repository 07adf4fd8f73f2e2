/* name.h - comparing a name that was typed with one that was shown. Any thread.
 *
 * Showing a name changes it: Latin-1 becomes UTF-8, a control character a question mark, and for a
 * graphical client square brackets become round. Typing it changes it again, in case, in spacing
 * and in how accents are composed. Two names that differ only in such ways have the same folded
 * form. */
#ifndef SERVER_BASE_NAME_H
#define SERVER_BASE_NAME_H

#include <firebreak/buffer.h>

/* Appends the folded form of `name`. A space goes before it, unless it or `out` is empty. */
void name_append_folded(struct fb_buffer *out, const char *name);

/* Whether the two have the same folded form. False if memory ran out. */
bool name_is_same(const char *a, const char *b);

/* Whether `typed` is `name` or exactly what a terminal shows for it. This is for paths and
 * archetypes, where case and spacing matter. */
bool name_is_shown_as(const char *name, const char *typed);

/* Whether an exact lookup of `typed` is enough, because showing a name of one line cannot turn any
 * other name into `typed`. */
bool name_is_unambiguous(const char *typed);

#endif
