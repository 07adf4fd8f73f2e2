/* game.h - the rules: players, their commands, and what they see. It knows no sockets.
 *
 * A front end joins a player, feeds it the lines that were typed, and is told what to show. All of
 * this belongs to the loop thread. */
#ifndef SERVER_GAME_GAME_H
#define SERVER_GAME_GAME_H

#include <firebreak/buffer.h>
#include <firebreak/site.h>

#include "server/base/lag.h"
#include "server/base/log.h"

struct game;
struct player;
struct view;

/* Longest line that a player may type, in bytes. */
enum { MAX_COMMAND = 1024 };

enum tone { TONE_PLAIN, TONE_TITLE, TONE_SPEECH, TONE_READING, TONE_REFUSAL, TONE_NOTICE };

/* None of these may call back into the game. Text is raw: making it safe is the front end's job. */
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
};

struct game_settings {
    const char *start_map;
    int start_x, start_y; /* Or -1, for the map's enter square. */
    const char *token;    /* That makes a player an operator. */
    int64_t login_timeout;
    bool monsters;
};

/* What only the program around the game can do. */
struct game_host {
    void *context;
    void (*wake)(void *context); /* Called on another thread, to have game_poll() called. */
    void (*shut_down)(void *context);
    void (*reload)(void *context, struct fb_buffer *report);
    struct lag *lag; /* The game adds its commands to it, and shows it. */
};

struct game_stats {
    size_t players;
    uint64_t ticks, steps;
    uint64_t crossings, crossings_delayed; /* Of tile edges; and those that waited for the tile. */
    uint64_t chases;                       /* The sum of `chasing` over all ticks. */
    size_t actors, chasing; /* In the last tick: those near a player, and those after one. */
};

/* Reads the stored characters. The log must outlive the game. Returns NULL on failure. */
struct game *game_open(struct fb_world *world, const struct game_settings *settings,
                       const struct game_host *host, struct log *log, struct fb_time now,
                       struct fb_error *error);

/* Lets fall what guests were carrying when the server last died. Call it once, when the world's
 * hooks lead to the game. It waits for the disk. */
void game_see_off_stored_guests(struct game *game);

/* Returns false, with nothing changed, if memory ran out. */
bool game_configure(struct game *game, const struct game_settings *settings);

/* Closing takes three steps, because the world's last checkpoint needs the characters: dismiss the
 * players, close the world, free the game. */
void game_dismiss_all(struct game *game);
void game_free(struct game *game);

/* Runs the steps and commands that were waiting for this tick. */
void game_tick(struct game *game, struct fb_time now);

/* Goes on with the players who were waiting for a map or for their password to be checked. */
void game_poll(struct game *game);

/* For the world's hooks of like name. */
void game_hear(struct game *game, const struct fb_event *event);
bool game_save_players(struct game *game);

/* After a switch of heaps: makes the players' bodies anew, so that they do not pin the old one. */
void game_renew_bodies(struct game *game);

/* Lets something that the caller has put on a map act, if it is of a kind that does. */
void life_notice(struct game *game, struct fb_object *object);

const struct game_stats *game_stats(const struct game *game);

/* For a front end that makes views of its own; see view.h. It lasts as long as the game. */
struct summaries *game_summaries(const struct game *game);

enum arrival_rights { MUST_LOG_IN, LOCAL_OPERATOR };

/* Adds a player, who does nothing before player_start(). Returns NULL if memory ran out. */
struct player *game_join(struct game *game, const struct front *front, void *context,
                         const char *address);

/* Queues a line. Returns false if the front end should now read no more until `resume`. NULL stands
 * for a line that was too long. */
bool player_input(struct player *player, const char *line);

/* Each of the next four may end in the front's `close`. */
void player_start(struct player *player, enum arrival_rights rights);

/* Runs the queued lines, as far as the first that must wait. The game runs the rest by itself. */
void player_advance(struct player *player);

/* No more lines will come. The player leaves once those already queued have run. */
void player_end_input(struct player *player);

/* The connection is lost. The player leaves at once, and `close` is called. */
void player_drop(struct player *player);

/* Whether it has no command queued or under way. */
bool player_is_idle(const struct player *player);
void player_set_view_after_moves(struct player *player, bool wanted);

/* Both are borrowed until the end of the tick, and NULL if there is none. */
struct fb_object *player_body(const struct player *player);
struct fb_object *player_open_container(const struct player *player);

struct health {
    int now, most;
};

struct health player_health(const struct player *player);

/* A number from 1 to 2^31 - 1 by which a command can name the object, as `#TAG`, while it is within
 * the player's reach. It is 0 if memory ran out. */
uint32_t player_tag(const struct player *player, struct fb_object *object);

/* Whether the player wants colours. */
bool player_wants_colour(const struct player *player);

/* Makes room on a full server by dropping whoever has been logging in the longest, if anyone is. */
bool game_drop_a_stranger(struct game *game);

#endif
