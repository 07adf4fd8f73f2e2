/* Listeners and connections, on libuv.
 *
 * A connection is on the net's `open` list, or on `ticking` if its protocol has a tick. It is then
 * on `closing` while its last output goes out, and is then destroyed. A connection that has output
 * is also on `to_flush`, which is worked through just before the loop waits. A channel is a
 * listener whose connections are sockets that another thread has accepted, passed through a Unix
 * socket pair. */
#include "server/net/connection.h"

#include "common/base/containers.h"
#include "common/base/util.h"
#include "server/commands/login.h"
#include "server/config/config.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum {
    /* A player's commands wait while the peer leaves CONGESTED_AT bytes unread, or once
     * MOST_GATHERED have gathered since the last try to send. So only a single huge answer can
     * reach DROPPED_AT, at which the connection is dropped. */
    CONGESTED_AT = 64 * 1024,
    MOST_GATHERED = 256 * 1024,
    DROPPED_AT = 4 * 1024 * 1024,
    USUAL_OUTPUT = 6 * 1024, /* About the size of one coloured view. */
    READ_SIZE = 4096,
    /* How long a closing connection's peer may take to read the last output. */
    LINGER_MS = 2000,
    MOST_LISTENERS = 8,
};

struct listener {
    union {
        uv_handle_t handle;
        uv_stream_t stream;
        uv_tcp_t tcp;
        uv_pipe_t pipe; /* Only for a channel. */
    };
    int other_end; /* The end of a channel that sockets are sent to, or else -1. */
    const struct protocol *protocol;
    bool has_caller; /* libuv holds a new connection, and listens no more until it is accepted. */
    struct sockaddr_storage forwarded_for; /* What came through a channel with that connection. */
};

struct connection {
    union {
        uv_handle_t handle;
        uv_stream_t stream;
        uv_tcp_t tcp;
        uv_pipe_t pipe;
    };
    struct net *net;
    const struct protocol *protocol;
    void *session;
    void (*closed)(void *context);
    void *context;

    struct fb_buffer output;  /* Being gathered. */
    struct fb_buffer sending; /* Given to libuv, as the socket would not take it at once. */
    uv_write_t write;
    uv_shutdown_t shutdown;
    bool reading, ended, to_flush, shut;
    uint64_t close_by;  /* When it is destroyed at the latest. 0 until it is closing. */
    uint64_t last_tick; /* The last of the net's ticks that served it. */

    struct connection *prev, *next; /* In the net's `open`, `ticking` or `closing`. */
    struct connection *prev_to_flush, *next_to_flush;
};

struct net {
    uv_prepare_t flusher;
    struct game *game;
    struct log *log;
    struct lag *lag;
    struct listener listeners[MOST_LISTENERS];
    size_t listener_count;
    struct connection *open, *ticking, *closing, *to_flush;
    size_t open_count, closing_count; /* The first includes those in `ticking`. */
    size_t limit, spare, most_lingering;
    uint64_t ticks;
    bool is_closing;
    size_t handles; /* How many handles libuv has yet to close. The net is freed after the last. */
    char input[READ_SIZE];
};

/* -------------------------------------------------------------------------------------------------
 * Sending, and destroying a connection. */

static void forget_handle(struct net *net)
{
    if (--net->handles == 0)
        free(net);
}

static void on_closed(uv_handle_t *handle)
{
    struct connection *connection = CONTAINER_OF(handle, struct connection, handle);
    struct net *net = connection->net;
    if (connection->session)
        connection->protocol->free(connection->session);
    if (connection->closed)
        connection->closed(connection->context);
    fb_buffer_free(&connection->output);
    fb_buffer_free(&connection->sending);
    free(connection);
    forget_handle(net);
}

/* Keeping the two kinds apart spares each tick a cache miss for every telnet connection. */
static struct connection **open_list_of(const struct connection *connection)
{
    return connection->protocol->tick ? &connection->net->ticking : &connection->net->open;
}

static void set_to_flush(struct connection *connection, bool wanted)
{
    if (wanted && !connection->to_flush)
        DL_APPEND2(connection->net->to_flush, connection, prev_to_flush, next_to_flush);
    else if (!wanted && connection->to_flush)
        DL_DELETE2(connection->net->to_flush, connection, prev_to_flush, next_to_flush);
    connection->to_flush = wanted;
}

