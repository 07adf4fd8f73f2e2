/* view.h - what a player can see: the squares around, across tile edges, in line of sight.
 * A view lasts only until the next one is made. Loop thread only. */
#ifndef SERVER_VIEW_VIEW_H
#define SERVER_VIEW_VIEW_H

#include "server/view/sight.h"
#include "server/view/summary.h"

enum { SIGHT_RADIUS = 12, VIEW_SIDE = 2 * SIGHT_RADIUS + 1 };

/* Squares are counted from the north-west, so the viewer stands on radius_x,radius_y. */
struct view {
    const struct fb_object *viewer;
    int radius_x, radius_y;
    const struct summary *summaries;
    uint16_t squares[VIEW_SIDE][VIEW_SIDE]; /* Indices into those, by x and then y. */
    struct grid seen;
};

/* Each radius is at most SIGHT_RADIUS. */
void view_make(struct view *view, struct summaries *summaries, const struct fb_object *viewer,
               int radius_x, int radius_y);

/* The view in pictures, each with its light, which is 0 where nothing can be made out. */
void view_light(const struct view *view, struct layers squares[VIEW_SIDE][VIEW_SIDE]);

#endif
