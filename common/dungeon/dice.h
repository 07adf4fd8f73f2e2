/* dice.h - how the generator throws its dice.
 *
 * C leaves the order of a call's arguments and of an initialiser's values open, so never throw
 * twice in one expression. */
#ifndef COMMON_DUNGEON_DICE_H
#define COMMON_DUNGEON_DICE_H

#include "common/base/dice.h"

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
