/* status.h - the server's counters, for `status` and for whoever else shows them. Loop thread only,
 * but what it fills in is plain data whose strings are constants. */
#ifndef SERVER_COMMANDS_STATUS_H
#define SERVER_COMMANDS_STATUS_H

#include "server/commands/handlers.h"

#include <jansson.h>

command_handler do_status;

struct figure {
    const char *name, *help;
    bool is_counter; /* It only ever grows. */
    uint64_t value;
};

struct game_status {
    const char *backend;
    bool store_failing;
    struct fb_overdue overdue;
    size_t count;
    struct figure figures[32];
};

/* It makes no system call, so resident memory is not among the figures. */
void game_status(const struct game *game, struct game_status *status);

/* The object that `status json` prints, or NULL if memory ran out. Any thread. */
json_t *game_status_json(const struct game_status *status, size_t resident_bytes);

/* Visits each player who is on a map. The name is borrowed for the call. */
void game_each_player(const struct game *game,
                      void (*visit)(void *context, const char *name, struct fb_place place),
                      void *context);

#endif
