#include "common/dungeon/layout.h"

#include "common/base/util.h"
#include "common/dungeon/carve.h"

#include <stdlib.h>
#include <string.h>

/* As in Crossfire: a side under the first is chosen at random between the other two. */
enum { SMALLEST_SIDE = 10, USUAL_SIDE_FROM = 15, USUAL_SIDE_TO = 39 };

/* A smaller half would have no room for one ring of an onion. */
enum { SMALLEST_HALF = 9 };

static bool make_grid(struct grid *grid, int width, int height)
{
    *grid = (struct grid){width, height, calloc((size_t)width, (size_t)height)};
    return grid->cells != NULL;
}

static void replace_grid(struct grid *grid, struct grid by)
{
    free(grid->cells);
    *grid = by;
}

/* The side that becomes about `side` when it is mirrored or expanded. */
static int half_of(int side)
{
    return (side + 1) / 2 | 1;
}

/* Adds the grid's mirror image to its east or south. The two share a wall with one door in it. */
static bool mirror(struct grid *grid, bool is_eastward, struct dice *dice)
{
    struct grid whole;
    if (!make_grid(&whole, is_eastward ? 2 * grid->width - 1 : grid->width,
                   is_eastward ? grid->height : 2 * grid->height - 1))
        return false;
    for (int i = 0; i < grid_area(&whole); i++) {
        struct point point = grid_point(&whole, i);
        if (is_eastward)
            point.x = MIN(point.x, whole.width - 1 - point.x);
        else
            point.y = MIN(point.y, whole.height - 1 - point.y);
        whole.cells[i] = (uint8_t)grid_get(grid, point);
    }
    int along = 1 + 2 * dice_choose(dice, (is_eastward ? grid->height : grid->width) / 2);
    grid_set(&whole,
             is_eastward ? (struct point){grid->width - 1, along}
                         : (struct point){along, grid->height - 1},
             CELL_DOOR);
    replace_grid(grid, whole);
    return true;
}

/* Puts a new row and column between each two. Walls and doors stay one square thick, and passages
 * become three wide. No two doors touch, so each new square beside a door is open or its frame. */
static bool expand(struct grid *grid)
{
    struct grid large;
    if (!make_grid(&large, 2 * grid->width - 1, 2 * grid->height - 1))
        return false;
    for (int i = 0; i < grid_area(&large); i++) {
        struct point point = grid_point(&large, i);
        for (int x = point.x / 2; x <= (point.x + 1) / 2; x++)
            for (int y = point.y / 2; y <= (point.y + 1) / 2; y++)
                if (grid_get(grid, (struct point){x, y}) == CELL_OPEN)
                    large.cells[i] = CELL_OPEN;
        if (point.x % 2 == 0 && point.y % 2 == 0)
            large.cells[i] = (uint8_t)grid_get(grid, (struct point){point.x / 2, point.y / 2});
    }
    replace_grid(grid, large);
    return true;
}

static int choose_side(int64_t asked, bool is_expanded, struct dice *dice)
{
    int side =
        asked < SMALLEST_SIDE ? dice_between(dice, USUAL_SIDE_FROM, USUAL_SIDE_TO) : (int)asked;
    return is_expanded ? half_of(side) : side | 1;
}

static bool draw(struct grid *grid, const struct parameters *parameters, struct dice *dice)
{
    int style = parameters->layout ? (int)parameters->layout
                                   : dice_between(dice, LAYOUT_ROGUE, LAYOUT_STYLES - 1);
    int symmetry = parameters->symmetry ? (int)parameters->symmetry
                                        : dice_between(dice, SYMMETRY_NONE, SYMMETRY_BOTH);
    if (style == LAYOUT_ROGUE)
        symmetry = SYMMETRY_NONE;

    /* A spiral or a snake is all route. At its narrowest it would have no room for anything. */
    bool is_expanded = parameters->is_expanded || style > LAYOUT_ONION;
    int width = choose_side(parameters->width, is_expanded, dice);
    int height = choose_side(parameters->height, is_expanded, dice);
    bool mirrors_x =
        (symmetry == SYMMETRY_X || symmetry == SYMMETRY_BOTH) && half_of(width) >= SMALLEST_HALF;
    bool mirrors_y =
        (symmetry == SYMMETRY_Y || symmetry == SYMMETRY_BOTH) && half_of(height) >= SMALLEST_HALF;

    return make_grid(grid, mirrors_x ? half_of(width) : width,
                     mirrors_y ? half_of(height) : height) &&
           fbi_carve(grid, (enum layout_style)style, dice) &&
           (!mirrors_x || mirror(grid, true, dice)) && (!mirrors_y || mirror(grid, false, dice)) &&
           (!is_expanded || expand(grid));
}

/* A breadth-first search. Both arrays have an entry for each square. */
struct search {
    int *queue;
    int *came_from; /* -1 for a square that was not reached. */
};

/* Returns the open square that is the furthest walk from `start`. */
static int find_furthest(const struct grid *grid, const struct search *search, int start)
{
    memset(search->came_from, -1, (size_t)grid_area(grid) * sizeof *search->came_from);
    search->queue[0] = search->came_from[start] = start;
    int furthest = start;
    for (int taken = 0, count = 1; taken < count; taken++) {
        int here = search->queue[taken];
        if (grid->cells[here] == CELL_OPEN)
            furthest = here;
        for (int side = 0; side < SIDES; side++) {
            int next = grid_index(grid, point_beside(grid_point(grid, here), side, 1));
            if (grid->cells[next] != CELL_WALL && search->came_from[next] < 0) {
                search->came_from[next] = here;
                search->queue[count++] = next;
            }
        }
    }
    return furthest;
}

/* The way back is as far as can be from the middle, which makes the heart of an onion the goal. */
static void find_route(struct layout *layout, const struct search *search)
{
    const struct grid *grid = &layout->grid;
    int middle = grid_area(grid) / 2;
    while (grid->cells[middle] != CELL_OPEN)
        middle = (middle + 1) % grid_area(grid);
    int first = find_furthest(grid, search, middle);
    int last = find_furthest(grid, search, first);

    layout->way_back = grid_point(grid, first);
    layout->way_on = grid_point(grid, last);
    for (int at = last; !layout->is_on_route[at]; at = search->came_from[at])
        layout->is_on_route[at] = true;
}

bool fbi_layout_make(struct layout *layout, const struct parameters *parameters, uint64_t seed)
{
    *layout = (struct layout){0};
    struct dice dice = dice_for(seed, DICE_LAYOUT);
    if (!draw(&layout->grid, parameters, &dice))
        return false;

    size_t area = (size_t)grid_area(&layout->grid);
    layout->is_on_route = calloc(area, sizeof *layout->is_on_route);
    struct search search = {calloc(area, sizeof(int)), calloc(area, sizeof(int))};
    bool ok = layout->is_on_route && search.queue && search.came_from;
    if (ok)
        find_route(layout, &search);
    free(search.queue);
    free(search.came_from);
    return ok;
}

void fbi_layout_free(struct layout *layout)
{
    free(layout->grid.cells);
    free(layout->is_on_route);
}
