/* game.h - the game as a whole: opening it, its tick, and passing on what the world reports.
 *
 * The game owns the players, the characters and the actor lists, and borrows the world. It knows no
 * sockets: front ends drive it through commands/command.h. Loop thread only. */
#ifndef SERVER_GAME_H
#define SERVER_GAME_H

#include "server/player/game_state.h"

struct game_settings {
    const char *start_map;
    int start_x, start_y; /* Or -1, for the map's enter square. */
    const char *token;    /* The secret that makes a player an operator. */
    int64_t login_timeout;
    bool monsters, gates_need_signals;
    const struct fb_animations *animations; /* Or NULL. They must outlive the game. */
};

/* Reads the stored characters. The log must outlive the game. Returns NULL on failure. */
struct game *game_open(struct fb_world *world, const struct game_settings *settings,
                       const struct game_host *host, struct log *log, struct fb_time now,
                       struct fb_error *error);

/* Drops on the ground what guests were carrying when the server last died. Call it once, after the
 * world's hooks lead to the game. It waits for the disk. */
void game_see_off_stored_guests(struct game *game);

/* Returns false, with nothing changed, if memory ran out. */
bool game_configure(struct game *game, const struct game_settings *settings);

/* Closing takes three steps, because the world's last checkpoint needs the characters: dismiss the
 * players, close the world, free the game. */
void game_dismiss_all(struct game *game);
void game_free(struct game *game);

/* Runs the steps and commands that were waiting for this tick, and the actors' turns. */
void game_tick(struct game *game, struct fb_time now);

/* Goes on with the players who were waiting for a map or for the game's helper thread. */
void game_poll(struct game *game);

/* Logs one of the world's events, and tells the players whom it concerns. */
void game_hear(struct game *game, const struct fb_event *event);

/* After a switch of heaps: makes the players' bodies anew, so that they do not pin the old one. */
void game_renew_bodies(struct game *game);

/* Describes one of the world's events in a line of `text`, and returns its level for the log. */
enum log_level event_describe(const struct fb_event *event, char *text, size_t size);

#endif
