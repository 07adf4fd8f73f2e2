/* game_state.h - what all the players of one game share. server/game.c makes it, ticks it and frees
 * it. It is declared here so that the rules and the commands can use it. Loop thread only. */
#ifndef SERVER_PLAYER_GAME_STATE_H
#define SERVER_PLAYER_GAME_STATE_H

#include <firebreak/site.h>

#include "common/base/array.h"
#include "common/base/dice.h"
#include "server/base/budget.h"
#include "server/base/lag.h"
#include "server/base/log.h"
#include "server/player/character.h"

enum { TOKEN_SIZE = 128 }; /* Of the operator's token, with its NUL. */

/* What only the program around the game can do. */
struct game_host {
    void *context;
    void (*wake)(void *context); /* Called on another thread, to have game_poll() called. */
    void (*shut_down)(void *context);
    bool (*reload)(void *context, struct fb_buffer *report); /* Returns whether it worked. */
    struct lag *lag;                /* The game reports what commands and monsters cost to this. */
    const struct fb_folder *folder; /* The folder that the world's maps come from. */
    const char *state;              /* The folder of the world's store. */
};

struct game_stats {
    size_t players;
    uint64_t ticks, steps;
    uint64_t crossings, crossings_delayed; /* Steps over a tile's edge, and those that waited. */
    uint64_t chases;                       /* The sum of `chasing` over all ticks. */
    size_t actors, chasing;        /* In the last tick: actors near players, and chasing them. */
    struct histogram loads, waits; /* The times of map loads, and of players' waits for maps. */
    size_t max_map_bytes;          /* What swap.max_memory comes to now, or 0. The loop sets it. */
};

struct effect_queue {
    ARRAY(struct effect) items;
    size_t taken;
};

/* See server/rules/base/effects.h. */
struct effects {
    struct effect_queue signals, others;
    uint64_t chain; /* The number of the present chain; see dispatch_effects(). */
    unsigned depth; /* The depth given to new effects: how many in a row have caused them. */
};

struct game {
    struct fb_world *world;
    struct game_host host;
    struct log *log;
    struct game_stats stats;
    struct {
        char path[FB_MAX_PATH]; /* Empty until a map has been loaded. */
        int64_t nanoseconds;
    } last_load;
    struct fb_time now;
    int64_t started;
    struct dice dice;

    /* The settings. */
    struct fb_place start;
    char token[TOKEN_SIZE];
    int64_t login_timeout;
    bool monsters, gates_need_signals;
    const struct fb_animations *animations; /* Or NULL. */
    size_t most_players;                    /* Or 0, for no limit. */

    struct characters characters;
    struct player *logging_in; /* The oldest first. */
    struct player *players;    /* Those who have logged in. */
    size_t swap_watchers;      /* How many of those have `watch` on. */
    struct player *shells;     /* Those who give one command through `firebreak ctl`. */

    /* When each host last gave a wrong password, by a hash of its address, or 0. */
    int64_t last_wrong_password[1024];

    struct {
        bool is_running;
        int64_t ends_at, next_warning; /* Monotonic. */
    } countdown;                       /* To a shutdown. */

    /* A player who must wait is in one of these queues; see player_queue(). */
    struct player *for_tick, *for_poll;
    struct player *ready, *backlog; /* These wait only for a turn; see commands/command.h. */
    bool saving_is_overdue;         /* As of the last tick. */
    bool maps_arrived;              /* A load has ended since `for_poll` was last run. */
    bool guest_left_bodiless; /* A guest left with no body, so its things are not yet dropped. */
    struct budget budget;     /* Whoever runs the loop renews it before each tick. */

    struct effects effects;
    struct summaries *summaries;    /* See view/view.h. */
    struct actor_list *actor_lists; /* See rules/base/actors.h. */
    struct workers *helper;         /* One thread, for passwords, trial loads and errands. */
    struct trial_load *trial;       /* The latest trial load; see commands/reset.c. */
};

/* A number from 0 up to, but not including, `limit`. */
static inline int game_random(struct game *game, int limit)
{
    return dice_choose(&game->dice, limit);
}

#endif
