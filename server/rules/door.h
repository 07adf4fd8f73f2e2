/* door.h - doors, which vanish when they are walked into. A locked door takes its key with it. */
#ifndef SERVER_RULES_DOOR_H
#define SERVER_RULES_DOOR_H

#include "server/rules/behaviour.h"

extern const struct behaviour door_behaviour, locked_door_behaviour;

#endif
