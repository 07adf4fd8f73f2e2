/* button.h - buttons, which are down under a weight; and pedestals, which are buttons that are
 * down under one sort of thing. Each counts as down while any in its group is. */
#ifndef SERVER_RULES_BUTTON_H
#define SERVER_RULES_BUTTON_H

#include "server/rules/behaviour.h"

extern const struct behaviour button_behaviour, pedestal_behaviour;

#endif
