/* populate.h - the monsters, chests and decor of a level.
 *
 * Nothing that blocks is put on the route between the exits, not even a monster, because a host's
 * monsters may neither move nor die. Nothing lifeless that blocks shuts off any square. */
#ifndef COMMON_DUNGEON_POPULATE_H
#define COMMON_DUNGEON_POPULATE_H

#include "common/dungeon/draft.h"

/* The map has its structure. A failure is left in the draft's copier. */
void fbi_populate_level(struct level_draft *draft);

#endif
