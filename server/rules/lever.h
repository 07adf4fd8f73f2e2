/* lever.h - levers, which send a push and a release by turns when they are applied. */
#ifndef SERVER_RULES_LEVER_H
#define SERVER_RULES_LEVER_H

#include "server/rules/behaviour.h"

extern const struct behaviour lever_behaviour;

#endif
