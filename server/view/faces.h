/* faces.h - how objects and squares look to a graphical client. Loop thread only.
 *
 * A face is the name of a picture. It is given a number when it is first met, and keeps that number
 * as long as the table of faces lasts. 0 means no picture. A face has one number for its still
 * form, and another for each animation that it is shown with. */
#ifndef SERVER_VIEW_FACES_H
#define SERVER_VIEW_FACES_H

#include <firebreak/edit.h>
#include <firebreak/object.h>

#include "server/view/symbols.h"

/* Crossfire's archetypes give this face to what should not be drawn. */
#define BLANK_FACE "blank.111"

/* The most faces that Crossfire's client accepts. Crossfire's world has 6298. Any beyond the limit
 * are not drawn. */
enum { LAST_FACE = 9999 };

/* A face's name, and enough of the first object that had it to draw a picture if the world has
 * none. */
struct face {
    const char *name;
    struct symbol symbol;
    struct fb_traits traits;
    bool is_person, is_open_pit;
    int width, height;     /* In squares. */
    const char *animation; /* The name of an animation that runs all the time, or NULL. */
    uint8_t frame_ticks;   /* How long each of its frames is shown. */
    uint16_t motion;       /* The animated faces have numbers of their own too, from 1. */
};

/* `archetypes` and `symbols` must outlive the table. Returns NULL if memory ran out. */
struct faces *faces_create(const struct fb_archetypes *archetypes, struct symbols *symbols);
void faces_free(struct faces *faces); /* Accepts NULL. */

/* Returns 0 if the object is not drawn, or if memory ran out. */
uint16_t faces_number(struct faces *faces, const struct fb_object *object);

/* Numbers the still face called `name`, which is a frame of the animation of `face`. Returns 0 if
 * it is not drawn, or if memory ran out. */
uint16_t faces_frame(struct faces *faces, const struct face *face, const char *name);

/* `number` came from faces_number() or faces_frame(), and is not 0. The face lasts as long as the
 * table. */
const struct face *faces_at(const struct faces *faces, uint16_t number);

/* Parts that share one face are one big picture, which hangs from their south-east corner. This is
 * the offset from a part to that corner. It is 0,0 for most objects. */
struct corner {
    uint8_t dx, dy;
};

/* The layers of pictures on a square, from the bottom up. Fixtures and items have two each. */
enum { LAYER_FLOOR, LAYER_FIXTURES, LAYER_ITEMS = 3, LAYER_CREATURE = 5, LAYERS };

/* The pictures on one square. It has no padding, so two can be compared as bytes. */
struct layers {
    uint16_t faces[LAYERS];
    struct corner corner; /* The offset to the corner of a big picture that covers this square. */
    uint8_t glow;         /* How many squares its light reaches. */
    uint8_t light;        /* How much light falls on it. Only a view sets this. */
};

/* The layers of the square whose top object is `top`, which is NULL for a bare square. */
struct layers layers_of(struct faces *faces, const struct fb_object *top);

/* How far an object's light reaches. A player shines with whatever is in the pack. */
uint8_t glow_of(const struct fb_object *object);

/* glow_remember() caches the glow of a body, so that glow_of() need not search what it carries.
 * Call glow_forget() whenever what it carries changes. */
void glow_remember(struct fb_world *world, struct fb_object *body);
void glow_forget(struct fb_world *world, struct fb_object *body);

#endif
