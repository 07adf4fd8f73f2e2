/* support_game.h - a fixture for a game on the world of support_world.h, with no sockets.
 * Its players start on /yard at 0,0. */
#ifndef TEST_UNIT_SUPPORT_GAME_H
#define TEST_UNIT_SUPPORT_GAME_H

#include "server/commands/command.h"
#include "server/game.h"
#include "test/unit/support_world.h"

/* A front end that keeps what it is told. */
struct client {
    struct player *player; /* NULL once it has been closed. */
    struct fb_buffer text;
    bool is_congested;
};

extern struct game *game;

void game_setup(void);
void game_teardown(void);

/* As game_setup(), with further archetypes. */
void game_setup_with(const char *archetypes);

/* All that the game has logged. The caller frees it. */
struct fb_buffer read_log(void);

/* Writes /yard, 9 squares by 3, with these objects on its grass, and has a guest join there. */
struct client *enter_yard(const char *objects);

/* The first is asked its name, and the second is logged in. A client lasts until the test ends. */
struct client *connect_client(void);
struct client *join_as_guest(void);

/* Runs that many ticks, waiting in each for the world's threads. */
void play_ticks(int count);

/* What the client has been told since the last call, a line for each message. */
const char *heard(struct client *client);

/* Types a line, ticks until the player is idle, and returns heard(). */
const char *type(struct client *client, const char *line);

/* The player's place, as in "/yard 2,0". */
const char *place_text(const struct client *client);

#endif
