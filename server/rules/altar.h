/* altar.h - altars, which send one push for a sacrifice and are then spent. */
#ifndef SERVER_RULES_ALTAR_H
#define SERVER_RULES_ALTAR_H

#include "server/rules/behaviour.h"

extern const struct behaviour altar_behaviour;

#endif