static void destroy_connection(struct connection *connection)
{
    if (uv_is_closing(&connection->handle))
        return;
    if (!connection->close_by && connection->session)
        connection->protocol->lose(connection->session);
    connection_close(connection);
    set_to_flush(connection, false);
    DL_DELETE(connection->net->closing, connection);
    connection->net->closing_count--;
    uv_close(&connection->handle, on_closed);
}

static void on_written(uv_write_t *write, int status)
{
    struct connection *connection = CONTAINER_OF(write, struct connection, write);
    fb_buffer_free(&connection->sending);
    if (status < 0)
        destroy_connection(connection);
    else if (!uv_is_closing(&connection->handle))
        set_to_flush(connection, true);
}

static void frame_output(struct connection *connection)
{
    enum connection_fate fate = !connection->close_by         ? CONNECTION_GOES_ON
                                : connection->net->is_closing ? CONNECTION_ENDS_WITH_SERVER
                                                              : CONNECTION_ENDS;
    connection->protocol->frame(connection->session, &connection->output, fate);
}

static bool send_output(struct connection *connection)
{
    struct fb_buffer *output = &connection->output;
    if (connection->protocol->frame && connection->session && !connection->sending.data)
        frame_output(connection);
    if (output->failed || output->length > DROPPED_AT)
        return false;
    if (output->length == 0 || connection->sending.data)
        return true;

    uv_buf_t rest = uv_buf_init(output->data, (unsigned)output->length);
    int sent = uv_try_write(&connection->stream, &rest, 1);
    if (sent < 0 && sent != UV_EAGAIN)
        return false;
    rest.base += MAX(sent, 0);
    rest.len -= (size_t)MAX(sent, 0);
    if (rest.len > 0) {
        connection->sending = *output;
        *output = (struct fb_buffer){0};
        return uv_write(&connection->write, &connection->stream, &rest, 1, on_written) == 0;
    }

    /* If the buffer were kept for this connection's next answer, it would have left the processor's
     * cache by then. Once it is freed, the next connection gets the same memory, and an idle
     * connection costs nothing. */
    fb_buffer_free(output);
    return true;
}

void connection_send_now(struct connection *connection)
{
    /* Dropping a connection calls the game, which may be the caller, so that is left to flush(). */
    if (!send_output(connection))
        connection->output.failed = true;
}

static void flush(struct connection *connection)
{
    set_to_flush(connection, false);
    if (!send_output(connection)) {
        destroy_connection(connection);
    } else if (connection->close_by && !connection->sending.data) {
        /* Closing with input unread would reset the connection, and the peer could lose the last
         * output. So only the sending side is shut, and input is read and thrown away until the
         * peer closes. */
        if (connection->ended || connection->closed)
            destroy_connection(connection);
        else if (!connection->shut)
            uv_shutdown(&connection->shutdown, &connection->stream, NULL);
        connection->shut = true;
    }
}

static void flush_within_budget(struct net *net)
{
    struct budget *budget = &net->game->budget;
    while (net->to_flush && budget_allows(budget, BUDGET_SENDING)) {
        /* Most connections have sent their answer already. Those are not charged to the budget,
         * which saves reading the clock. */
        if (net->to_flush->output.length == 0 && !net->to_flush->close_by) {
            flush(net->to_flush);
            continue;
        }
        struct clocks began = budget_begin(budget);
        flush(net->to_flush);
        lag_note(net->lag, LAG_SENDING, NULL, budget_end(budget, BUDGET_SENDING, began).wall);
    }
    while (net->closing && uv_now(net->flusher.loop) >= net->closing->close_by)
        destroy_connection(net->closing);
}

static void on_prepare(uv_prepare_t *flusher)
{
    flush_within_budget(CONTAINER_OF(flusher, struct net, flusher));
}

