/* The HTTP listeners, on libmicrohttpd, and the handshake that opens a WebSocket.
 *
 * One thread runs all the listeners. A connection carries one request, and has one deadline. While
 * a listener is full, each newcomer takes the place of a client that has stalled. After a
 * WebSocket's handshake, the socket is handed over to the loop. */
#include "server/net/http.h"

#include "common/base/containers.h"
#include "common/base/util.h"
#include "server/base/system.h"
#include "server/net/connection.h"

#include <errno.h>
#include <netinet/tcp.h>
#include <poll.h>
#include <sha1.h>
#include <sodium.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/eventfd.h>
#include <unistd.h>

/* -------------------------------------------------------------------------------------------------
 * The handshake that opens a WebSocket (RFC 6455, section 4). */

#define WEBSOCKET_VERSION "13"

#define KEY_SUFFIX "258EAFA5-E914-47DA-95CA-C5AB0DC85B11"

enum { KEY_BYTES = 16 };

static const char *request_header(struct MHD_Connection *connection, const char *name)
{
    const char *value = MHD_lookup_connection_value(connection, MHD_HEADER_KIND, name);
    return value ? value : "";
}

/* Firefox sends `Connection: keep-alive, Upgrade`. */
static bool has_token(const char *list, const char *token)
{
    for (size_t length; *(list += strspn(list, ", \t")); list += length) {
        length = strcspn(list, ", \t");
        if (length == strlen(token) && strncasecmp(list, token, length) == 0)
            return true;
    }
    return false;
}

static bool is_websocket_key(const char *text)
{
    uint8_t key[KEY_BYTES];
    size_t size;
    return sodium_base642bin(key, sizeof key, text, strlen(text), NULL, &size, NULL,
                             sodium_base64_VARIANT_ORIGINAL) == 0 &&
           size == sizeof key;
}

/* Whether the client wanted a WebSocket, even if a proxy has dropped its `Upgrade` header. */
static bool handshake_is_attempted(struct MHD_Connection *connection)
{
    return has_token(request_header(connection, "Upgrade"), "websocket") ||
           *request_header(connection, "Sec-WebSocket-Key");
}

/* Returns false, with the refusal in `reply`, unless the request is a valid handshake. */
static bool handshake_check(struct MHD_Connection *connection, const char *method,
                            const char *version, struct http_reply *reply)
{
    if (!has_token(request_header(connection, "Upgrade"), "websocket"))
        http_refuse(reply, HTTP_UPGRADE_REQUIRED,
                    "there is no `Upgrade: websocket` header, which a proxy must pass on; "
                    "the page is at /play");
    else if (!has_token(request_header(connection, "Connection"), "upgrade"))
        http_refuse(reply, HTTP_UPGRADE_REQUIRED,
                    "there is no `Connection: upgrade` header, which a proxy must send");
    else if (strcmp(request_header(connection, "Sec-WebSocket-Version"), WEBSOCKET_VERSION) != 0)
        http_refuse(reply, HTTP_UPGRADE_REQUIRED,
                    "Sec-WebSocket-Version must be " WEBSOCKET_VERSION);
    else if (strcmp(method, "GET") != 0)
        http_refuse(reply, HTTP_BAD_REQUEST, "the method must be GET");
    else if (strcmp(version, MHD_HTTP_VERSION_1_1) != 0)
        http_refuse(reply, HTTP_BAD_REQUEST,
                    "the request must be HTTP/1.1; nginx needs `proxy_http_version 1.1`");
    else if (!is_websocket_key(request_header(connection, "Sec-WebSocket-Key")))
        http_refuse(reply, HTTP_BAD_REQUEST, "Sec-WebSocket-Key must be 16 bytes in base64");
    return !reply->refusal;
}

/* Agrees to a handshake that has passed the check. `upgraded` gets the socket once the answer has
 * been sent. */
