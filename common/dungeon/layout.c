/* The shape of a level and the way through it, before any style is applied.
 *
 * A grid of walls is carved into rooms, a maze, an onion, a spiral or a snake. It may then be
 * mirrored and enlarged. Passages run along odd coordinates and walls along even ones, so two
 * passages never touch unless they are meant to. Lastly the exits are put far apart. */
#include "common/dungeon/dungeon.h"

#include <stdlib.h>
#include <string.h>

/* A rectangle of squares, which includes all four of its edges. */
struct box {
    int left, top, right, bottom;
};

/* A random odd number from `least`, which must be odd, to `most`. */
static int odd_between(struct dice *dice, int least, int most)
{
    return least + 2 * dice_choose(dice, (most - least) / 2 + 1);
}

static struct point odd_point_in(struct dice *dice, struct box box)
{
    int x = odd_between(dice, box.left, box.right);
    return (struct point){x, odd_between(dice, box.top, box.bottom)};
}

static struct box inset(const struct grid *grid, int depth)
{
    return (struct box){depth, depth, grid->width - 1 - depth, grid->height - 1 - depth};
}

static void fill(struct grid *grid, struct box box, enum cell cell)
{
    for (int x = box.left; x <= box.right; x++)
        for (int y = box.top; y <= box.bottom; y++)
            grid_set(grid, (struct point){x, y}, cell);
}

/* -------------------------------------------------------------------------------------------------
 * Rooms and corridors. The grid is cut in two again and again, each final part gets a room, and a
 * corridor joins the two sides of each cut. */

/* A part's opposite edges are at least NARROWEST_PART apart, which leaves a room of 3 by 3. A part
 * is cut until they are at most WIDEST_PART apart. */
enum { NARROWEST_PART = 2, WIDEST_PART = 9 };

static void dig(struct grid *grid, struct point from, struct point to)
{
    fill(grid,
         (struct box){MIN(from.x, to.x), MIN(from.y, to.y), MAX(from.x, to.x), MAX(from.y, to.y)},
         CELL_OPEN);
}

static void shrink_span(struct dice *dice, int *first, int *last)
{
    int slack = (*last - *first - NARROWEST_PART) / 2;
    int lost = dice_choose(dice, slack / 2 + 1 + (slack > 0));
    int before = dice_choose(dice, lost + 1);
    *first += 2 * before;
    *last -= 2 * (lost - before);
}

/* Carves the rooms and corridors of `part`, and returns a point in one of those rooms. */
static struct point carve_part(struct grid *grid, struct dice *dice, struct box part)
{
    int width = part.right - part.left, height = part.bottom - part.top;
    if (MAX(width, height) <= WIDEST_PART) {
        shrink_span(dice, &part.left, &part.right);
        shrink_span(dice, &part.top, &part.bottom);
        fill(grid, part, CELL_OPEN);
        return odd_point_in(dice, part);
    }

    struct box first = part, second = part;
    if (width > height) {
        first.right =
            odd_between(dice, part.left + NARROWEST_PART, part.right - NARROWEST_PART - 2);
        second.left = first.right + 2;
    } else {
        first.bottom =
            odd_between(dice, part.top + NARROWEST_PART, part.bottom - NARROWEST_PART - 2);
        second.top = first.bottom + 2;
    }
    struct point from = carve_part(grid, dice, first);
    struct point to = carve_part(grid, dice, second);
    struct point bend =
        dice_choose(dice, 2) ? (struct point){from.x, to.y} : (struct point){to.x, from.y};
    dig(grid, from, bend);
    dig(grid, bend, to);
    return dice_choose(dice, 2) ? from : to;
}

/* Whether `point` is a gap of one square in a wall, with a room on the given side of it. */
static bool is_doorway(const struct grid *grid, struct point point, int side)
{
    int across = side ^ 2;
    struct point inside = point_beside(point, side, 1);
    return grid_get(grid, point) == CELL_OPEN && grid_get(grid, inside) == CELL_OPEN &&
           grid_get(grid, point_beside(point, across, 1)) == CELL_WALL &&
           grid_get(grid, point_beside(point, across, -1)) == CELL_WALL &&
           grid_get(grid, point_beside(point, side, -1)) == CELL_OPEN &&
           (grid_get(grid, point_beside(point_beside(inside, side, 1), across, 1)) == CELL_OPEN ||
            grid_get(grid, point_beside(point_beside(inside, side, 1), across, -1)) == CELL_OPEN);
}