void net_tick(struct net *net)
{
    struct budget *budget = &net->game->budget;
    int64_t began = clock_ns(CLOCK_MONOTONIC);

    /* Each goes to the back as it is served, so those that miss this tick go first in the next. A
     * command that runs meanwhile may close any of them. */
    net->ticks++;
    while (net->ticking && net->ticking->last_tick != net->ticks &&
           budget_allows(budget, BUDGET_SCREENS)) {
        struct connection *connection = net->ticking;
        connection->last_tick = net->ticks;
        DL_DELETE(net->ticking, connection);
        DL_APPEND(net->ticking, connection);
        struct clocks screen_began = budget_begin(budget);
        connection->protocol->tick(connection->session);
        connection_send_now(connection);
        budget_end(budget, BUDGET_SCREENS, screen_began);
    }
    lag_note(net->lag, LAG_SENDING, NULL, clock_ns(CLOCK_MONOTONIC) - began);
}

/* -------------------------------------------------------------------------------------------------
 * Receiving, and what a protocol calls. */

static void on_alloc(uv_handle_t *handle, size_t suggested UNUSED, uv_buf_t *buffer)
{
    struct net *net = CONTAINER_OF(handle, struct connection, handle)->net;
    *buffer = uv_buf_init(net->input, sizeof net->input);
}

static void on_read(uv_stream_t *stream, ssize_t count, const uv_buf_t *buffer)
{
    struct connection *connection = CONTAINER_OF(stream, struct connection, stream);
    if (count == UV_EOF) {
        connection_set_reading(connection, false);
        connection->ended = true;
        if (connection->close_by)
            set_to_flush(connection, true);
        else
            connection->protocol->end(connection->session);
    } else if (count < 0) {
        destroy_connection(connection);
    } else if (count > 0 && !connection->close_by) {
        connection->protocol->receive(connection->session, buffer->base, (size_t)count);
    }
}

void connection_set_reading(struct connection *connection, bool reading)
{
    if (reading == connection->reading || connection->ended)
        return;
    connection->reading = reading;
    if (reading)
        uv_read_start(&connection->stream, on_alloc, on_read);
    else
        uv_read_stop(&connection->stream);
}

void *connection_shared(const struct connection *connection)
{
    return connection->protocol->shared;
}

struct fb_buffer *connection_output(struct connection *connection)
{
    set_to_flush(connection, true);
    if (!connection->output.data)
        fb_buffer_reserve(&connection->output, USUAL_OUTPUT);
    return &connection->output;
}

bool connection_is_congested(const struct connection *connection)
{
    return connection->output.length + connection->sending.length >
           (connection->sending.data ? CONGESTED_AT : MOST_GATHERED);
}

void connection_close(struct connection *connection)
{
    struct net *net = connection->net;
    if (connection->close_by)
        return;
    connection->close_by = uv_now(connection->handle.loop) + LINGER_MS;
    DL_DELETE(*open_list_of(connection), connection);
    DL_APPEND(net->closing, connection);
    net->open_count--;
    net->closing_count++;
    connection_set_reading(connection, true);
    set_to_flush(connection, true);
}

/* -------------------------------------------------------------------------------------------------
 * Accepting connections. */

static struct connection *add_connection(struct net *net, const struct protocol *protocol)
{
    struct connection *connection = calloc(1, sizeof *connection);
    if (!connection)
        return NULL;
    connection->net = net;
    connection->protocol = protocol;
    DL_APPEND(*open_list_of(connection), connection);
    net->open_count++;
    net->handles++;
    return connection;
}

static bool start_session(struct connection *connection, const char *address)
{
    connection->session = connection->protocol->open(connection, connection->net->game, address);
    if (!connection->session) {
        destroy_connection(connection);
        return false;
    }
    connection_set_reading(connection, true);
    connection->protocol->start(connection->session);
    return true;
}

void net_format_address(const struct sockaddr_storage *address, char *text, size_t size)
{
    char host[INET6_ADDRSTRLEN] = "?";
    uv_ip_name((const struct sockaddr *)address, host, sizeof host);
    bool is_v6 = address->ss_family == AF_INET6;
    in_port_t port = is_v6 ? ((const struct sockaddr_in6 *)address)->sin6_port
                           : ((const struct sockaddr_in *)address)->sin_port;
    snprintf(text, size, is_v6 ? "[%s]:%u" : "%s:%u", host, ntohs(port));
}

static void cut_lingering_short(struct net *net)
{
    while (net->closing_count > net->most_lingering &&
           net->open_count + net->closing_count > net->limit + net->spare + net->most_lingering) {
        struct connection *oldest = net->closing;
        flush(oldest);
        destroy_connection(oldest);
    }
}

