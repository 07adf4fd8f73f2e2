/* metered_server.h - the real server, run a few ticks at a time on this thread, with a meter on its
 * loop. Costs are this thread's CPU time, so they take in its system calls and leave out the
 * workers. */
#ifndef SERVER_LAB_METERED_SERVER_H
#define SERVER_LAB_METERED_SERVER_H

#include "common/base/array.h"
#include "server/lab/bench.h"
#include "server/server.h"

struct cost {
    int64_t cpu, wall; /* Nanoseconds. Wall time leaves out the waits for something to do. */
};

struct metered_server {
    struct server *server;
    struct log *log;
    int log_file;

    /* Since the last metered_server_run() began. A pass is one turn of the loop, and a tick is all
     * the passes from its start to the start of the next. */
    struct cost costliest_pass;
    ARRAY(struct cost) ticks;

    uv_prepare_t meter;
    struct cost pass_began, tick_began;
    long ticks_left;
};

/* Starts a server with a new store, listening on free loopback ports and logging to a scratch
 * file. `first_map` is where players appear. Close it even if this fails. */
bool metered_server_open(struct metered_server *metered, struct bench *bench,
                         const struct config *config, const char *first_map,
                         struct fb_error *error);
void metered_server_close(struct metered_server *metered);

/* Returns false if a signal stopped the server first. */
bool metered_server_run(struct metered_server *metered, long ticks, struct fb_error *error);

/* Like metered_server_run(), but waits for the workers after each tick, so that what the players
 * have asked for gets done however slow the machine is. For set-up, and not for measuring. */
bool metered_server_warm_up(struct metered_server *metered, long ticks, struct fb_error *error);

/* A new connection to one of the server's listeners, or -1. */
int metered_server_connect(const listen_address *listener, struct fb_error *error);

#endif
