/* combat.h - blows, in either direction. A blow always lands, and there is no armour. */
#ifndef SERVER_RULES_COMBAT_H
#define SERVER_RULES_COMBAT_H

#include "server/player/player.h"

bool creature_is_hostile(const struct fb_object *creature);

/* A defeated player is sent to the start, and loses nothing. */
void combat_strike_player(struct player *player, const struct fb_object *monster);

/* The damage of one blow, with the best weapon that the player carries. */
int64_t combat_blow(const struct player *player);

/* Returns whether the monster lives. One that dies leaves behind what it carried. */
bool combat_strike_monster(struct player *player, struct fb_object *monster);

#endif
