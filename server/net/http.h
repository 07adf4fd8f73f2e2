/* http.h - a read-only HTTP listener on a thread of its own. It knows no routes.
 *
 * It answers GET and HEAD, and only for a `Host` that is localhost or the address that the request
 * came to. Any other name could be a stranger's, pointed at this machine so that a page of theirs
 * may read ours. */
#ifndef SERVER_NET_HTTP_H
#define SERVER_NET_HTTP_H

#include <firebreak/buffer.h>

#include "server/base/log.h"

#include <sys/socket.h>

struct http;

enum http_status {
    HTTP_OK = 200,
    HTTP_FORBIDDEN = 403,
    HTTP_NOT_FOUND = 404,
    HTTP_METHOD_NOT_ALLOWED = 405,
    HTTP_UNAVAILABLE = 503,
};

/* It starts as an empty 200 in plain text. If the body has `failed`, the connection is dropped. */
struct http_reply {
    enum http_status status;
    const char *type;
    struct fb_buffer body;
};

/* Both are called on the listener's thread: `answer` for one request at a time, and `upkeep` before
 * the first request and then several times a second, with or without requests. */
struct http_handler {
    void (*answer)(void *context, const char *path, struct http_reply *reply);
    void (*upkeep)(void *context);
    void *context;
};

/* How many connections it serves at once, in a process that may open `file_limit` files. Any more
 * wait in the kernel's queue. */
size_t http_max_connections(size_t file_limit);

/* Logs `listening http ADDRESS`. With `any_port`, a port that is taken gives way to a free one,
 * with a warning. Returns NULL on failure. */
struct http *http_open(const struct sockaddr_storage *address, bool any_port,
                       struct http_handler handler, struct log *log, struct fb_error *error);

/* Drops every connection. Once it returns, the handler is not running. Accepts NULL. */
void http_close(struct http *http);

#endif
