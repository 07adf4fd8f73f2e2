/* collage.h - a square as layers of pictures. Loop thread only. */
#ifndef SERVER_GAME_COLLAGE_H
#define SERVER_GAME_COLLAGE_H

#include "server/game/faces.h"

/* From the bottom up. Fixtures and items have two layers each. */
enum { LAYER_FLOOR, LAYER_FIXTURES, LAYER_ITEMS = 3, LAYER_CREATURE = 5, LAYERS };

enum { FULL_LIGHT = 255 };

/* It has no padding, so collages are compared as bytes. */
struct collage {
    uint16_t faces[LAYERS];
    struct corner corner; /* Of a big picture that covers this square. */
    uint8_t glow;         /* How many squares its light reaches. */
    uint8_t light;        /* That falls on it. Only a view sets this. */
};

/* Of the square whose top object is `top`, which may be NULL. */
struct collage collage_of(struct faces *faces, const struct fb_object *top);

/* How far an object's light reaches. A player shines with whatever is in the pack. */
uint8_t collage_glow(const struct fb_object *object);

#endif
