/* crossfire.h - the protocol of Crossfire's graphical client. docs/client.md says how much of it.
 */
#ifndef SERVER_NET_CROSSFIRE_CROSSFIRE_H
#define SERVER_NET_CROSSFIRE_CROSSFIRE_H

#include "server/net/art/pictures.h"
#include "server/net/connection.h"

/* The pictures must outlive every connection that speaks it. */
struct protocol crossfire_protocol(struct pictures *pictures);

#endif
