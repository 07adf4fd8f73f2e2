/* view.h - what a player can see: the squares around, across tile edges, in line of sight.
 * A view borrows the objects, so it lasts only until something changes. */
#ifndef SERVER_GAME_VIEW_H
#define SERVER_GAME_VIEW_H

#include <firebreak/site.h>

#include "server/game/collage.h"

enum { SIGHT_RADIUS = 12, VIEW_SIDE = 2 * SIGHT_RADIUS + 1 };

struct view_square {
    /* What stands out most, or NULL if the square is bare. If that differs in nothing from its
     * archetype this may be a stand-in for it, which has a kind and nothing else. */
    const struct fb_object *shown;
    bool exists, opaque, seen;
};

struct view {
    const struct fb_object *viewer;
    struct looks *looks;
    int radius_x, radius_y;                           /* Each at most SIGHT_RADIUS. */
    struct view_square squares[VIEW_SIDE][VIEW_SIDE]; /* By x and then y, from the north-west. */

    /* Room for VIEW_SIDE columns, if the squares are wanted as pictures, or else NULL. A view in
     * pictures has no `shown` to rely on. */
    struct collage (*collages)[VIEW_SIDE];
};

/* Fills in the squares around `view->viewer`, as far as the radii say. */
void view_survey(struct view *view);

/* After a survey in pictures: sets each collage's light, which is 0 where nothing can be made out.
 */
void view_light(struct view *view);

/* Whether the square may hold an exit. It never says no wrongly, and mostly needs no object. */
bool view_may_have_exit(struct fb_map *map, int x, int y);

#endif
