/* player.h - one connection to the game, from before its login until it leaves. Loop thread only.
 *
 * The game owns its players. A pointer to a player is valid until its front end's `close` is
 * called. An object that these functions return is borrowed until the end of the tick. */
#ifndef SERVER_PLAYER_PLAYER_H
#define SERVER_PLAYER_PLAYER_H

#include <firebreak/site.h>

#include "common/base/array.h"
#include "common/base/util.h"
#include "server/player/game_state.h"

/* A few sites, each held once for as long as it is in the set. All zeroes is an empty set. */
struct site_set {
    ARRAY(struct fb_site *) sites;
};

/* If memory runs out the site is not held, and `sites.failed` is set until the set is released. */
void site_set_hold(struct site_set *set, struct fb_site *site);
bool site_set_has(const struct site_set *set, const struct fb_site *site);

/* Releases every site, and leaves the set empty. */
void site_set_release(struct site_set *set);

struct view;

/* Longest line that a player may type, in bytes. */
enum { MAX_COMMAND = 1024 };

enum tone { TONE_PLAIN, TONE_TITLE, TONE_SPEECH, TONE_READING, TONE_REFUSAL, TONE_NOTICE };

/* What the game asks of a front end, such as a telnet session. None of these may call back into the
 * game. Text is raw: making it safe is the front end's job. */
struct front {
    void (*text)(void *context, enum tone tone, const char *text); /* Without a final newline. */
    void (*view)(void *context, const struct view *view);

    /* The game awaits a line: an answer to `question`, or a command if that is NULL. */
    void (*prompt)(void *context, const char *question, bool secret);

    /* Whether so much output is waiting that the player's commands should wait too. */
    bool (*is_congested)(void *context);

    /* The game has room for more lines again; see player_input(). */
    void (*resume)(void *context);

    /* The player is gone, and the pointer to it is no longer good. */
    void (*close)(void *context);

    /* A turn in which the player ran a command or moved is over, so it is time to send the output.
     * More commands may be queued, or a walk may be under way. May be NULL. */
    void (*settled)(void *context);
};

enum progress {
    DONE,
    NEXT_TURN, /* Other players go first. Only the command queue returns this. */
    NEXT_TICK,
    WHEN_READY, /* Waits for a worker, such as a load. It is also tried again in every tick. */
};

/* Something that a player is in the middle of. No later command runs until it returns DONE. Setting
 * `player->activity` begins one, and a running activity may set that to hand over to another. */
typedef enum progress activity(struct player *player);

/* Where a traveller is going. The entrance is the square that the map's header names. */
struct arrival {
    struct fb_place target;
    bool at_entrance;           /* Go to the entrance, whatever the target's coordinates are. */
    bool defaults_to_entrance;  /* Take a negative coordinate from the entrance. */
    bool exact;                 /* Land on the target even if it is blocked. */
    bool avoids_walls;          /* Go to the entrance if the target is deep inside a wall. */
    bool corner_as_last_resort; /* Land on 0,0 if neither target nor entrance is on the map. */
    bool respects_privacy;      /* Only an operator may land on another player's own map. */
    struct fb_handle exit;      /* The exit that was taken, if any. */
};

struct player {
    struct game *game;
    const struct front *front; /* NULL for a guest who is brought back only to drop things. */
    void *context;
    char address[64];

    /* `login` is set while the player is asked for a name or a password, and `character` once the
     * player has logged in. A shell, who gives one command through `firebreak ctl`, has no
     * character. */
    struct login *login;
    struct character *character;
    bool is_operator, is_shell;
    bool has_stopped_server;
    bool is_ghost;          /* Nothing blocks or harms this operator. */
    unsigned wrong_secrets; /* Wrong tokens, and wrong passwords since the login. */
    int64_t last_heard;     /* When the player connected or last sent a line. Monotonic. */
    bool sees_moves, sees_colour, sees_swaps;

