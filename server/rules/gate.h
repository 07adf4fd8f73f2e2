/* gate.h - gates, which open when they are walked into. Crossfire works them by levers. This server
 * has none, so without this rule nobody could leave a walled town. */
#ifndef SERVER_RULES_GATE_H
#define SERVER_RULES_GATE_H

#include "server/rules/behaviour.h"

extern const struct behaviour gate_behaviour;

#endif