static enum MHD_Result handshake_accept(struct MHD_Connection *connection,
                                        MHD_UpgradeHandler upgraded, void *context)
{
    const char *key = request_header(connection, "Sec-WebSocket-Key");
    SHA1_CTX sha1;
    uint8_t digest[SHA1_DIGEST_LENGTH];
    SHA1Init(&sha1);
    SHA1Update(&sha1, (const uint8_t *)key, strlen(key));
    SHA1Update(&sha1, (const uint8_t *)KEY_SUFFIX, strlen(KEY_SUFFIX));
    SHA1Final(digest, &sha1);
    char answer[sodium_base64_ENCODED_LEN(sizeof digest, sodium_base64_VARIANT_ORIGINAL)];
    sodium_bin2base64(answer, sizeof answer, digest, sizeof digest, sodium_base64_VARIANT_ORIGINAL);

    struct MHD_Response *response = MHD_create_response_for_upgrade(upgraded, context);
    if (!response)
        return MHD_NO;
    bool ok = MHD_add_response_header(response, "Upgrade", "websocket") &&
              MHD_add_response_header(response, "Sec-WebSocket-Accept", answer) &&
              MHD_queue_response(connection, HTTP_SWITCHING_PROTOCOLS, response);
    MHD_destroy_response(response);
    return ok ? MHD_YES : MHD_NO;
}

/* -------------------------------------------------------------------------------------------------
 * Answering requests. */

/* A connection has this long to send a request and take in the answer. libmicrohttpd's own limit
 * counts only silence, so a client that sent a byte now and then could stay connected for ever. */
#define EXCHANGE_NS INT64_C(10000000000)

/* The kernel keeps a connection to itself until its first bytes come, or for this many seconds. So
 * an ordinary client arrives with its request, and is never taken for one that has stalled. */
enum { DEFER_ACCEPT_S = 1 };

/* The longest that the thread sleeps between looking at deadlines and calling `upkeep`. */
enum { SWEEP_MS = 250 };

/* A browser opens up to six connections. Where files are scarce, players need them more. */
enum { MOST_CONNECTIONS = 32, FEWEST_CONNECTIONS = 2, SHARE_OF_FILES = 16 };

/* Anybody can cause a WebSocket to be refused, and a refused page tries again every few seconds. So
 * each cause is logged only this often. There are fewer causes than MOST_CAUSES. */
#define REFUSAL_QUIET_NS INT64_C(60000000000)
enum { MOST_CAUSES = 16 };

struct refusal {
    const char *cause;
    int64_t quiet_until;
    size_t left_out;
};

struct visitor {
    struct http *http;
    int socket;  /* -1 once it has been handed over. */
    int channel; /* Where the socket is to be handed over. */
    int64_t deadline;
    struct in6_addr peer; /* An IPv4 address takes the first four bytes. */
    bool is_answered;     /* Its request is in, and what is left is to send the answer. */
    struct visitor *prev, *next;
};

/* Each listener has its own limit on connections, so a crowd on one shuts nobody out of the
 * other. */
struct listener {
    struct http *http;
    struct MHD_Daemon *daemon; /* NULL if it is off. */
    int socket;                /* The daemon owns it. */
    struct visitor *visitors;  /* The oldest first. */
    size_t count, limit;
};

struct http {
    struct listener listeners[HTTP_LISTENERS];
    struct http_handler handler;
    struct log *log;
    struct refusal refusals[MOST_CAUSES];
    int stop; /* An eventfd. */
    pthread_t thread;
};

static const char *const fixed_headers[][2] = {
    {"Allow", "GET, HEAD"},
    {"Cache-Control", "no-store"},
    {"Content-Security-Policy",
     "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; "
     "base-uri 'none'; form-action 'none'; frame-ancestors 'none'; "
     "require-trusted-types-for 'script'"},
    {"Cross-Origin-Resource-Policy", "same-origin"},
    {"X-Content-Type-Options", "nosniff"},
};

/* Whether the Host header names `name`. The port is ignored, because a tunnel may use a different
 * one. */
static bool host_is(const char *host, const char *name)
{
    size_t length = strlen(name);
    if (strncasecmp(host, name, length) != 0)
        return false;
    const char *rest = host + length;
    return !*rest || (*rest == ':' && !rest[1 + strspn(rest + 1, "0123456789")]);
}

