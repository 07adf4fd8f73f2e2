/* connection.h - listeners and byte streams, whatever protocol they carry. Loop thread only.
 *
 * Output gathers in a buffer and goes out by the end of the loop's pass, so that all the answers to
 * one packet cost one system call. A connection that lets too much pile up is dropped. Accepting,
 * sending and the connections' ticks keep to the game's budget, and go on in the next tick where
 * they stopped.
 *
 * The net owns the connections, and each connection owns its protocol's session. A session may use
 * its connection until it has called connection_close(). */
#ifndef SERVER_NET_CONNECTION_H
#define SERVER_NET_CONNECTION_H

#include "server/player/game_state.h"

#include <uv.h>

struct net;
struct connection;

enum connection_fate { CONNECTION_GOES_ON, CONNECTION_ENDS, CONNECTION_ENDS_WITH_SERVER };

struct protocol {
    const char *name;
    void *shared; /* What all its sessions share; see connection_shared(). */

    /* Returns the session, or NULL if memory ran out. It may write to the connection. */
    void *(*open)(struct connection *connection, struct game *game, const char *address);
    void (*start)(void *session);
    void (*receive)(void *session, const char *bytes, size_t count);
    void (*tick)(void *session); /* May be NULL. */
    void (*end)(void *session);  /* The peer will send no more, but may still be reading. */
    void (*lose)(void *session); /* The connection has failed. This must call connection_close(). */
    void (*free)(void *session);

    /* May be NULL. Replaces the output that has gathered with the bytes to send for it. */
    void (*frame)(void *session, struct fb_buffer *output, enum connection_fate fate);

    void (*refuse)(struct fb_buffer *out); /* Says that the server is full. */
};

/* All four arguments must outlive the net. Returns NULL if memory ran out. */
struct net *net_create(uv_loop_t *loop, struct game *game, struct log *log, struct lag *lag);

/* Beyond `connections`, up to `spare` more may try to log in while a player could give way. Up to
 * `lingering` more may stay open while they are closing, so that their peers can read the last
 * output. Each listener may also hold one connection that it has yet to serve or refuse. */
void net_set_limit(struct net *net, size_t connections, size_t spare, size_t lingering);

/* Logs `listening NAME ADDRESS`, and sets `*address` to what was really bound. With `any_port`, a
 * free port is used if the given port is taken. */
bool net_listen(struct net *net, const struct protocol *protocol, struct sockaddr_storage *address,
                bool any_port, struct fb_error *error);

/* A listener for TCP sockets that another thread has accepted, with the same limits as any other.
 * Returns the channel to send them through, which lasts until net_close(), or -1 on failure. */
int net_open_channel(struct net *net, const struct protocol *protocol, struct fb_error *error);

/* Sends a socket through a channel. Any thread. It never waits, and fails if some hundreds of
 * sockets are already on their way. The caller still closes its own copy of the socket.
 * If the socket's peer is on loopback, `forwarded_for` is taken for the player's address, unless
 * its family is AF_UNSPEC. */
bool net_hand_over(int channel, int socket, struct sockaddr_storage forwarded_for);

/* These two serve a listener of any kind, on any thread. An address reads "127.0.0.1:4000" or
 * "[::1]:4000". net_fail_to_listen() fills in `error` from `cause`, one of libuv's error codes, and
 * returns false. */
enum { NET_ADDRESS_SIZE = 64 };
void net_format_address(const struct sockaddr_storage *address, char *text, size_t size);
bool net_fail_to_listen(const char *name, const struct sockaddr_storage *address, int cause,
                        struct fb_error *error);

/* Serves a socket that is already connected, and takes it over even on failure. `closed` is called
 * when that connection is over. */
bool net_adopt(struct net *net, const struct protocol *protocol, int socket,
               void (*closed)(void *context), void *context);

/* Sends and accepts what the last tick's budget left over. Call it before the game's tick, so that
 * commands cannot make output faster than it is sent. */
void net_catch_up(struct net *net);

/* Calls the `tick` of every open connection, or of as many as the budget allows. */
void net_tick(struct net *net);

/* Sends what it can at once, closes everything, and frees the net when the loop has run on. The
 * players must have been dismissed. Accepts NULL. */
void net_close(struct net *net);

/* -------------------------------------------------------------------------------------------------
 * What a protocol calls. */

void *connection_shared(const struct connection *connection);

/* The buffer to append output to. It is sent before the loop next waits, if the budget allows. */
struct fb_buffer *connection_output(struct connection *connection);

/* Sends the output at once. Call it at the end of an answer: one block of memory then serves a
 * whole crowd in turn and stays in the processor's cache, whereas a thousand buffers that waited
 * would each be fresh memory. It calls none of the protocol's functions except `frame`. */
void connection_send_now(struct connection *connection);

bool connection_is_congested(const struct connection *connection);
void connection_set_reading(struct connection *connection, bool reading);

/* Sends what is left and then closes. After this the protocol is only asked to frame that output,
 * and to free the session. */
void connection_close(struct connection *connection);

#endif
