/* fixtures.h - what the benchmarks run on: a world by itself, a server with a meter on its loop,
 * and a plan of the outdoors. Main thread only, unless it says otherwise. */
#ifndef SERVER_LAB_HARNESS_FIXTURES_H
#define SERVER_LAB_HARNESS_FIXTURES_H

#include <firebreak/loader.h>
#include <firebreak/site.h>

#include "server/lab/harness/harness.h"
#include "server/server.h"

#include <stdatomic.h>

/* A world with real workers, but with no server. Its clock moves only when the benchmark moves it,
 * so that no timeout need be waited for. */
struct bare_world {
    struct fb_folder *folder;
    struct fb_world *world;
    struct fb_time now;
};

/* Opens it as the server does at start-up, with no hooks or with these. Close it even if this
 * fails. */
bool bare_world_open(struct bare_world *bare, const struct config *config, bool with_cache,
                     struct fb_error *error);
bool bare_world_open_hooked(struct bare_world *bare, const struct config *config, bool with_cache,
                            struct fb_world_hooks hooks, struct fb_error *error);
void bare_world_close(struct bare_world *bare);

/* Moves the clock on, runs one tick, and waits for the workers. */
void bare_world_tick(struct bare_world *bare, int64_t milliseconds);

/* Only the world, on a folder that is open and must outlive it. Returns NULL on failure. */
struct fb_world *setup_open_world(const struct config *config, const struct fb_folder *folder,
                                  struct fb_error *error);

/* Holds a map and waits until it is loaded. Returns NULL if it cannot be. */
struct fb_site *setup_hold(struct fb_world *world, const char *path, struct fb_error *error);

/* The archetype of an item that players can pick up and drop. */
const struct fb_archetype *setup_item(const struct fb_world *world);

/* Drops that item on `squares` squares, spread evenly over the map. */
void setup_change_squares(struct fb_world *world, struct fb_map *map, int squares);

/* A world's maps, and the one that a benchmark loads or enters. */
struct map_choice {
    struct fb_map_list all;
    const char *target;
    const char *start; /* Another map, for players to appear on. NULL in a world of one map. */
};

/* The target is `wanted`, or if that is NULL the largest map that loads. If `too_few` is not NULL,
 * a world of fewer than two maps fails with FB_INVALID and that message. Free `all` even on
 * failure. */
bool choose_map(struct map_choice *choice, const struct config *config, const char *wanted,
                const char *too_few, struct fb_error *error);

struct cost {
    int64_t cpu, wall; /* Nanoseconds. Wall time leaves out the waits for something to do. */
};

struct tick_cost {
    struct cost total, costliest_pass;
};

/* The real server, run a few ticks at a time. Costs are the loop thread's CPU time, so they include
 * its system calls and leave out the workers. */
struct metered_server {
    struct server *server;
    struct log *log;
    int log_file;

    /* Since the last metered_server_run() began. A pass is one turn of the loop. A tick has the
     * pass in which it starts, and those before the next one's. Every pass is in `ticks`, so the
     * first is only the wait for a tick, and the last is only a tick's start. */
    struct cost costliest_pass;
    ARRAY(struct tick_cost) ticks;
    size_t peak_map_bytes; /* Since the server was opened. */

    void (*in_tick)(void *context); /* Work to add to each tick, or NULL. */
    void *context;

    uv_prepare_t meter;
    struct cost pass_began;
    long ticks_left;
    const atomic_bool *has_set_out; /* NULL unless a journey is being run. */
};

/* Starts a server with a new store, listening on free loopback ports and logging to a scratch
 * file. `first_map` is where players appear. Close it even if this fails. */
bool metered_server_open(struct metered_server *metered, struct bench *bench,
                         const struct config *config, const char *first_map,
                         struct fb_error *error);
void metered_server_close(struct metered_server *metered);

/* Returns false if a signal stopped the server first. */
bool metered_server_run(struct metered_server *metered, long ticks, struct fb_error *error);

/* Like metered_server_run(), for ticks in which an operator goes to another map. `*has_set_out` is
 * true once the command has been sent. The run is lengthened while the operator is on the way or a
 * map is waiting to leave, so that a slow machine measures the arrival and the swaps too. */
bool metered_server_run_journey(struct metered_server *metered, long ticks,
                                const atomic_bool *has_set_out, struct fb_error *error);

/* Like metered_server_run(), but waits for the workers after each tick, so that what the players
 * have asked for gets done however slow the machine is. For set-up, and not for measuring. */
bool metered_server_warm_up(struct metered_server *metered, long ticks, struct fb_error *error);

/* A new connection to one of the server's listeners, or -1. */
int metered_server_connect(const listen_address *listener, struct fb_error *error);

#define NO_TILE SIZE_MAX

struct tile {
    const char *path;
    int width, height;
    size_t neighbours[FB_EDGES]; /* Indices, or NO_TILE. */
    size_t open_squares;
    bool *open; /* By x and then y: free to walk on, and without an exit or a mechanism. */
};

/* A plan of a world's tiled maps, made apart from the server. Any thread may read it. */
struct outdoors {
    struct fb_map_list maps;
    struct tile *tiles;
    size_t count;
};

/* Takes the maps that have tile links; only those under /world/ if there are any, as that is where
 * Crossfire keeps its outdoors. Free the plan even if this fails. */
bool outdoors_load(struct outdoors *outdoors, const struct fb_folder *folder,
                   struct fb_error *error);
void outdoors_free(struct outdoors *outdoors);

#endif
