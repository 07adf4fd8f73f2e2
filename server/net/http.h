/* http.h - the HTTP listeners, which share a thread of their own. They know no routes.
 *
 * They answer GET and HEAD, and only for a `Host` that is localhost or the address that the request
 * came to, or that the handler allows. Any other name could be a stranger's, pointed at this
 * machine so that the stranger's page may read this server's answers.
 *
 * A request and its reply are valid only during the handler's call. */
#ifndef SERVER_NET_HTTP_H
#define SERVER_NET_HTTP_H

#include <firebreak/buffer.h>

#include "server/base/log.h"

#include <microhttpd.h>
#include <sys/socket.h>

struct http;

enum { HTTP_LISTENERS = 2 };

struct http_address {
    const char *name;                /* A constant: its key in the config is `listen.NAME`. */
    struct sockaddr_storage address; /* AF_UNSPEC if the listener is off. */
    bool any_port;                   /* Use a free port if the given port is taken. */
};

enum http_status {
    HTTP_SWITCHING_PROTOCOLS = 101,
    HTTP_OK = 200,
    HTTP_FOUND = 302,
    HTTP_BAD_REQUEST = 400,
    HTTP_FORBIDDEN = 403,
    HTTP_NOT_FOUND = 404,
    HTTP_METHOD_NOT_ALLOWED = 405,
    HTTP_UPGRADE_REQUIRED = 426,
    HTTP_UNAVAILABLE = 503,
};

struct http_request {
    const char *path, *host;
    const char *origin; /* Or NULL. */
    bool is_own_host;   /* `host` is localhost, or the address that the request came to. */
    size_t listener;    /* The index of the address that it came to. */
};

/* A reply starts as an empty 200 in plain text. If its body has `failed`, the connection is
 * dropped. */
struct http_reply {
    enum http_status status;
    const char *type;
    struct fb_buffer body;
    const char *location; /* With HTTP_FOUND. A constant. */
    const char *refusal;  /* Set by http_refuse(). */

    /* Only with HTTP_SWITCHING_PROTOCOLS. If the request is a valid WebSocket handshake, the socket
     * goes through this channel; see net_open_channel(). */
    int channel;
};

/* Answers with `cause`, which is a constant. If the request was for a WebSocket the cause is logged
 * too, because a browser does not show it. */
static inline void http_refuse(struct http_reply *reply, enum http_status status, const char *cause)
{
    reply->status = status;
    reply->refusal = cause;
    fb_buffer_printf(&reply->body, "%s\n", cause);
}

/* All are called on the HTTP thread: `allows_host` for a request whose host is not this server's
 * own, `answer` for one request at a time, and `upkeep` before the first request and then several
 * times a second, with or without requests. */
struct http_handler {
    bool (*allows_host)(void *context, const struct http_request *request);
    void (*answer)(void *context, const struct http_request *request, struct http_reply *reply);
    void (*upkeep)(void *context);
    void *context;
};

/* How many connections each listener serves at once, in a process that may open `file_limit` files.
 * One more takes the place of a client that has stalled, or waits if none has. */
size_t http_max_connections(size_t file_limit);

/* Logs `listening NAME ADDRESS` for each, and sets its address to what was really bound. `log` must
 * outlive http_close(). Returns NULL on failure. */
struct http *http_open(struct http_address addresses[HTTP_LISTENERS], struct http_handler handler,
                       struct log *log, struct fb_error *error);

/* Drops every connection. Once it returns, the handler is not running. Accepts NULL. */
void http_close(struct http *http);

#endif