    /* The wall time in microseconds of the login that the player asked for. A client that comes
     * back by itself sets it before logging in, and then cannot displace a later login. Else it is
     * 0 until the login is over. */
    int64_t ticket;

    /* The command queue; see commands/command.h. */
    struct fb_buffer input; /* Lines, each ending in a NUL. */
    size_t input_taken;
    bool input_paused, input_ended;
    int credit; /* Commands spend it, and each tick refills it. */
    uint64_t credited_tick;
    int64_t waiting_since; /* When a wait for a map began, in monotonic nanoseconds, or 0. */
    int64_t spent_ns;      /* The CPU time of the player's turns in `credited_tick`. */
    bool has_backlog;      /* A turn has ended with lines left to run, and some are still left. */
    bool view_is_loaded;   /* Every map in view was in memory after the last move. */
    bool has_acted;        /* Since the front end's `settled` was last called. */
    bool holds_text;       /* A view is coming; see player_expect_view(). */
    struct fb_buffer held_text; /* Each message is a byte for its tone, its text and a NUL. */
    bool owed_view, owed_prompt, leaving;

    activity *activity; /* Or NULL. The union is its state. */
    union {
        struct {
            int dx, dy;
            long steps;
            bool waited;
            struct fb_place reached;
        } walk;
        struct arrival arrival;
        enum fb_site_state awaited_state; /* The wait ends when `subject` leaves this state. */
        uint64_t trial;                   /* The number of the trial load that `reset` waits for. */
        struct {
            int64_t until;
            const char *refusal;
        } pause;
    };
    struct errand *errand;   /* Or NULL; see commands/errand.h. */
    struct fb_site *subject; /* The map that an operator's activity is about, or NULL. */
    char *arrival_message;   /* Shown when the activity brings the player somewhere, or NULL. */
    struct site_set needed;  /* The maps that the activity waits for. */
    struct site_set in_view; /* The maps that the player can see. */
    uint64_t next_step_tick;
    unsigned times_passed_on; /* How many activities in a row were begun by mechanisms. */

    struct fb_handle open_container;
    bool teleporter_tried; /* The teleporter underfoot has had its turn since the last move. */
    int wounds;            /* As of the tick `wounded_at`. */
    uint64_t wounded_at;

    struct player *prev, *next; /* In the game's `logging_in`, `players` or `shells`. */
    struct player **queue;      /* One of the game's four queues, or NULL. */
    struct player *prev_queued, *next_queued;
};

/* -------------------------------------------------------------------------------------------------
 * Joining, leaving and output. */

/* Adds a player to those who are logging in. Returns NULL if memory ran out. */
struct player *player_add(struct game *game, const struct front *front, void *context,
                          const char *address);

/* Adds an operator who has no character. Returns NULL if memory ran out. */
struct player *player_add_shell(struct game *game, const struct front *front, void *context,
                                const char *address);

/* For the log: the character's name, or else the address. */
const char *player_name(const struct player *player);

/* Ends the login: the player now plays `character`, whom nobody else may be playing. */
void player_admit(struct player *player, struct character *character);

/* Takes the player out of the game, calls the front end's `close`, and frees the player. The caller
 * must already have let go of its login and its errand. */
void player_remove(struct player *player);

/* Sends text to the front end, without its final newlines. */
void player_say(struct player *player, enum tone tone, const char *format, ...) FB_PRINTF(3, 4);
void player_say_out_of_memory(struct player *player);

/* Shows the object's `msg`, if it has one. For a dialogue it shows a hint to speak instead. */
void player_show_message(struct player *player, const struct fb_object *object);

/* Like player_say(), for text that is formatted once and sent to a crowd. It removes the final
 * newlines from `text`, which stays the caller's. The player must have a front end. */
void player_send_text(struct player *player, enum tone tone, struct fb_buffer *text);

/* A view fills a terminal, and would scroll away what was said just before it. So after
 * player_expect_view() the player's text is held back, apart from notices, until
 * player_release_text() sends it. */
