/* layout.h - the shape of a level, before any style is applied. Any thread. */
#ifndef COMMON_DUNGEON_LAYOUT_H
#define COMMON_DUNGEON_LAYOUT_H

#include "common/base/dice.h"
#include "common/dungeon/parameters.h"

#include <stdbool.h>
#include <stdint.h>

/* -------------------------------------------------------------------------------------------------
 * The plan of a level: which squares are walls, doors and open floor. */

enum cell { CELL_WALL, CELL_OPEN, CELL_DOOR };

struct point {
    int x, y;
};

struct grid {
    int width, height;
    uint8_t *cells; /* Of enum cell, by grid_index(). Its owner frees it with free(). */
};

/* West, east, north and south. */
enum { SIDES = 4 };

static inline struct point point_beside(struct point point, int side, int distance)
{
    return (struct point){point.x + ((side == 1) - (side == 0)) * distance,
                          point.y + ((side == 3) - (side == 2)) * distance};
}

static inline int grid_area(const struct grid *grid)
{
    return grid->width * grid->height;
}

static inline bool grid_contains(const struct grid *grid, struct point point)
{
    return point.x >= 0 && point.x < grid->width && point.y >= 0 && point.y < grid->height;
}

static inline int grid_index(const struct grid *grid, struct point point)
{
    return point.x * grid->height + point.y;
}

static inline struct point grid_point(const struct grid *grid, int index)
{
    return (struct point){index / grid->height, index % grid->height};
}

/* These two take a point that the grid contains. */
static inline enum cell grid_get(const struct grid *grid, struct point point)
{
    return grid->cells[grid_index(grid, point)];
}

/* -------------------------------------------------------------------------------------------------
 * The shape of a level and the way through it, before any style is applied. Any thread. */

struct layout {
    struct grid grid;

    /* Two open squares, far apart. Every square that is not a wall can be reached from the first
     * without crossing the second, which matters because some exits act when stepped on. */
    struct point way_back, way_on;
    bool *is_on_route; /* By grid_index(): the squares of a shortest walk between the two. */
};

/* Returns false if memory ran out. Either way the caller frees the layout. */
bool fbi_layout_make(struct layout *layout, const struct parameters *parameters, uint64_t seed);
void fbi_layout_free(struct layout *layout);

/* -------------------------------------------------------------------------------------------------
 * How the generator throws its dice.
 *
 * C leaves the order of a call's arguments and of an initialiser's values open, so never throw
 * twice in one expression. */

/* Each part of a level has dice of its own, so that editing one style moves no wall. */
enum dice_use {
    DICE_LAYOUT,
    DICE_FLOOR,
    DICE_WALLS,
    DICE_DOORS,
    DICE_EXITS,
    DICE_MONSTERS,
    DICE_CHESTS,
    DICE_DECOR,
    DICE_ORIENTATION,
    DICE_STYLES, /* And one more for each further palette. */
};

/* One of `count` things, from 0. */
static inline int dice_choose(struct dice *dice, int count)
{
    return (int)dice_below(dice, (uint32_t)count);
}

static inline int dice_between(struct dice *dice, int least, int most)
{
    return least + dice_choose(dice, most - least + 1);
}

#endif