/* Whether there is room for the newest connection. It may be a character's, to whom others give
 * way, but only its login can show that. */
static bool find_room(struct net *net, const char *address)
{
    return net->open_count <= net->limit ||
           (net->open_count <= net->limit + net->spare && login_has_player_to_drop(net->game)) ||
           login_make_room(net->game, address);
}

static void read_channel(struct listener *listener);

static void take_caller(struct listener *listener)
{
    uv_stream_t *server = &listener->stream;
    struct net *net = server->data;
    cut_lingering_short(net);
    struct connection *connection = add_connection(net, listener->protocol);
    if (!connection)
        return;
    listener->has_caller = false;
    if (listener->other_end >= 0)
        read_channel(listener);
    uv_tcp_init(server->loop, &connection->tcp);
    if (uv_accept(server, &connection->stream) != 0) {
        destroy_connection(connection);
        return;
    }
    struct sockaddr_storage peer = {0};
    char address[NET_ADDRESS_SIZE];
    uv_tcp_getpeername(&connection->tcp, (struct sockaddr *)&peer, &(int){sizeof peer});
    bool is_proxy = listener->forwarded_for.ss_family != AF_UNSPEC && address_is_loopback(&peer);
    net_format_address(is_proxy ? &listener->forwarded_for : &peer, address, sizeof address);
    if (!find_room(net, address)) {
        listener->protocol->refuse(&connection->output);
        connection_close(connection);
        return;
    }

    uv_tcp_nodelay(&connection->tcp, true);
    uv_tcp_keepalive(&connection->tcp, true, 60);
    start_session(connection, address);
}

static void accept_within_budget(struct net *net, struct listener *listener)
{
    struct budget *budget = &net->game->budget;
    if (!listener->has_caller || !budget_allows(budget, BUDGET_ACCEPTING))
        return;
    struct clocks began = budget_begin(budget);
    take_caller(listener);
    budget_end(budget, BUDGET_ACCEPTING, began);
}

static void on_connection(uv_stream_t *server, int status)
{
    struct listener *listener = CONTAINER_OF(server, struct listener, tcp);
    listener->has_caller = status == 0;
    accept_within_budget(server->data, listener);
}

/* Each socket comes with one address, so a read of that size brings one socket. The other sockets
 * wait in the kernel, as connections do in a listener's backlog, and do not count against the limit
 * on open files. */
static void on_channel_alloc(uv_handle_t *handle, size_t suggested UNUSED, uv_buf_t *buffer)
{
    struct listener *listener = CONTAINER_OF(handle, struct listener, handle);
    *buffer = uv_buf_init((char *)&listener->forwarded_for, sizeof listener->forwarded_for);
}

static void on_channel_read(uv_stream_t *channel, ssize_t count, const uv_buf_t *buffer UNUSED)
{
    if (count <= 0)
        return;
    uv_read_stop(channel);
    on_connection(channel, 0);
}

static void read_channel(struct listener *listener)
{
    uv_read_start(&listener->stream, on_channel_alloc, on_channel_read);
}

int net_open_channel(struct net *net, const struct protocol *protocol, struct fb_error *error)
{
    int ends[2];
    if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0, ends) != 0) {
        fb_fail(error, FB_IO, "cannot listen for %s connections: %s", protocol->name,
                strerror(errno));
        return -1;
    }
    struct listener *listener = &net->listeners[net->listener_count++];
    *listener = (struct listener){.protocol = protocol, .other_end = ends[1]};
    uv_pipe_init(net->flusher.loop, &listener->pipe, true);
    listener->pipe.data = net;
    net->handles++;
    uv_pipe_open(&listener->pipe, ends[0]);
    read_channel(listener);
    return listener->other_end;
}

bool net_hand_over(int channel, int socket, struct sockaddr_storage forwarded_for)
{
    _Alignas(struct cmsghdr) char control[CMSG_SPACE(sizeof socket)] = {0};
    struct msghdr message = {.msg_iov = &(struct iovec){&forwarded_for, sizeof forwarded_for},
                             .msg_iovlen = 1,
                             .msg_control = control,
                             .msg_controllen = sizeof control};
    struct cmsghdr *rights = CMSG_FIRSTHDR(&message);
    *rights = (struct cmsghdr){
        .cmsg_len = CMSG_LEN(sizeof socket), .cmsg_level = SOL_SOCKET, .cmsg_type = SCM_RIGHTS};
    memcpy(CMSG_DATA(rights), &socket, sizeof socket);
    return sendmsg(channel, &message, MSG_NOSIGNAL) == sizeof forwarded_for;
}

