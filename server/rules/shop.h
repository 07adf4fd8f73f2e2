/* shop.h - unpaid goods. The game has no prices, so a shop's mat settles for them free of charge.
 */
#ifndef SERVER_RULES_SHOP_H
#define SERVER_RULES_SHOP_H

#include "server/player/player.h"

/* Makes all that the player carries their own, and tells them if anything was unpaid. */
void shop_settle(struct player *player);

#endif
