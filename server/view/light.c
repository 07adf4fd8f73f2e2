/* What a view in pictures needs beyond sight: darkness, lamps, and the corners of big pictures. */
#include "server/view/view.h"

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

static void shine(const struct view *view, struct layers squares[VIEW_SIDE][VIEW_SIDE], int from_x,
                  int from_y, int reach)
{
    for (int dx = -reach - 1; dx <= reach + 1; dx++) {
        for (int dy = -reach - 1; dy <= reach + 1; dy++) {
            if (!contains(view, from_x + dx, from_y + dy))
                continue;
            int distance = MAX(abs(dx), abs(dy)) + MIN(abs(dx), abs(dy)) / 2;
            int light = MIN(FULL_LIGHT, (reach + 2 - distance) * LIGHT_STEP * 3 / 2);
            struct layers *layers = &squares[from_x + dx][from_y + dy];
            layers->light = (uint8_t)MAX(layers->light, light);
        }
    }
}

static void light_lamps(const struct view *view, struct layers squares[VIEW_SIDE][VIEW_SIDE])
{
    uint8_t carried = glow_of(view->viewer);
    shine(view, squares, view->radius_x, view->radius_y, MAX(carried, NIGHT_SIGHT));
    for (int x = 0; x <= 2 * view->radius_x; x++)
        for (int y = 0; y <= 2 * view->radius_y; y++)
            if (squares[x][y].glow && grid_has(&view->seen, x, y))
                shine(view, squares, x, y, squares[x][y].glow);
}

void view_light(const struct view *view, struct layers squares[VIEW_SIDE][VIEW_SIDE])
{
    for (int x = 0; x <= 2 * view->radius_x; x++)
        for (int y = 0; y <= 2 * view->radius_y; y++)
            squares[x][y] = view->summaries[view->squares[x][y]].layers;
    int ambient = FULL_LIGHT - view->viewer->map->darkness * LIGHT_STEP;
    if (ambient < FULL_LIGHT)
        light_lamps(view, squares);

    /* A corner lies to the south-east, so the loop reaches it after every square that points to it.
     */
    struct grid shown = view->seen;
    for (int x = 0; x <= 2 * view->radius_x; x++) {
        for (int y = 0; y <= 2 * view->radius_y; y++) {
            struct layers *layers = &squares[x][y];
            bool is_shown = grid_has(&shown, x, y) && view->squares[x][y] != NO_SQUARE;
            layers->light = is_shown ? (uint8_t)MAX(layers->light, ambient) : 0;

            /* A client draws a building only if it is shown the square of the picture's corner. */
            int corner_x = x + layers->corner.dx, corner_y = y + layers->corner.dy;
            if ((corner_x != x || corner_y != y) && layers->light &&
                contains(view, corner_x, corner_y)) {
                struct layers *corner = &squares[corner_x][corner_y];
                grid_add(&shown, corner_x, corner_y);
                corner->light = MAX(corner->light, LIGHT_STEP);
            }
        }
    }
}
