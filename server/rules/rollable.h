/* rollable.h - boulders and all else with `can_roll`, whatever its type. Walking into one pushes
 * it. */
#ifndef SERVER_RULES_ROLLABLE_H
#define SERVER_RULES_ROLLABLE_H

#include "server/rules/behaviour.h"

extern const struct behaviour rollable_behaviour;

#endif