void net_catch_up(struct net *net)
{
    flush_within_budget(net);
    for (size_t i = 0; i < net->listener_count; i++)
        accept_within_budget(net, &net->listeners[i]);
}

bool net_adopt(struct net *net, const struct protocol *protocol, int socket,
               void (*closed)(void *context), void *context)
{
    struct connection *connection = add_connection(net, protocol);
    if (connection)
        uv_pipe_init(net->flusher.loop, &connection->pipe, false);
    if (!connection || uv_pipe_open(&connection->pipe, socket) != 0) {
        close(socket);
        if (connection)
            destroy_connection(connection);
        return false;
    }
    connection->closed = closed;
    connection->context = context;
    return start_session(connection, "this terminal");
}

/* -------------------------------------------------------------------------------------------------
 * Opening and closing the net. */

bool net_fail_to_listen(const char *name, const struct sockaddr_storage *address, int cause,
                        struct fb_error *error)
{
    char text[NET_ADDRESS_SIZE];
    net_format_address(address, text, sizeof text);
    return fb_fail(error, cause == UV_EADDRINUSE ? FB_BUSY : FB_IO,
                   "cannot listen on %s: %s; `--set listen.%s=127.0.0.1:0` picks a free port", text,
                   uv_strerror(cause), name);
}

bool net_listen(struct net *net, const struct protocol *protocol, struct sockaddr_storage *address,
                bool any_port, struct fb_error *error)
{
    struct listener *listener = &net->listeners[net->listener_count++];
    listener->protocol = protocol;
    listener->other_end = -1;
    uv_tcp_init(net->flusher.loop, &listener->tcp);
    listener->tcp.data = net;
    net->handles++;

    int result = uv_tcp_bind(&listener->tcp, (struct sockaddr *)address, 0);
    if (result == 0)
        result = uv_listen(&listener->stream, SOMAXCONN, on_connection);
    if (result == 0)
        result =
            uv_tcp_getsockname(&listener->tcp, (struct sockaddr *)address, &(int){sizeof *address});

    if (result == UV_EADDRINUSE && any_port) {
        /* The port lies at the same offset in IPv4 and IPv6 addresses. */
        ((struct sockaddr_in *)address)->sin_port = 0;
        return net_listen(net, protocol, address, false, error);
    }

    if (result != 0)
        return net_fail_to_listen(protocol->name, address, result, error);
    char text[NET_ADDRESS_SIZE];
    net_format_address(address, text, sizeof text);
    log_write(net->log, LOG_INFO, "listening %s %s", protocol->name, text);
    return true;
}

struct net *net_create(uv_loop_t *loop, struct game *game, struct log *log, struct lag *lag)
{
    struct net *net = calloc(1, sizeof *net);
    if (!net)
        return NULL;
    net->game = game;
    net->log = log;
    net->lag = lag;
    net->handles = 1;
    uv_prepare_init(loop, &net->flusher);
    net->flusher.data = net;
    uv_prepare_start(&net->flusher, on_prepare);
    return net;
}

void net_set_limit(struct net *net, size_t connections, size_t spare, size_t lingering)
{
    net->spare = spare;
    net->limit = connections;
    net->most_lingering = lingering;
}

static void on_own_handle_closed(uv_handle_t *handle)
{
    forget_handle(handle->data);
}

void net_close(struct net *net)
{
    if (!net)
        return;
    net->is_closing = true;
    while (net->to_flush)
        flush(net->to_flush);
    while (net->open || net->ticking || net->closing)
        destroy_connection(net->open ? net->open : net->ticking ? net->ticking : net->closing);
    for (size_t i = 0; i < net->listener_count; i++) {
        if (net->listeners[i].other_end >= 0)
            close(net->listeners[i].other_end);
        uv_close(&net->listeners[i].handle, on_own_handle_closed);
    }
    uv_close((uv_handle_t *)&net->flusher, on_own_handle_closed);
}
