/* items.h - the changes to a client's gauges, and to its lists of what is underfoot, in the pack
 * and in an open container, as packets. */
#ifndef SERVER_NET_CROSSFIRE_ITEMS_H
#define SERVER_NET_CROSSFIRE_ITEMS_H

#include "server/net/crossfire/session.h"

/* The player has a body. */
void send_item_changes(struct session *session);

#endif
