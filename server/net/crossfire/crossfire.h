/* crossfire.h - Crossfire's client protocol, on TCP and on a WebSocket. */
#ifndef SERVER_NET_CROSSFIRE_CROSSFIRE_H
#define SERVER_NET_CROSSFIRE_CROSSFIRE_H

#include "server/net/art/pictures.h"
#include "server/net/connection.h"

/* -------------------------------------------------------------------------------------------------
 * The protocol of Crossfire's graphical client. docs/client.md says how much of it. */

/* The pictures must outlive every connection that speaks it. */
struct protocol crossfire_protocol(struct pictures *pictures);

/* -------------------------------------------------------------------------------------------------
 * Crossfire's protocol for browsers: each packet is one binary WebSocket message,
 * without its length. The HTTP handshake is over before a connection gets here. */

/* The pictures must outlive every connection that speaks it. */
struct protocol websocket_protocol(struct pictures *pictures);

#endif