void player_expect_view(struct player *player);
void player_release_text(struct player *player);

/* Shows `text` to everyone on the object's map. */
void announce_on_map(struct game *game, const struct fb_object *object, const char *text);

/* -------------------------------------------------------------------------------------------------
 * Queues and activities. */

/* The size of the lines that have yet to run. */
static inline size_t player_bytes_queued(const struct player *player)
{
    return player->input.length - player->input_taken;
}

/* Forgets those lines, and returns whether there were any. */
bool player_drop_input(struct player *player);

/* Whether the player has no command queued or under way. */
bool player_is_idle(const struct player *player);

/* Moves the player to the back of one of the game's queues, or with NULL out of all of them. */
void player_queue(struct player *player, struct player **queue);

/* Sets `subject`, and keeps that site from being freed without keeping its map in memory. */
void player_set_subject(struct player *player, struct fb_site *site);

/* Runs the activity, and any that it hands over to, until one must wait. */
enum progress player_run_activity(struct player *player);

/* Breaks off the activity from outside the player's own turn. The player's next command runs later
 * in the same tick, if the budget allows. */
void player_interrupt(struct player *player);

/* -------------------------------------------------------------------------------------------------
 * Bodies and their health. */

/* The player's body, or NULL until the player has arrived on a map. */
struct fb_object *player_body(const struct player *player);

/* The player whose body `object` is. Returns NULL for any other object, and for a player who is
 * leaving. */
struct player *player_of(struct game *game, const struct fb_object *object);

/* Whether `object` is the body of an operator with `ghost` on, whom mechanisms leave alone. */
bool object_is_ghost(struct game *game, const struct fb_object *object);

/* The player who stands on the object's square, or NULL. */
struct player *player_on(struct game *game, const struct fb_object *object);

struct health {
    int now, most;
};

struct health player_health(const struct player *player);

/* Returns the health that is left. At zero or less the player is defeated, and gets full health
 * back. A ghost takes no damage. */
int player_wound(struct player *player, int damage);

/* -------------------------------------------------------------------------------------------------
 * The maps that a player keeps in memory. */

/* Calls `visit` for each map's part of the area that reaches `radius` to each side of the
 * player. */
void player_cover(const struct player *player, int radius,
                  void (*visit)(void *context, const struct fb_patch *patch), void *context);

/* Holds the maps that are now in view, and releases the rest. Returns whether all have loaded. If
 * memory runs out the player is made to leave. */
bool player_hold_view(struct player *player);

/* Resolves `place`, holding each map on the way until the present activity ends. Returns WHEN_READY
 * while one is loading, and otherwise DONE with the outcome in `*reach`. */
enum progress player_resolve(struct player *player, struct fb_place *place, enum fb_reach *reach);

/* -------------------------------------------------------------------------------------------------
 * Finding the things within a player's reach.
 *
 * The player must have a body. A search that finds nothing returns NULL. A `name` may be a tag,
 * written `#TAG`. Unless `test` is NULL, only the things that pass it count. */

/* A number from 1 to 2^31 - 1 by which a command can name the object while it is within the
 * player's reach. It is 0 if memory ran out. */
uint32_t player_tag(const struct player *player, struct fb_object *object);

struct fb_object *player_underfoot(const struct player *player);

/* Whether the player stands on any part of the object. */
bool player_stands_on(const struct player *player, const struct fb_object *head);

/* The container that the player opened, for as long as it stays within reach. */
struct fb_object *player_open_container(const struct player *player);

struct fb_object *player_find(const struct player *player, struct fb_object *top, const char *name,
                              bool (*test)(const struct fb_object *));

/* Searches underfoot, and then, unless the name is empty, the pack and the open container. */
struct fb_object *player_find_at_hand(const struct player *player, const char *name,
                                      bool (*test)(const struct fb_object *));

#endif
