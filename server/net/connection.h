/* connection.h - listeners and byte streams, whatever protocol they carry. Loop thread only.
 *
 * Output gathers in a buffer and goes out by the end of the loop's pass, so that all the answers to
 * one packet cost one system call. A connection that lets too much pile up is dropped. Accepting,
 * sending and the connections' ticks keep to the game's budget, and go on in the next tick where
 * they stopped. */
#ifndef SERVER_NET_CONNECTION_H
#define SERVER_NET_CONNECTION_H

#include "server/player/game_state.h"

#include <uv.h>

struct net;
struct connection;

enum connection_fate { CONNECTION_GOES_ON, CONNECTION_ENDS, CONNECTION_ENDS_WITH_SERVER };

struct protocol {
    const char *name;
    void *shared; /* By all its sessions; see connection_shared(). */

    /* Returns the session, or NULL if memory ran out. It may write to the connection. */
    void *(*open)(struct connection *connection, struct game *game, const char *address);
    void (*start)(void *session);
    void (*receive)(void *session, const char *bytes, size_t count);
    void (*tick)(void *session); /* May be NULL. It may close no connection but its own. */
    void (*end)(void *session);  /* The peer will send no more, but may still be reading. */
    void (*lose)(void *session); /* The connection has failed. It must call connection_close(). */
    void (*free)(void *session);

    /* May be NULL. Replaces the output that has gathered by the bytes to send for it. */
    void (*frame)(void *session, struct fb_buffer *output, enum connection_fate fate);

    void (*refuse)(struct fb_buffer *out); /* Says that the server is full. */
};

/* All four must outlive it. Returns NULL if memory ran out. */
struct net *net_create(uv_loop_t *loop, struct game *game, struct log *log, struct lag *lag);

/* Up to `lingering` more than `connections` may be open while they read their last words, and each
 * listener holds one that it has yet to serve or refuse. */
void net_set_limit(struct net *net, size_t connections, size_t lingering);

/* Logs `listening NAME ADDRESS`, and sets `*address` to what was really bound. With `any_port`, a
 * port that is taken gives way to a free one. */
bool net_listen(struct net *net, const struct protocol *protocol, struct sockaddr_storage *address,
                bool any_port, struct fb_error *error);

/* A listener for TCP sockets that another thread has accepted, with the same limits as any other.
 * Returns the channel to send them through, which lasts until net_close(), or -1 on failure. */
int net_open_channel(struct net *net, const struct protocol *protocol, struct fb_error *error);

/* Any thread. It never waits, and fails if some hundreds are already on their way. The caller still
 * closes its own copy of the socket. */
bool net_hand_over(int channel, int socket);

/* For a listener of any kind, on any thread. An address reads "127.0.0.1:4000" or "[::1]:4000", and
 * `cause` is one of libuv's error codes. */
enum { NET_ADDRESS_SIZE = 64 };
void net_format_address(const struct sockaddr_storage *address, char *text, size_t size);
bool net_fail_to_listen(const char *name, const struct sockaddr_storage *address, int cause,
                        struct fb_error *error);

/* Serves a socket that is already connected, and takes it even on failure. `closed` is called when
 * that connection is over. */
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

void *connection_shared(const struct connection *connection);

/* Append to this. It is sent before the loop next waits, if the budget allows. */
struct fb_buffer *connection_output(struct connection *connection);

/* For the end of an answer. One buffer then serves a whole crowd in turn and stays in the cache,
 * where a thousand that waited would each be fresh memory. It never calls the protocol. */
void connection_send_now(struct connection *connection);

bool connection_is_congested(const struct connection *connection);
void connection_set_reading(struct connection *connection, bool reading);

/* Sends what is left and then closes. After this the session is only freed. */
void connection_close(struct connection *connection);

#endif
