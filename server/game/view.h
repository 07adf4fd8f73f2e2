/* view.h - what a player can see: the squares around, across tile edges, in line of sight.
 * A view borrows the objects, so it lasts only until something changes. */
#ifndef SERVER_GAME_VIEW_H
#define SERVER_GAME_VIEW_H

#include <firebreak/site.h>

struct looks;

enum { SIGHT_RADIUS = 12, VIEW_SIDE = 2 * SIGHT_RADIUS + 1 };

struct view_square {
    const struct fb_object *shown; /* What stands out most, or NULL if the square is bare. */
    bool exists, opaque, seen;
};

struct view {
    const struct fb_object *viewer;
    struct looks *looks;
    int radius_x, radius_y;                           /* Each at most SIGHT_RADIUS. */
    struct view_square squares[VIEW_SIDE][VIEW_SIDE]; /* By x and then y, from the north-west. */
};

/* Fills in the squares around `view->viewer`, as far as the radii say. */
void view_survey(struct view *view);

#endif
