/* What a view in pictures needs beyond sight: darkness, lamps, and the corners of big pictures. */
#include "server/game/view.h"

#include "common/base/util.h"

#include <stdlib.h>

enum {
    /* Even with no lamp, a player makes out the squares this near. */
    NIGHT_SIGHT = 2,
    /* Light comes in steps, so that a walker changes few squares. Each level of a map's darkness
     * takes one away. */
    LIGHT_STEP = FULL_LIGHT / FB_MAX_DARKNESS,
};

static bool contains(const struct view *view, int x, int y)
{
    return x >= 0 && x <= 2 * view->radius_x && y >= 0 && y <= 2 * view->radius_y;
}

static void shine(struct view *view, int from_x, int from_y, int reach)
{
    for (int dx = -reach - 1; dx <= reach + 1; dx++) {
        for (int dy = -reach - 1; dy <= reach + 1; dy++) {
            if (!contains(view, from_x + dx, from_y + dy))
                continue;
            int distance = MAX(abs(dx), abs(dy)) + MIN(abs(dx), abs(dy)) / 2;
            int light = MIN(FULL_LIGHT, (reach + 2 - distance) * LIGHT_STEP * 3 / 2);
            struct collage *collage = &view->collages[from_x + dx][from_y + dy];
            collage->light = (uint8_t)MAX(collage->light, light);
        }
    }
}

static void light_lamps(struct view *view)
{
    uint8_t carried = collage_glow(view->viewer);
    shine(view, view->radius_x, view->radius_y, MAX(carried, NIGHT_SIGHT));
    for (int x = 0; x <= 2 * view->radius_x; x++)
        for (int y = 0; y <= 2 * view->radius_y; y++)
            if (view->collages[x][y].glow && view->squares[x][y].seen)
                shine(view, x, y, view->collages[x][y].glow);
}

void view_light(struct view *view)
{
    int ambient = FULL_LIGHT - view->viewer->map->darkness * LIGHT_STEP;
    if (ambient < FULL_LIGHT)
        light_lamps(view);

    /* A corner lies to the south-east, so this comes to it after every square that points to it. */
    for (int x = 0; x <= 2 * view->radius_x; x++) {
        for (int y = 0; y <= 2 * view->radius_y; y++) {
            struct collage *collage = &view->collages[x][y];
            bool seen = view->squares[x][y].seen && view->squares[x][y].exists;
            collage->light = seen ? (uint8_t)MAX(collage->light, ambient) : 0;

            /* To see any of a building, one must be shown the square that its picture hangs from.
             */
            int corner_x = x + collage->corner.dx, corner_y = y + collage->corner.dy;
            if ((corner_x != x || corner_y != y) && collage->light &&
                contains(view, corner_x, corner_y)) {
                struct collage *corner = &view->collages[corner_x][corner_y];
                view->squares[corner_x][corner_y].seen = true;
                corner->light = MAX(corner->light, LIGHT_STEP);
            }
        }
    }
}
