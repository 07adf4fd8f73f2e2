/* walk.h - walking, a step a tick. */
#ifndef SERVER_RULES_WALK_H
#define SERVER_RULES_WALK_H

#include "server/player/player.h"

/* Begins an activity, which ends after `steps` steps or when something stops the player. */
void walk_begin(struct player *player, int dx, int dy, long steps);

#endif