/* The connection is asked for its address, because the listener's may be a wildcard. */
static bool is_own_host(const char *host, int socket)
{
    struct sockaddr_storage local = {0};
    if (getsockname(socket, (struct sockaddr *)&local, &(socklen_t){sizeof local}) != 0)
        return false;

    char name[NET_ADDRESS_SIZE];
    const struct in6_addr *v6 = &((struct sockaddr_in6 *)&local)->sin6_addr;
    if (local.ss_family == AF_INET6 && IN6_IS_ADDR_V4MAPPED(v6)) {
        uv_inet_ntop(AF_INET, &v6->s6_addr32[3], name, sizeof name);
    } else {
        net_format_address(&local, name, sizeof name);
        *strrchr(name, ':') = '\0';
    }
    return host_is(host, "localhost") || host_is(host, name);
}

/* Takes over the reply's body. */
static enum MHD_Result send_reply(struct MHD_Connection *connection, struct http_reply *reply)
{
    struct fb_buffer *body = &reply->body;
    struct MHD_Response *response =
        body->failed
            ? NULL
            : MHD_create_response_from_buffer(body->length, body->data, MHD_RESPMEM_MUST_FREE);
    if (!response) {
        fb_buffer_free(body);
        return MHD_NO;
    }
    bool ok = MHD_add_response_header(response, "Content-Type", reply->type);
    if (reply->location)
        ok = ok && MHD_add_response_header(response, "Location", reply->location);
    if (reply->status == HTTP_UPGRADE_REQUIRED)
        ok = ok && MHD_add_response_header(response, "Upgrade", "websocket") &&
             MHD_add_response_header(response, "Sec-WebSocket-Version", WEBSOCKET_VERSION);
    for (size_t i = 0; ok && i < COUNT_OF(fixed_headers); i++)
        ok = MHD_add_response_header(response, fixed_headers[i][0], fixed_headers[i][1]);
    ok = ok && MHD_queue_response(connection, reply->status, response);
    MHD_destroy_response(response);
    return ok ? MHD_YES : MHD_NO;
}

static void log_refusal(struct http *http, struct MHD_Connection *connection, const char *cause)
{
    struct refusal *refusal = http->refusals, *last = refusal + MOST_CAUSES - 1;
    while (refusal < last && refusal->cause && refusal->cause != cause)
        refusal++;
    int64_t now = clock_ns(CLOCK_MONOTONIC);
    if (refusal->cause && now < refusal->quiet_until) {
        refusal->left_out++;
        return;
    }
    char more[64] = "";
    if (refusal->left_out > 0)
        snprintf(more, sizeof more, "; %zu more since the last such line", refusal->left_out);
    const char *host = MHD_lookup_connection_value(connection, MHD_HEADER_KIND, "Host");
    const char *origin = MHD_lookup_connection_value(connection, MHD_HEADER_KIND, "Origin");
    log_write(http->log, LOG_WARNING, "refused a WebSocket: %s (Host %.100s, Origin %.100s%s)",
              cause, host ? host : "none", origin ? origin : "none", more);
    *refusal = (struct refusal){cause, now + REFUSAL_QUIET_NS, 0};
}

/* A proxy adds its own client at the end of the header. What comes before is that client's claim.
 */
static struct sockaddr_storage forwarded_for(struct MHD_Connection *connection)
{
    struct sockaddr_storage address = {0};
    const char *list = MHD_lookup_connection_value(connection, MHD_HEADER_KIND, "X-Forwarded-For");
    if (!list)
        return address;
    const char *comma = strrchr(list, ','), *last = comma ? comma + 1 : list;
    last += strspn(last, " \t");
    if (uv_ip4_addr(last, 0, (struct sockaddr_in *)&address) != 0 &&
        uv_ip6_addr(last, 0, (struct sockaddr_in6 *)&address) != 0)
        address.ss_family = AF_UNSPEC;
    return address;
}

/* Hands the socket to the loop. libmicrohttpd closes its own copy without shutting the socket down,
 * so the loop's copy lives on, and no longer counts against the listener's limit. A client must
 * send nothing before it has the answer, and a client that has done so is dropped. */
