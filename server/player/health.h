/* health.h - a player's hit points, which grow back with time. Loop thread only. */
#ifndef SERVER_PLAYER_HEALTH_H
#define SERVER_PLAYER_HEALTH_H

#include "server/player/player.h"

struct health {
    int now, most;
};

struct health player_health(const struct player *player);

/* Returns the health that is left. At zero or less the player is defeated, and is whole again.
 * A ghost takes no damage. */
int player_wound(struct player *player, int damage);

#endif
