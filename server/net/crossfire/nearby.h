/* nearby.h - the answer to `requestinfo nearby`: the tiles around a player, each with its state,
 * and the server's last load. docs/browser.md gives its JSON. Loop thread only. */
#ifndef SERVER_NET_CROSSFIRE_NEARBY_H
#define SERVER_NET_CROSSFIRE_NEARBY_H

#include "server/net/crossfire/session.h"

/* The player must have a body. It loads nothing, and keeps nothing in memory. */
void send_nearby(struct session *session);

#endif
