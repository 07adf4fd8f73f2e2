/* breakable.h - walls with `tear_down`, whatever their type. Walking into one strikes it. */
#ifndef SERVER_RULES_BREAKABLE_H
#define SERVER_RULES_BREAKABLE_H

#include "server/rules/behaviour.h"

extern const struct behaviour breakable_behaviour;

#endif