static void carve_rooms(struct grid *grid, struct dice *dice)
{
    carve_part(grid, dice, inset(grid, 1));
    for (int x = 1; x < grid->width - 1; x++) {
        for (int y = 1 + x % 2; y < grid->height - 1; y += 2) {
            struct point point = {x, y};
            int side = x % 2 ? 2 : 0;
            if ((is_doorway(grid, point, side) || is_doorway(grid, point, side + 1)) &&
                dice_choose(dice, 3) > 0)
                grid_set(grid, point, CELL_DOOR);
        }
    }
}

/* -------------------------------------------------------------------------------------------------
 * Mazes, onions, spirals and snakes. */

enum { MAZE_PASSAGES_PER_DOOR = 24 };

/* Carves by a depth-first walk. Returns false if memory ran out. */
static bool carve_maze(struct grid *grid, struct dice *dice)
{
    struct point *trail = calloc((size_t)grid_area(grid) / 4, sizeof *trail);
    if (!trail)
        return false;
    trail[0] = odd_point_in(dice, inset(grid, 1));
    grid_set(grid, trail[0], CELL_OPEN);
    for (int length = 1; length > 0;) {
        struct point here = trail[length - 1];
        int sides[SIDES], count = 0;
        for (int side = 0; side < SIDES; side++) {
            struct point next = point_beside(here, side, 2);
            if (grid_contains(grid, next) && grid_get(grid, next) == CELL_WALL)
                sides[count++] = side;
        }
        if (count == 0) {
            length--;
            continue;
        }
        int side = sides[dice_choose(dice, count)];
        grid_set(grid, point_beside(here, side, 1),
                 dice_choose(dice, MAZE_PASSAGES_PER_DOOR) ? CELL_OPEN : CELL_DOOR);
        trail[length] = point_beside(here, side, 2);
        grid_set(grid, trail[length++], CELL_OPEN);
    }
    free(trail);
    return true;
}

/* Whether there is room for a ring, with a chamber of 3 by 3 inside it. */
static bool holds_chamber(struct box ring)
{
    return ring.right - ring.left >= 4 && ring.bottom - ring.top >= 4;
}

static void draw_ring(struct grid *grid, struct box ring)
{
    fill(grid, ring, CELL_WALL);
    fill(grid, (struct box){ring.left + 1, ring.top + 1, ring.right - 1, ring.bottom - 1},
         CELL_OPEN);
}

/* An onion is rings of wall within each other, each with one door. */
static void carve_onion(struct grid *grid, struct dice *dice)
{
    fill(grid, inset(grid, 1), CELL_OPEN);
    for (int depth = 2; holds_chamber(inset(grid, depth)); depth += dice_choose(dice, 3) ? 2 : 4) {
        struct box ring = inset(grid, depth);
        draw_ring(grid, ring);
        struct point door = odd_point_in(dice, inset(grid, depth + 1));
        int side = dice_choose(dice, SIDES);
        if (side < 2)
            door.x = side == 0 ? ring.left : ring.right;
        else
            door.y = side == 2 ? ring.top : ring.bottom;
        grid_set(grid, door, CELL_DOOR);
    }
}

/* A spiral is rings too. A wall blocks the passage right beside each ring's gap, so a player must
 * walk all the way round to reach the gap. */
static void carve_spiral(struct grid *grid, struct dice *dice)
{
    fill(grid, inset(grid, 1), CELL_OPEN);
    for (int depth = 2; MIN(grid->width, grid->height) > 2 * depth + 1; depth += 2) {
        draw_ring(grid, inset(grid, depth));
        grid_set(grid, (struct point){depth - 1, depth}, CELL_WALL);
        grid_set(grid, (struct point){depth, depth + 1},
                 dice_choose(dice, 2) ? CELL_OPEN : CELL_DOOR);
    }
}

