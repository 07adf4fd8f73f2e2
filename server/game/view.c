#include "server/game/view.h"

#include <stdlib.h>
#include <string.h>

static struct view_square survey_square(const struct fb_object *top)
{
    struct view_square square = {.exists = true};
    bool under_floor = false;
    for (const struct fb_object *object = top; object; object = object->below) {
        unsigned traits = fb_object_traits(object)->flags;
        square.opaque |= (traits & FB_TRAIT_BLOCKS_VIEW) != 0;
        if (object->flags & FB_OBJECT_TRANSIENT) {
            square.shown = object;
        } else if (!under_floor && !(traits & (FB_TRAIT_INVISIBLE | FB_TRAIT_PLACEHOLDER))) {
            /* The topmost thing stands out, unless somebody is standing in the pile. */
            if (!square.shown ||
                (traits & FB_TRAIT_ALIVE && !fb_object_is(square.shown, FB_TRAIT_ALIVE)))
                square.shown = object;
            under_floor = traits & FB_TRAIT_FLOOR;
        }
    }
    return square;
}

static void survey_patch(void *context, const struct fb_patch *patch)
{
    struct view *view = context;
    for (int x = 0; patch->map && x < patch->width; x++)
        for (int y = 0; y < patch->height; y++)
            view->squares[patch->left + x][patch->top + y] =
                survey_square(fb_map_top(patch->map, patch->x + x, patch->y + y));
}

/* Sight is symmetric shadowcasting: each quarter of the view is swept row by row, outwards, between
 * two slopes that narrow as walls cut in. Whoever can be seen can see back. */
struct quarter {
    struct view *view;
    int forward_x, forward_y;
    int depth, breadth; /* How far the view reaches ahead, and to either side. */
};

struct slope {
    int rise, run;
};

static int floor_divide(int dividend, int divisor)
{
    return dividend / divisor - (dividend % divisor < 0);
}

static void sweep(const struct quarter *quarter, int row, struct slope from, struct slope to)
{
    if (row > quarter->depth)
        return;
    struct view *view = quarter->view;
    int first = floor_divide(2 * row * from.rise + from.run, 2 * from.run);
    int last = -floor_divide(-2 * row * to.rise + to.run, 2 * to.run);
    first = first < -quarter->breadth ? -quarter->breadth : first;
    last = last > quarter->breadth ? quarter->breadth : last;

    bool in_shadow = true;
    for (int column = first; column <= last; column++) {
        struct view_square *square = &view->squares[view->radius_x + row * quarter->forward_x +
                                                    column * abs(quarter->forward_y)]
                                                   [view->radius_y + row * quarter->forward_y +
                                                    column * abs(quarter->forward_x)];
        bool wall = square->opaque || !square->exists;
        square->seen |=
            wall || (column * from.run >= row * from.rise && column * to.run <= row * to.rise);

        struct slope edge = {2 * column - 1, 2 * row};
        if (wall && !in_shadow)
            sweep(quarter, row + 1, from, edge);
        else if (!wall && in_shadow && column > first)
            from = edge;
        in_shadow = wall;
    }
    if (!in_shadow)
        sweep(quarter, row + 1, from, to);
}

void view_survey(struct view *view)
{
    const struct fb_object *viewer = view->viewer;
    int radius_x = view->radius_x, radius_y = view->radius_y;
    memset(view->squares, 0, sizeof view->squares);
    fb_place_cover(
        (struct fb_place){fb_map_site(viewer->map), viewer->x - radius_x, viewer->y - radius_y},
        2 * radius_x + 1, 2 * radius_y + 1, survey_patch, view);

    view->squares[radius_x][radius_y].shown = viewer;
    view->squares[radius_x][radius_y].seen = true;
    const struct quarter quarters[] = {
        {view, 0, -1, radius_y, radius_x},
        {view, 0, 1, radius_y, radius_x},
        {view, -1, 0, radius_x, radius_y},
        {view, 1, 0, radius_x, radius_y},
    };
    for (size_t i = 0; i < 4; i++)
        sweep(&quarters[i], 1, (struct slope){-1, 1}, (struct slope){1, 1});
}
