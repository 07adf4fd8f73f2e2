/* trapdoor.h - trapdoors, which open for good under more than their `weight`, and drop things at
 * `hp`,`sp` on their map. */
#ifndef SERVER_RULES_TRAPDOOR_H
#define SERVER_RULES_TRAPDOOR_H

#include "server/rules/behaviour.h"

extern const struct behaviour trapdoor_behaviour;

#endif
