/* scheduler.h - giving the actors near players their turns, by their speeds. Loop thread only. */
#ifndef SERVER_RULES_SCHEDULER_H
#define SERVER_RULES_SCHEDULER_H

#include "server/player/game_state.h"

/* Once a tick. It starts and drops the lists of actors as players come and go. */
void scheduler_tick(struct game *game);

#endif
