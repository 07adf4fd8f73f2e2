/* trial_load.h - finding out, off the loop, whether map files would load as they now stand.
 * Loop thread only. A game runs one trial at a time. */
#ifndef SERVER_COMMANDS_TRIAL_LOAD_H
#define SERVER_COMMANDS_TRIAL_LOAD_H

#include "server/player/game_state.h"

struct trial_result {
    bool passed;
    struct fb_error error;     /* Of the first map that did not load. */
    struct fb_buffer warnings; /* The first few, a line each. */
};

bool trial_is_running(const struct game *game);

/* No trial may be running. This takes `paths`, in which each map path ends in a NUL. Returns the
 * trial's number, or 0 if memory ran out. */
uint64_t trial_start(struct game *game, struct fb_buffer *paths);

/* Borrowed until the next trial starts. It is NULL unless that trial is the last, and is over. */
const struct trial_result *trial_result(const struct game *game, uint64_t number);

/* No trial may be running. */
void trial_free(struct game *game);

#endif
