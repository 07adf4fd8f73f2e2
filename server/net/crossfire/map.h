/* map.h - the changes to a client's map, as `newmap` and `map2` packets. */
#ifndef SERVER_NET_CROSSFIRE_MAP_H
#define SERVER_NET_CROSSFIRE_MAP_H

#include "server/net/crossfire/session.h"

/* The player has a body. */
void send_map_changes(struct session *session);

#endif
