/* faces.h - numbers for the pictures that objects name. Loop thread only.
 *
 * A face is numbered when it is first met and keeps its number. 0 is no picture. One picture
 * has a number for where it stands still, and another for each way in which it is animated. */
#ifndef SERVER_VIEW_FACES_H
#define SERVER_VIEW_FACES_H

#include "server/view/symbols.h"

/* Crossfire's archetypes give this face to what should not be drawn. */
#define BLANK_FACE "blank.111"

/* The most that Crossfire's client takes. Its own world has 6298; any beyond this are not drawn. */
enum { LAST_FACE = 9999 };

/* A face's name, and enough of the first object that had it to draw a picture if the world has
 * none. */
struct face {
    const char *name;
    struct symbol symbol;
    struct fb_traits traits;
    int width, height;     /* In squares. */
    const char *animation; /* The name of one that runs all the time, or NULL. */
    uint8_t frame_ticks;   /* How long each of its frames is shown. */
    uint16_t motion;       /* Those that have an animation are also numbered, from 1. */
};

/* Both must outlive it. Returns NULL if memory ran out. */
struct faces *faces_create(const struct fb_archetypes *archetypes, struct symbols *symbols);
void faces_free(struct faces *faces); /* Accepts NULL. */

/* Returns 0 if the object is not drawn, or if memory ran out. */
uint16_t faces_number(struct faces *faces, const struct fb_object *object);

/* The still face called `name`, as a frame of the animation of `face`. Returns 0 as above. */
uint16_t faces_frame(struct faces *faces, const struct face *face, const char *name);

/* For a number that either of those gave, other than 0. It lasts as long as `faces`. */
const struct face *faces_at(const struct faces *faces, uint16_t number);

/* Parts that share one face are one big picture, which hangs from their south-east corner. This is
 * the offset from a part to that corner. It is 0,0 for most objects. */
struct corner {
    uint8_t dx, dy;
};

struct corner face_corner(const struct fb_object *object);

#endif