static void on_upgraded(void *context, struct MHD_Connection *connection, void *request UNUSED,
                        const char *early UNUSED, size_t early_size, int socket,
                        struct MHD_UpgradeResponseHandle *upgrade)
{
    struct visitor *visitor = context;
    if (early_size > 0)
        log_refusal(visitor->http, connection, "the client sent data before it had the answer");
    else if (!net_hand_over(visitor->channel, socket, forwarded_for(connection)))
        log_refusal(visitor->http, connection, "too many are waiting for the game to take them");
    else
        visitor->socket = -1;
    MHD_upgrade_action(upgrade, MHD_UPGRADE_ACTION_CLOSE);
}

/* This answers on libmicrohttpd's first call, as soon as the headers are in. libmicrohttpd then
 * reads no body, and closes the connection afterwards. So a connection is one exchange, with one
 * deadline. */
static enum MHD_Result on_request(void *context, struct MHD_Connection *connection,
                                  const char *path, const char *method, const char *version,
                                  const char *upload UNUSED, size_t *upload_size UNUSED,
                                  void **slot UNUSED)
{
    const struct listener *listener = context;
    struct http *http = listener->http;
    struct visitor *visitor =
        MHD_get_connection_info(connection, MHD_CONNECTION_INFO_SOCKET_CONTEXT)->socket_context;
    if (!visitor)
        return MHD_NO;
    visitor->is_answered = true;
    const char *host = MHD_lookup_connection_value(connection, MHD_HEADER_KIND, "Host");
    struct http_request request = {
        path, host, MHD_lookup_connection_value(connection, MHD_HEADER_KIND, "Origin"),
        host && is_own_host(host, visitor->socket), (size_t)(listener - http->listeners)};
    struct http_reply reply = {.status = HTTP_OK, .type = "text/plain; charset=utf-8"};
    if (!request.is_own_host &&
        !(host && http->handler.allows_host(http->handler.context, &request))) {
        http_refuse(&reply, HTTP_FORBIDDEN,
                    "the Host must be localhost or this server's IP address, or for playing, "
                    "a host in `play.origins`");
    } else if (strcmp(method, "GET") != 0 && strcmp(method, "HEAD") != 0) {
        http_refuse(&reply, HTTP_METHOD_NOT_ALLOWED, "this server is read-only: use GET or HEAD");
    } else {
        http->handler.answer(http->handler.context, &request, &reply);
    }
    bool is_for_socket = reply.status == HTTP_SWITCHING_PROTOCOLS;
    if (is_for_socket && handshake_check(connection, method, version, &reply)) {
        visitor->channel = reply.channel;
        return handshake_accept(connection, on_upgraded, visitor);
    }
    if (reply.refusal && (is_for_socket || handshake_is_attempted(connection)))
        log_refusal(http, connection, reply.refusal);
    return send_reply(connection, &reply);
}

/* -------------------------------------------------------------------------------------------------
 * The listeners and their thread. */

static struct in6_addr peer_of(struct MHD_Connection *connection)
{
    const void *address =
        MHD_get_connection_info(connection, MHD_CONNECTION_INFO_CLIENT_ADDRESS)->client_addr;
    if (((const struct sockaddr *)address)->sa_family == AF_INET6)
        return ((const struct sockaddr_in6 *)address)->sin6_addr;
    return (struct in6_addr){.s6_addr32 = {((const struct sockaddr_in *)address)->sin_addr.s_addr}};
}

static void on_connection(void *context, struct MHD_Connection *connection, void **slot,
                          enum MHD_ConnectionNotificationCode change)
{
    struct listener *listener = context;
    struct visitor *visitor = *slot;
    if (change == MHD_CONNECTION_NOTIFY_CLOSED) {
        if (visitor)
            DL_DELETE(listener->visitors, visitor);
        free(visitor);
        listener->count--;
        return;
    }
    listener->count++;
    int socket = MHD_get_connection_info(connection, MHD_CONNECTION_INFO_CONNECTION_FD)->connect_fd;
    *slot = visitor = malloc(sizeof *visitor);
    if (!visitor) {
        shutdown(socket, SHUT_RDWR);
        return;
    }
    *visitor = (struct visitor){.http = listener->http,
                                .socket = socket,
                                .deadline = clock_ns(CLOCK_MONOTONIC) + EXCHANGE_NS,
                                .peer = peer_of(connection)};
    DL_APPEND(listener->visitors, visitor);
}

