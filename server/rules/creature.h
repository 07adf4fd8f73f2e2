/* creature.h - anything that is flagged a monster or a generator, whatever its type. With
 * `game.monsters` off it takes no turns, and is only an obstacle. */
#ifndef SERVER_RULES_CREATURE_H
#define SERVER_RULES_CREATURE_H

#include "server/rules/behaviour.h"

extern const struct behaviour creature_behaviour;

#endif
