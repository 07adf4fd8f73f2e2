/* faces.h - how objects and squares look to a graphical client. Loop thread only. */
#ifndef SERVER_VIEW_FACES_H
#define SERVER_VIEW_FACES_H

#include <firebreak/edit.h>
#include <firebreak/object.h>

#include "server/view/symbols.h"

/* -------------------------------------------------------------------------------------------------
 * Numbers for the pictures that objects name.
 *
 * A face is numbered when it is first met and keeps its number. 0 is no picture. One picture
 * has a number for where it stands still, and another for each way in which it is animated. */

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

/* -------------------------------------------------------------------------------------------------
 * A square as layers of pictures. */

/* From the bottom up. Fixtures and items have two layers each. */
enum { LAYER_FLOOR, LAYER_FIXTURES, LAYER_ITEMS = 3, LAYER_CREATURE = 5, LAYERS };

/* It has no padding, so two can be compared as bytes. */
struct layers {
    uint16_t faces[LAYERS];
    struct corner corner; /* The way to the corner of a big picture that covers this square. */
    uint8_t glow;         /* How many squares its light reaches. */
    uint8_t light;        /* How much light falls on it. Only a view sets this. */
};

/* Of the square whose top object is `top`, which may be NULL. */
struct layers layers_of(struct faces *faces, const struct fb_object *top);

/* How far an object's light reaches. A player shines with whatever is in the pack. */
uint8_t glow_of(const struct fb_object *object);

/* The first spares glow_of() a search of all that a body carries. Call the second whenever that
 * changes. */
void glow_remember(struct fb_world *world, struct fb_object *body);
void glow_forget(struct fb_world *world, struct fb_object *body);

#endif
