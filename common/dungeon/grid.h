/* grid.h - the plan of a level: which squares are walls, doors and open floor. */
#ifndef COMMON_DUNGEON_GRID_H
#define COMMON_DUNGEON_GRID_H

#include <stdbool.h>
#include <stdint.h>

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

static inline void grid_set(struct grid *grid, struct point point, enum cell cell)
{
    grid->cells[grid_index(grid, point)] = (uint8_t)cell;
}

#endif
