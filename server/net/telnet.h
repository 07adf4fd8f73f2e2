/* telnet.h - the protocols that carry lines of text. */
#ifndef SERVER_NET_TELNET_H
#define SERVER_NET_TELNET_H

#include "server/net/connection.h"

/* For telnet, MUD clients and nc. It negotiates nothing but the echo of passwords, so that a client
 * which knows no telnet sees only text. */
extern const struct protocol telnet_protocol;

/* For the terminal of `firebreak play`: no login and no prompts, as that terminal has its own. */
extern const struct protocol console_protocol;

#endif
