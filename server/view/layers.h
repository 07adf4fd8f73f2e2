/* layers.h - a square as layers of pictures. Loop thread only. */
#ifndef SERVER_VIEW_LAYERS_H
#define SERVER_VIEW_LAYERS_H

#include <firebreak/edit.h>

#include "server/view/faces.h"

/* From the bottom up. Fixtures and items have two layers each. */
enum { LAYER_FLOOR, LAYER_FIXTURES, LAYER_ITEMS = 3, LAYER_CREATURE = 5, LAYERS };

enum { FULL_LIGHT = 255 };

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