/* Only libmicrohttpd may close its sockets, which it does when it finds them shut down. */
static void dismiss_the_overdue(struct listener *listener)
{
    int64_t now = clock_ns(CLOCK_MONOTONIC);
    for (struct visitor *oldest = listener->visitors; oldest && oldest->deadline < now;
         oldest = oldest->next)
        if (oldest->socket >= 0)
            shutdown(oldest->socket, SHUT_RDWR);
}

static bool is_ready(int socket, short events)
{
    return poll(&(struct pollfd){.fd = socket, .events = events}, 1, 0) != 0;
}

/* How many visitors come from this one's address, and have got as far as it has. */
static size_t count_alike(const struct listener *listener, const struct visitor *visitor)
{
    size_t count = 0;
    for (const struct visitor *other = listener->visitors; other; other = other->next)
        count += other->is_answered == visitor->is_answered &&
                 IN6_ARE_ADDR_EQUAL(&other->peer, &visitor->peer);
    return count;
}

/* Drops the oldest stalled visitor of the largest group of like visitors. So a flood displaces
 * itself, and not a slow request from elsewhere, nor a long download. A visitor whose socket is
 * ready is waiting for this thread, and has not stalled. */
static void make_room(struct listener *listener)
{
    size_t most = 0;
    const struct visitor *visitor;
    DL_FOREACH (listener->visitors, visitor) {
        size_t alike = count_alike(listener, visitor);
        most = MAX(most, alike);
    }
    DL_FOREACH (listener->visitors, visitor) {
        if (visitor->socket >= 0 && count_alike(listener, visitor) == most &&
            !is_ready(visitor->socket, visitor->is_answered ? POLLOUT : POLLIN)) {
            shutdown(visitor->socket, SHUT_RDWR);
            return;
        }
    }
}

/* Does the work that is ready, and sets the two `files` that will tell of more. Returns how many
 * milliseconds may pass before it must run again. */
static int run_listener(struct listener *listener, struct pollfd files[2])
{
    dismiss_the_overdue(listener);
    bool was_full = listener->count >= listener->limit;
    if (was_full && is_ready(listener->socket, POLLIN))
        make_room(listener);
    MHD_run(listener->daemon);

    /* libmicrohttpd does not watch for newcomers from when it is full until it next runs with room
     * for one. */
    bool is_unwatched = was_full || listener->count >= listener->limit;
    files[0].fd = MHD_get_daemon_info(listener->daemon, MHD_DAEMON_INFO_EPOLL_FD)->epoll_fd;
    files[1].fd = is_unwatched ? listener->socket : -1;
    files[0].events = files[1].events = POLLIN;
    MHD_UNSIGNED_LONG_LONG due = SWEEP_MS;
    MHD_get_timeout(listener->daemon, &due);
    return (int)MIN(due, SWEEP_MS);
}

static void *serve_requests(void *context)
{
    struct http *http = context;
    struct pollfd files[1 + 2 * HTTP_LISTENERS] = {{.fd = http->stop, .events = POLLIN}};
    while (!files[0].revents) {
        http->handler.upkeep(http->handler.context);
        nfds_t count = 1;
        int wait = SWEEP_MS;
        for (size_t i = 0; i < HTTP_LISTENERS; i++) {
            if (!http->listeners[i].daemon)
                continue;
            int due = run_listener(&http->listeners[i], &files[count]);
            wait = MIN(wait, due);
            count += 2;
        }
        poll(files, count, wait);
    }
    return NULL;
}

/* Sets `*address` to what was really bound. Returns -1, with errno set, on failure. */
static int listen_on(struct sockaddr_storage *address)
{
    int listener = socket(address->ss_family, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0);
    if (listener < 0)
        return -1;
    if (setsockopt(listener, SOL_SOCKET, SO_REUSEADDR, &(int){1}, sizeof(int)) == 0 &&
        setsockopt(listener, IPPROTO_TCP, TCP_DEFER_ACCEPT, &(int){DEFER_ACCEPT_S}, sizeof(int)) ==
            0 &&
        bind(listener, (struct sockaddr *)address, sizeof *address) == 0 &&
        listen(listener, SOMAXCONN) == 0 &&
        getsockname(listener, (struct sockaddr *)address, &(socklen_t){sizeof *address}) == 0)
        return listener;
    int cause = errno;
    close(listener);
    errno = cause;
    return -1;
}

