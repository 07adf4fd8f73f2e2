/* mover.h - movers, which make the living step in the direction `sp`, counted clockwise from 1 for
 * north. They move players only if they have a `level`. */
#ifndef SERVER_RULES_MOVER_H
#define SERVER_RULES_MOVER_H

#include "server/rules/behaviour.h"

extern const struct behaviour mover_behaviour;

#endif
