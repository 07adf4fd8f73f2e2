/* login.h - asking for a name and a password, which is checked off the loop. Loop thread only.
 * When a check ends, the player is put in the game's `ready` queue to go on. */
#ifndef SERVER_COMMANDS_LOGIN_H
#define SERVER_COMMANDS_LOGIN_H

#include "server/player/player.h"

/* The character of `firebreak play`. Nobody can log in with its name. */
#define OPERATOR_NAME "The operator"

/* Adds a player who has yet to log in. Returns NULL if memory ran out. */
struct player *login_begin(struct game *game, const struct front *front, void *context,
                           const char *address);

/* Begin the dialogue, ask its next question, and take an answer, which may be written to. */
void login_greet(struct player *player);
void login_prompt(struct player *player);
void login_answer(struct player *player, char *line);

/* Whether somebody who types this name is asked for a password. Any thread. */
bool login_is_character_name(const char *name);

/* Skips the dialogue. Whoever was playing the character is dropped. NULL, for a character that
 * could not be made, has the player told so and leave. So does a character that is lost. */
void login_as(struct player *player, struct character *character);
void login_as_local_operator(struct player *player);

/* Drops those who have taken too long. Time spent waiting for the server is not theirs: the clock
 * stands while a password is with the hasher, and from a stop to the next start. */
void login_expire(struct game *game);
void login_stop_clock(struct player *player);
void login_start_clock(struct player *player);

/* Makes room on a full server by dropping whoever has been logging in the longest, except those who
 * wait for the hasher. Returns false if there is nobody to drop. */
bool login_drop_oldest(struct game *game);

/* The player leaves at once, logged in or not, and the front end's `close` is called. */
void player_drop(struct player *player);

#endif
