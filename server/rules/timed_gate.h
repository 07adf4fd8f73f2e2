/* timed_gate.h - gates that any signal opens, and that shut again after `maxhp` turns. */
#ifndef SERVER_RULES_TIMED_GATE_H
#define SERVER_RULES_TIMED_GATE_H

#include "server/rules/behaviour.h"

extern const struct behaviour timed_gate_behaviour;

#endif