/* A snake is parallel lanes that are joined at alternate ends. */
static void carve_snake(struct grid *grid, struct dice *dice)
{
    struct box inside = inset(grid, 1);
    fill(grid, inside, CELL_OPEN);
    bool is_upright = dice_choose(dice, 2), is_gap_first = dice_choose(dice, 2);
    for (int at = 2; at < (is_upright ? inside.right : inside.bottom); at += 2) {
        struct box wall = is_upright ? (struct box){at, inside.top, at, inside.bottom}
                                     : (struct box){inside.left, at, inside.right, at};
        fill(grid, wall, CELL_WALL);
        grid_set(grid,
                 is_gap_first ? (struct point){wall.left, wall.top}
                              : (struct point){wall.right, wall.bottom},
                 dice_choose(dice, 2) ? CELL_OPEN : CELL_DOOR);
        is_gap_first = !is_gap_first;
    }
}

/* Takes a grid of walls whose sides are odd and at least 5. The border stays wall, and all that is
 * not wall is joined without diagonal steps. Except in LAYOUT_ROGUE, no square whose coordinates
 * are both odd stays wall. Returns false if memory ran out. */
static bool carve(struct grid *grid, enum layout_style style, struct dice *dice)
{
    if (style == LAYOUT_MAZE)
        return carve_maze(grid, dice);
    if (style == LAYOUT_ROGUE)
        carve_rooms(grid, dice);
    else if (style == LAYOUT_ONION)
        carve_onion(grid, dice);
    else if (style == LAYOUT_SNAKE)
        carve_snake(grid, dice);
    else
        carve_spiral(grid, dice);
    return true;
}

/* -------------------------------------------------------------------------------------------------
 * Sizing, mirroring and expanding the grid. */

/* As in Crossfire, a side that is asked to be under SMALLEST_SIDE gets a random usual length. */
enum { SMALLEST_SIDE = 10, USUAL_SIDE_FROM = 15, USUAL_SIDE_TO = 39 };

/* A grid is mirrored only if each half is this wide, which leaves room for one ring of an onion. */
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

static bool draw_grid(struct grid *grid, const struct parameters *parameters, struct dice *dice)
{
    int style = parameters->layout ? (int)parameters->layout
                                   : dice_between(dice, LAYOUT_ROGUE, LAYOUT_STYLES - 1);
    int symmetry = parameters->symmetry ? (int)parameters->symmetry
                                        : dice_between(dice, SYMMETRY_NONE, SYMMETRY_BOTH);
    if (style == LAYOUT_ROGUE)
        symmetry = SYMMETRY_NONE;

    /* In a spiral or a snake the route covers every passage, so without expansion there would be no
     * square left for a monster or a chest. */
    bool is_expanded = parameters->is_expanded || style > LAYOUT_ONION;
    int width = choose_side(parameters->width, is_expanded, dice);
    int height = choose_side(parameters->height, is_expanded, dice);
    bool mirrors_x =
        (symmetry == SYMMETRY_X || symmetry == SYMMETRY_BOTH) && half_of(width) >= SMALLEST_HALF;
    bool mirrors_y =
        (symmetry == SYMMETRY_Y || symmetry == SYMMETRY_BOTH) && half_of(height) >= SMALLEST_HALF;

    return make_grid(grid, mirrors_x ? half_of(width) : width,
                     mirrors_y ? half_of(height) : height) &&
           carve(grid, (enum layout_style)style, dice) &&
           (!mirrors_x || mirror(grid, true, dice)) && (!mirrors_y || mirror(grid, false, dice)) &&
           (!is_expanded || expand(grid));
}

/* -------------------------------------------------------------------------------------------------
 * The exits, and the route between them. */

/* A breadth-first search. Both arrays have an entry for each square. */
struct route_search {
    int *queue;
    int *came_from; /* -1 for a square that was not reached. */
};

/* Returns the open square that is the furthest walk from `start`. */
static int find_furthest(const struct grid *grid, const struct route_search *search, int start)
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

/* Puts the way back as far as possible from the middle, and the way on as far as possible from the
 * way back. In an onion, that puts the way on in the innermost chamber. */
static void find_route(struct layout *layout, const struct route_search *search)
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
    if (!draw_grid(&layout->grid, parameters, &dice))
        return false;

    size_t area = (size_t)grid_area(&layout->grid);
    layout->is_on_route = calloc(area, sizeof *layout->is_on_route);
    struct route_search search = {calloc(area, sizeof(int)), calloc(area, sizeof(int))};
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
