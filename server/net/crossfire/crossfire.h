/* crossfire.h - Crossfire's client protocol, on TCP and on a WebSocket. ../README.md says how
 * much of it is spoken. Loop thread only.
 *
 * The pictures must outlive every connection that uses either protocol. */
#ifndef SERVER_NET_CROSSFIRE_CROSSFIRE_H
#define SERVER_NET_CROSSFIRE_CROSSFIRE_H

#include "server/net/art/pictures.h"
#include "server/net/connection.h"

/* crossfire.c: the protocol on TCP. */
struct protocol crossfire_protocol(struct pictures *pictures);

/* websocket.c: the protocol for browsers. Each packet is one binary WebSocket message, without its
 * length. The HTTP handshake is over before a connection gets here. */
struct protocol websocket_protocol(struct pictures *pictures);

#endif
