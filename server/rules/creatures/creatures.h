/* creatures.h - monsters, generators and blows. Loop thread only. */
#ifndef SERVER_RULES_CREATURES_CREATURES_H
#define SERVER_RULES_CREATURES_CREATURES_H

#include "server/player/player.h"

/* The monster strikes one blow. A blow always lands, and there is no armour. A defeated player is
 * sent to the start, and loses nothing. */
void combat_strike_player(struct player *player, const struct fb_object *monster);

/* The damage of one blow, with the best weapon that the player carries. */
int64_t combat_blow(const struct player *player);

#endif
