/* creator.h - creators, which put a new object on their square, on a signal or on their turn. It is
 * a copy of something that they hold, or else their `other_arch`. */
#ifndef SERVER_RULES_CREATOR_H
#define SERVER_RULES_CREATOR_H

#include "server/rules/behaviour.h"

extern const struct behaviour creator_behaviour;

#endif
