/* server.h - the server: the loop, and the wiring between the world, the game and the network.
 *
 * The server owns all that it points to, apart from `source` and `log`. Only the thread that opened
 * it may use it. */
#ifndef SERVER_SERVER_H
#define SERVER_SERVER_H

#include <firebreak/error.h>

#include "server/base/tracer.h"
#include "server/config/config.h"
#include "server/game.h"
#include "server/net/connection.h"

struct server {
    uv_loop_t loop;
    struct config config;
    const struct config_source *source; /* Read again on a reload. */
    struct log *log;

    struct fb_folder *folder;
    struct fb_animations *animations;
    struct fb_world *world;
    struct game *game;
    struct net *net;
    struct control *control;
    listen_address telnet, crossfire; /* As bound, so with the real ports. */
    struct pictures *pictures;
    struct protocol crossfire_protocol, websocket_protocol;
    struct web *web; /* NULL if listen.http and listen.dashboard are off. */
    char token[TOKEN_SIZE];
    size_t file_limit;
    size_t own_files; /* How many files were open before any connection. */

    size_t resident_at_start; /* Without the reserve, which a reload can change. */
    size_t memory_limit;      /* The cgroup's, while swap.max_memory follows it. Otherwise 0. */
    int64_t cgroup_due;       /* When it is next read. */

    struct tracer *tracer; /* NULL unless --record or --trace was given. */
    struct lag lag;
    int64_t busy_at_tick; /* What server_busy_ns() was when the tick began. */

    uv_timer_t ticker;
    uint64_t tick_due;
    int wake_file; /* Other threads write to it, and `waker` watches it. */
    uv_poll_t waker;
    uv_signal_t signals[3];
    bool stops_on_hangup; /* SIGHUP means that the terminal has gone, and does not ask for a
                           * reload. */

    /* A hook for benchmarks, called as each tick begins. May be NULL. */
    void (*before_tick)(struct server *server, void *context);
    void *context;
};

/* `config` is copied. `source`, `log` and the paths in `traces` must outlive the server. Returns
 * NULL on failure, with FB_INVALID if the config is to blame. */
struct server *server_open(const struct config *config, const struct config_source *source,
                           struct tracer_files traces, struct log *log, struct fb_error *error);

/* Serves until server_stop(), SIGINT, SIGTERM or an operator's `shutdown`. */
void server_run(struct server *server);
void server_stop(struct server *server);

/* Dismisses the players, saves everything and frees the server. Returns false if it could not
 * save. */
bool server_close(struct server *server, struct fb_error *error);

/* A clock that stands still while the loop waits for something to do. */
int64_t server_busy_ns(struct server *server);

/* How many of the `file_limit` open files are kept back from players' connections. */
size_t server_files_set_aside(const struct server *server);

/* Reads the secret that makes a player an operator from `operator.token` in the state folder. If
 * the file is missing or empty, it is written with a random token, readable only by its owner. */
bool token_load(const char *state, char token[TOKEN_SIZE], struct fb_error *error);

#endif
