/* trigger_altar.h - altars that spring as a trigger does, and so can be used again. With `last_sp`
 * they do not release as they spring back, but send a push and a release by turns. */
#ifndef SERVER_RULES_TRIGGER_ALTAR_H
#define SERVER_RULES_TRIGGER_ALTAR_H

#include "server/rules/behaviour.h"

extern const struct behaviour trigger_altar_behaviour;

#endif
