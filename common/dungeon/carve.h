/* carve.h - the layouts: rooms and corridors, mazes, onions, spirals and snakes. Any thread. */
#ifndef COMMON_DUNGEON_CARVE_H
#define COMMON_DUNGEON_CARVE_H

#include "common/dungeon/dice.h"
#include "common/dungeon/grid.h"
#include "common/dungeon/parameters.h"

enum { SMALLEST_CARVING = 5 };

/* Takes a grid of walls whose sides are odd and at least SMALLEST_CARVING. The border stays wall,
 * and all that is not wall is joined without diagonal steps. Except in LAYOUT_ROGUE, no square
 * whose coordinates are both odd stays wall. Returns false if memory ran out. */
bool fbi_carve(struct grid *grid, enum layout_style style, struct dice *dice);

#endif
