/* structure.h - the floors, walls, doors and exits of a level. */
#ifndef COMMON_DUNGEON_STRUCTURE_H
#define COMMON_DUNGEON_STRUCTURE_H

#include "common/dungeon/draft.h"

/* The map is empty. A failure is left in the draft's copier. */
void fbi_structure_build(struct level_draft *draft);

#endif
