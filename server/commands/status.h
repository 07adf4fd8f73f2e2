/* status.h - the server's counters, for `status`, the dashboard and the metrics. Loop thread only,
 * but a struct game_status is plain data whose strings are constants, so another thread may read a
 * copy. */
#ifndef SERVER_COMMANDS_STATUS_H
#define SERVER_COMMANDS_STATUS_H

#include "server/player/game_state.h"

#include <jansson.h>

struct figure {
    const char *name, *help;
    bool is_counter; /* It only ever grows. */
    uint64_t value;
};

struct game_status {
    const char *backend;
    bool store_failing;
    struct fb_overdue overdue;
    struct histogram loads, waits;
    size_t count;
    struct figure figures[32];
};

/* This makes no system call, so resident memory is not among the figures. */
void game_status(const struct game *game, struct game_status *status);

/* The object that `status json` prints, as a new reference, or NULL if memory ran out. Any
 * thread. */
json_t *game_status_json(const struct game_status *status, size_t resident_bytes);

/* What `maps`, the dashboard and the play page call a site's state. Any thread. */
const char *site_state_name(enum fb_site_state state, bool is_held, bool is_changed);

/* Visits each player who is on a map. The character is borrowed for the call. */
void game_each_player(const struct game *game,
                      void (*visit)(void *context, const struct character *character),
                      void *context);

#endif
