/* monster.h - what a monster does with its turn: wander, notice a player, give chase, strike. */
#ifndef SERVER_RULES_MONSTER_H
#define SERVER_RULES_MONSTER_H

#include "server/rules/actors.h"

void monster_take_turn(const struct turn *turn);

#endif
