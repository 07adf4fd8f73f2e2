/* play.h - the routes for playing in a browser: the page at /play and the WebSocket at /ws, and who
 * may use them. The HTTP listener's thread only. */
#ifndef SERVER_WEB_PLAY_H
#define SERVER_WEB_PLAY_H

#include "server/config/origins.h"
#include "server/net/http.h"

struct play_access {
    bool is_on;
    bool is_alone;              /* Its listener has no dashboard and no metrics. */
    int channel;                /* If it is on: where a WebSocket goes; see net_open_channel(). */
    char origins[ORIGINS_SIZE]; /* The other sites whose pages may connect. */
};

/* Whether the page asks for this path, which is not one of its own routes. */
bool play_needs(const char *path);

/* A listed origin may be this server under a name, or a proxy for it. So its host may ask for what
 * the page needs, and for nothing else. */
bool play_allows_host(const struct play_access *access, const struct http_request *request);

/* Returns false, with `reply` untouched, if the path is not one of these routes. */
bool play_answer(const struct play_access *access, const struct http_request *request,
                 struct http_reply *reply);

#endif
