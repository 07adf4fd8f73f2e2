#include "server/net/http.h"

#include "common/base/containers.h"
#include "common/base/util.h"
#include "server/base/system.h"
#include "server/net/connection.h"
#include "server/net/handshake.h"

#include <errno.h>
#include <microhttpd.h>
#include <poll.h>
#include <stdlib.h>
#include <string.h>
#include <sys/eventfd.h>
#include <unistd.h>

/* A connection has this long to send a request and take in the answer. libmicrohttpd's own limit
 * counts only silence, so a byte now and then would keep a place for ever. */
#define EXCHANGE_NS INT64_C(10000000000)

/* The longest that the thread sleeps, and so leaves deadlines and upkeep unattended. */
enum { SWEEP_MS = 250 };

/* A browser opens up to six connections. Where files are scarce, players need them more. */
enum { MOST_CONNECTIONS = 32, FEWEST_CONNECTIONS = 2, SHARE_OF_FILES = 16 };

struct visitor {
    int socket;  /* -1 once it has been handed over. */
    int channel; /* For that. */
    int64_t deadline;
    struct visitor *prev, *next;
};

struct http {
    struct MHD_Daemon *daemon;
    struct http_handler handler;
    struct visitor *visitors;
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

/* Any port will do, because a tunnel may bring the request from another. */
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

/* Takes the body. */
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

/* libmicrohttpd closes its copy of the socket without shutting it down, so the loop's copy lives
 * on, and the visitor's place is free again. A client must send nothing before it has the answer,
 * and one that has done so is dropped. */
static void on_upgraded(void *context, struct MHD_Connection *connection UNUSED,
                        void *request UNUSED, const char *early UNUSED, size_t early_size,
                        int socket, struct MHD_UpgradeResponseHandle *upgrade)
{
    struct visitor *visitor = context;
    if (early_size == 0 && net_hand_over(visitor->channel, socket))
        visitor->socket = -1;
    MHD_upgrade_action(upgrade, MHD_UPGRADE_ACTION_CLOSE);
}

/* Answering on the first call, as soon as the headers are in, has libmicrohttpd read no body and
 * close the connection afterwards. So a connection is one exchange, with one deadline. */
static enum MHD_Result on_request(void *context, struct MHD_Connection *connection,
                                  const char *path, const char *method, const char *version,
                                  const char *upload UNUSED, size_t *upload_size UNUSED,
                                  void **slot UNUSED)
{
    struct http *http = context;
    struct visitor *visitor =
        MHD_get_connection_info(connection, MHD_CONNECTION_INFO_SOCKET_CONTEXT)->socket_context;
    if (!visitor)
        return MHD_NO;
    const char *host = MHD_lookup_connection_value(connection, MHD_HEADER_KIND, "Host");
    struct http_request request = {
        path, host, MHD_lookup_connection_value(connection, MHD_HEADER_KIND, "Origin"),
        host && is_own_host(host, visitor->socket)};
    struct http_reply reply = {.status = HTTP_OK, .type = "text/plain; charset=utf-8"};
    if (!request.is_own_host &&
        !(host && http->handler.allows_host(http->handler.context, &request))) {
        reply.status = HTTP_FORBIDDEN;
        fb_buffer_puts(&reply.body, "the Host must be localhost or this server's IP address\n");
    } else if (strcmp(method, "GET") != 0 && strcmp(method, "HEAD") != 0) {
        reply.status = HTTP_METHOD_NOT_ALLOWED;
        fb_buffer_puts(&reply.body, "this server is read-only: use GET or HEAD\n");
    } else {
        http->handler.answer(http->handler.context, &request, &reply);
    }
    if (reply.status != HTTP_SWITCHING_PROTOCOLS ||
        !handshake_check(connection, method, version, &reply))
        return send_reply(connection, &reply);
    visitor->channel = reply.channel;
    return handshake_accept(connection, on_upgraded, visitor);
}

static void on_connection(void *context, struct MHD_Connection *connection, void **slot,
                          enum MHD_ConnectionNotificationCode change)
{
    struct http *http = context;
    struct visitor *visitor = *slot;
    if (change == MHD_CONNECTION_NOTIFY_CLOSED) {
        if (visitor)
            DL_DELETE(http->visitors, visitor);
        free(visitor);
        return;
    }
    int socket = MHD_get_connection_info(connection, MHD_CONNECTION_INFO_CONNECTION_FD)->connect_fd;
    *slot = visitor = malloc(sizeof *visitor);
    if (!visitor) {
        shutdown(socket, SHUT_RDWR);
        return;
    }
    *visitor =
        (struct visitor){.socket = socket, .deadline = clock_ns(CLOCK_MONOTONIC) + EXCHANGE_NS};
    DL_APPEND(http->visitors, visitor);
}

/* The sockets are libmicrohttpd's to close, which it does when it finds them shut down. */
static void dismiss_the_overdue(struct http *http)
{
    int64_t now = clock_ns(CLOCK_MONOTONIC);
    for (struct visitor *oldest = http->visitors; oldest && oldest->deadline < now;
         oldest = oldest->next)
        if (oldest->socket >= 0)
            shutdown(oldest->socket, SHUT_RDWR);
}

static void *serve(void *context)
{
    struct http *http = context;
    int events = MHD_get_daemon_info(http->daemon, MHD_DAEMON_INFO_EPOLL_FD)->epoll_fd;
    struct pollfd files[] = {{.fd = http->stop, .events = POLLIN},
                             {.fd = events, .events = POLLIN}};
    while (!files[0].revents) {
        http->handler.upkeep(http->handler.context);
        dismiss_the_overdue(http);
        MHD_run(http->daemon);
        MHD_UNSIGNED_LONG_LONG wait = SWEEP_MS;
        MHD_get_timeout(http->daemon, &wait);
        poll(files, COUNT_OF(files), (int)MIN(wait, SWEEP_MS));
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

/* Takes the listener, and frees all that it made if it fails. */
static struct http *start(int listener, struct http_handler handler)
{
    struct http *http = calloc(1, sizeof *http);
    if (http) {
        http->handler = handler;
        http->daemon =
            MHD_start_daemon(MHD_USE_EPOLL | MHD_ALLOW_UPGRADE, 0, NULL, NULL, on_request, http,
                             MHD_OPTION_LISTEN_SOCKET, listener, MHD_OPTION_CONNECTION_LIMIT,
                             (unsigned)http_max_connections(system_file_limit()),
                             MHD_OPTION_NOTIFY_CONNECTION, on_connection, http, MHD_OPTION_END);
    }
    if (!http || !http->daemon) {
        close(listener);
        free(http);
        return NULL;
    }
    http->stop = eventfd(0, EFD_CLOEXEC);
    if (http->stop >= 0 && system_start_thread(&http->thread, "http", serve, http))
        return http;
    if (http->stop >= 0)
        close(http->stop);
    MHD_stop_daemon(http->daemon);
    free(http);
    return NULL;
}

struct http *http_open(struct sockaddr_storage *address, bool any_port, struct http_handler handler,
                       struct log *log, struct fb_error *error)
{
    struct sockaddr_storage bound = *address;
    char text[NET_ADDRESS_SIZE];
    int listener = listen_on(&bound);
    if (listener < 0 && errno == EADDRINUSE && any_port) {
        net_format_address(address, text, sizeof text);
        log_write(log, LOG_WARNING, "%s is taken, so listen.http picks a free port", text);
        ((struct sockaddr_in *)&bound)->sin_port = 0;
        listener = listen_on(&bound);
    }
    if (listener < 0) {
        net_fail_to_listen("http", address, uv_translate_sys_error(errno), error);
        return NULL;
    }

    struct http *http = start(listener, handler);
    if (!http) {
        fb_fail(error, FB_IO, "cannot start listen.http: out of memory, files or threads");
        return NULL;
    }
    *address = bound;
    net_format_address(&bound, text, sizeof text);
    log_write(log, LOG_INFO, "listening http %s", text);
    return http;
}

void http_close(struct http *http)
{
    if (!http)
        return;
    eventfd_write(http->stop, 1);
    pthread_join(http->thread, NULL);
    MHD_stop_daemon(http->daemon);
    close(http->stop);
    free(http);
}
