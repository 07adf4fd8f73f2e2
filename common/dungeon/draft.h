/* draft.h - a level while its objects are being put on it. It owns the layout and the copier, and
 * borrows the rest. One thread at a time. */
#ifndef COMMON_DUNGEON_DRAFT_H
#define COMMON_DUNGEON_DRAFT_H

#include "common/dungeon/copier.h"
#include "common/dungeon/dice.h"
#include "common/dungeon/layout.h"

struct level_draft {
    const struct parameters *parameters;
    uint64_t seed;
    const struct fb_archetypes *archetypes;
    const palette *palettes; /* By enum palette_use. Those of floors and exits are not empty. */
    struct layout layout;
    struct copier copier;
};

/* The palette is not empty. */
static inline struct pick draft_pick(const struct level_draft *draft, enum palette_use use,
                                     struct dice *dice)
{
    return draft->palettes[use].items[dice_choose(dice, (int)draft->palettes[use].count)];
}

#endif
