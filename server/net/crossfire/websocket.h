/* websocket.h - Crossfire's protocol for browsers: each packet is one binary WebSocket message,
 * without its length. The HTTP handshake is over before a connection gets here. Loop thread only.
 */
#ifndef SERVER_NET_CROSSFIRE_WEBSOCKET_H
#define SERVER_NET_CROSSFIRE_WEBSOCKET_H

#include "server/net/crossfire/crossfire.h"

/* The pictures must outlive every connection that speaks it. */
struct protocol websocket_protocol(struct pictures *pictures);

#endif
