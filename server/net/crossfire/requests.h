/* requests.h - the packets that a client sends. Whatever the player does becomes a line for the
 * game, just as if it had been typed on telnet. */
#ifndef SERVER_NET_CROSSFIRE_REQUESTS_H
#define SERVER_NET_CROSSFIRE_REQUESTS_H

#include "server/net/crossfire/session.h"

/* `packet` is followed by a NUL, and may be written to. Returns false if it is malformed. The
 * player may have left on return. */
bool request_handle(struct session *session, char *packet, size_t size);

/* Begins the login, if the client has asked for it and is ready. The player may have left on
 * return. */
void requests_start_login(struct session *session);

/* How many of the unanswered commands have run. */
size_t requests_finished(const struct session *session);

/* Tells the client that so many of them have run, counting from the oldest. */
void requests_acknowledge(struct session *session, size_t count);

/* Queues the next step of a run, if the last one is over. */
void requests_run_on(struct session *session);

#endif
