/* paint.h - the two ways to paint a tile, for the files of this folder. Each gives the colour of
 * one point, where a tile is TILE points across. */
#ifndef SERVER_NET_ART_PAINT_H
#define SERVER_NET_ART_PAINT_H

#include "server/view/faces.h"

#include <stdbool.h>

enum { TILE = 32 };

/* An animation that the server draws has this many frames, numbered from 0. */
enum { PHASES = 4 };

/* All zeroes is clear. */
struct rgba {
    uint8_t red, green, blue, alpha;
};

/* tiles.c */
struct rgba paint_shade(struct rgba colour, int percent);
int paint_noise(int x, int y, int range); /* From 0 up to `range`, and fixed for each point. */

/* Whether the face's name, or a part of it after an underscore, is one of the `words`. */
bool face_is_any(const struct face *face, const char *words);

/* textures.c. A texture fills its square and joins up with its neighbours. */
typedef struct rgba texture(struct rgba colour, int x, int y);
texture *texture_for(const struct face *face); /* NULL if it is neither ground nor wall. */

/* How far down its texture has run in a phase: 0 unless it is water. */
int texture_drift(texture *surface, int phase);

/* figures.c. A figure stands on whatever is under it. In a later phase, flames and jets flicker. */
const struct shape *figure_for(const struct face *face);
struct rgba figure_paint(const struct shape *figure, struct rgba colour, double x, double y,
                         int phase);

#endif
