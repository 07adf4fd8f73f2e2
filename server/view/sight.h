/* sight.h - line of sight on a small grid of bits. It knows nothing of maps, and keeps no state.
 *
 * Sight is symmetric: of two open squares, each can be seen from the other or neither can. */
#ifndef SERVER_VIEW_SIGHT_H
#define SERVER_VIEW_SIGHT_H

#include <stdbool.h>
#include <stdint.h>

/* A bit per square: square x,y is bit y of column x. */
struct grid {
    uint32_t columns[32];
};

static inline bool grid_has(const struct grid *grid, int x, int y)
{
    return grid->columns[x] >> y & 1;
}

static inline void grid_add(struct grid *grid, int x, int y)
{
    grid->columns[x] |= UINT32_C(1) << y;
}

/* The squares that are seen from x,y, walls among them. The view reaches as far east and south as
 * the grid's edge lies west and north, so neither coordinate may be over 15. */
struct grid sight_from(const struct grid *walls, int x, int y);

#endif
