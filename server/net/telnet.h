/* telnet.h - the protocols that carry lines of text. */
#ifndef SERVER_NET_TELNET_H
#define SERVER_NET_TELNET_H

#include "server/net/connection.h"

/* For telnet, MUD clients and nc. A prompt ends in GA (RFC 854), or in EOR if the client accepts
 * that (RFC 885), or in nothing if it only suppresses GA (RFC 858). The server echoes for a client
 * that asks it to (RFC 857). No client has to answer any negotiation. */
extern const struct protocol telnet_protocol;

/* For the terminal of `firebreak play`: no login and no prompts, as that terminal has its own. */
extern const struct protocol console_protocol;

#endif
