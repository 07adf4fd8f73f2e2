/* dispatch.h - setting mechanisms off, and giving them their turns. Loop thread only. */
#ifndef SERVER_RULES_DISPATCH_H
#define SERVER_RULES_DISPATCH_H

#include "server/rules/actors.h"

/* Works out the effects that are waiting, and all that they lead to. That is one chain, and it
 * always ends. It may move or destroy anything but a body, and may give a player a new activity. So
 * no behaviour calls it. */
void dispatch_effects(struct game *game);

/* Once a tick, for each map that a player can see. It dispatches what comes of the turns. */
void dispatch_turns(struct game *game, struct actor_list *list);

#endif