size_t http_max_connections(size_t file_limit)
{
    return MAX(MIN(file_limit / SHARE_OF_FILES, MOST_CONNECTIONS), FEWEST_CONNECTIONS);
}

static bool open_listener(struct listener *listener, struct http_address *wanted,
                          struct fb_error *error)
{
    struct log *log = listener->http->log;
    struct sockaddr_storage bound = wanted->address;
    char text[NET_ADDRESS_SIZE];
    int socket = listen_on(&bound);
    if (socket < 0 && errno == EADDRINUSE && wanted->any_port) {
        net_format_address(&wanted->address, text, sizeof text);
        log_write(log, LOG_WARNING, "%s is taken, so listen.%s picks a free port", text,
                  wanted->name);
        ((struct sockaddr_in *)&bound)->sin_port = 0;
        socket = listen_on(&bound);
    }
    if (socket < 0)
        return net_fail_to_listen(wanted->name, &wanted->address, uv_translate_sys_error(errno),
                                  error);

    listener->socket = socket;
    listener->limit = http_max_connections(system_file_limit());
    listener->daemon = MHD_start_daemon(
        MHD_USE_EPOLL | MHD_ALLOW_UPGRADE, 0, NULL, NULL, on_request, listener,
        MHD_OPTION_LISTEN_SOCKET, socket, MHD_OPTION_CONNECTION_LIMIT, (unsigned)listener->limit,
        MHD_OPTION_NOTIFY_CONNECTION, on_connection, listener, MHD_OPTION_END);
    if (!listener->daemon) {
        close(socket);
        return fb_fail(error, FB_IO, "cannot start listen.%s: out of memory or files",
                       wanted->name);
    }
    wanted->address = bound;
    return true;
}

/* Scripts wait for these lines, so they come only once the thread is there to answer. */
static void log_addresses(struct http *http, const struct http_address addresses[HTTP_LISTENERS])
{
    for (size_t i = 0; i < HTTP_LISTENERS; i++) {
        if (!http->listeners[i].daemon)
            continue;
        char text[NET_ADDRESS_SIZE];
        net_format_address(&addresses[i].address, text, sizeof text);
        log_write(http->log, LOG_INFO, "listening %s %s", addresses[i].name, text);
    }
}

/* The thread must not be running. */
static void free_http(struct http *http)
{
    for (size_t i = 0; i < HTTP_LISTENERS; i++)
        if (http->listeners[i].daemon)
            MHD_stop_daemon(http->listeners[i].daemon);
    if (http->stop >= 0)
        close(http->stop);
    free(http);
}

struct http *http_open(struct http_address addresses[HTTP_LISTENERS], struct http_handler handler,
                       struct log *log, struct fb_error *error)
{
    struct http *http = malloc(sizeof *http);
    if (!http) {
        fb_fail_memory(error);
        return NULL;
    }
    *http = (struct http){.handler = handler, .log = log, .stop = eventfd(0, EFD_CLOEXEC)};
    bool ok = true;
    for (size_t i = 0; ok && i < HTTP_LISTENERS; i++) {
        http->listeners[i].http = http;
        ok = addresses[i].address.ss_family == AF_UNSPEC ||
             open_listener(&http->listeners[i], &addresses[i], error);
    }
    if (ok && http->stop >= 0 && system_start_thread(&http->thread, "http", serve_requests, http)) {
        log_addresses(http, addresses);
        return http;
    }
    if (ok)
        fb_fail(error, FB_IO, "cannot start serving HTTP: out of files or threads");
    free_http(http);
    return NULL;
}

void http_close(struct http *http)
{
    if (!http)
        return;
    eventfd_write(http->stop, 1);
    pthread_join(http->thread, NULL);
    free_http(http);
}
