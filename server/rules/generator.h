/* generator.h - generators, which spawn monsters beside them until enough of those are about.
 * The monsters from one generator are its brood, and each names it in `spawned_by`. */
#ifndef SERVER_RULES_GENERATOR_H
#define SERVER_RULES_GENERATOR_H

#include "server/rules/actors.h"

void generator_take_turn(const struct turn *turn);

#endif
