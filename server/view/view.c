#include "server/view/view.h"

_Static_assert(VIEW_SIDE *VIEW_SIDE <= TEMPORARY_SUMMARIES,
               "a whole view may have temporary numbers");

struct reading {
    struct view *view;
    struct summaries *summaries;
};

static void read_patch(void *context, const struct fb_patch *patch)
{
    struct reading *reading = context;
    if (patch->map)
        summaries_read(reading->summaries, patch, &reading->view->squares[patch->left][patch->top],
                       VIEW_SIDE);
}

void view_make(struct view *view, struct summaries *summaries, const struct fb_object *viewer,
               int radius_x, int radius_y)
{
    *view = (struct view){.viewer = viewer,
                          .radius_x = radius_x,
                          .radius_y = radius_y,
                          .summaries = summaries_items(summaries)};
    struct fb_place corner = {fb_map_site(viewer->map), viewer->x - radius_x, viewer->y - radius_y};
    fb_place_cover(corner, 2 * radius_x + 1, 2 * radius_y + 1, read_patch,
                   &(struct reading){view, summaries});

    struct grid walls = {0};
    for (int x = 0; x <= 2 * radius_x; x++) {
        uint32_t column = 0;
        for (int y = 2 * radius_y; y >= 0; y--)
            column = 2 * column + view->summaries[view->squares[x][y]].opaque;
        walls.columns[x] = column;
    }
    view->seen = sight_from(&walls, radius_x, radius_y);
}
