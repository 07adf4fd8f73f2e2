/* trigger_button.h - buttons and pedestals that spring as a trigger does, when they go from empty
 * to loaded. `move_state` remembers which they are. */
#ifndef SERVER_RULES_TRIGGER_BUTTON_H
#define SERVER_RULES_TRIGGER_BUTTON_H

#include "server/rules/behaviour.h"

extern const struct behaviour trigger_button_behaviour;

#endif
