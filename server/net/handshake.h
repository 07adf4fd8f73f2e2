/* handshake.h - the HTTP request and answer that open a WebSocket (RFC 6455, section 4).
 * The HTTP listener's thread only. */
#ifndef SERVER_NET_HANDSHAKE_H
#define SERVER_NET_HANDSHAKE_H

#include "server/net/http.h"

#include <microhttpd.h>

#define WEBSOCKET_VERSION "13"

/* Whether the client wanted a WebSocket, even if a proxy has dropped its `Upgrade` header. */
bool handshake_is_attempted(struct MHD_Connection *connection);

/* Returns false, with the refusal in `reply`, unless the request is a sound handshake. */
bool handshake_check(struct MHD_Connection *connection, const char *method, const char *version,
                     struct http_reply *reply);

/* Agrees to a handshake that has passed the check. `upgraded` gets the socket once the answer has
 * been sent. */
enum MHD_Result handshake_accept(struct MHD_Connection *connection, MHD_UpgradeHandler upgraded,
                                 void *context);

#endif
