/* prefetch.h - loading the maps that a player is nearing. It does not hold them. */
#ifndef SERVER_RULES_PREFETCH_H
#define SERVER_RULES_PREFETCH_H

#include "server/player/player.h"

/* Asks for the tiles that will soon be in view, and for the maps behind the exits close by. */
void prefetch_around(struct player *player);

#endif
