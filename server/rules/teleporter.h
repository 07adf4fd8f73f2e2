/* teleporter.h - teleporters, which act on their own turn, on a signal, or when they are applied;
 * and shop mats, which are teleporters that act when they are stepped on. */
#ifndef SERVER_RULES_TELEPORTER_H
#define SERVER_RULES_TELEPORTER_H

#include "server/rules/behaviour.h"

extern const struct behaviour teleporter_behaviour, shop_mat_behaviour;

#endif
