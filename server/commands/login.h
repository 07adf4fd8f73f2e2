/* login.h - asking for a name and a password, which is checked off the loop. Loop thread only.
 *
 * A player owns its login until that ends. When a check of a password ends, the player is put in
 * the game's `ready` queue to go on. */
#ifndef SERVER_COMMANDS_LOGIN_H
#define SERVER_COMMANDS_LOGIN_H

#include "server/player/player.h"

/* The character of `firebreak play`. Nobody can log in with its name. */
#define OPERATOR_NAME "The operator"

/* Adds a player who has yet to log in. Returns NULL if memory ran out. */
struct player *login_begin(struct game *game, const struct front *front, void *context,
                           const char *address);

/* login_greet() begins the dialogue, login_prompt() asks its next question, and login_answer()
 * takes the answer. `line` may be written to. */
void login_greet(struct player *player);
void login_prompt(struct player *player);
void login_answer(struct player *player, char *line);

/* Asks somebody who is in the game, or a shell, for a new password for `character`, and passes the
 * answers to change_password(). `player->login` is set meanwhile. */
void login_ask_new_password(struct player *player, struct character *character, bool asks_old);

/* Starts the checks of passwords whose turn has come. Call it in each tick. */
void login_choose_checks(struct game *game);

void login_log_wrong_password(const struct player *player, const struct character *character);

/* Whether somebody who types this name is asked for a password. Any thread. */
bool login_is_character_name(const char *name);

/* Ends the login without the dialogue, and drops whoever was playing the character. If `character`
 * is lost or banned, or is NULL because memory ran out, or the game has no room, the player is told
 * so and leaves. */
void login_as(struct player *player, struct character *character);
void login_as_local_operator(struct player *player);

/* login_expire() drops those who have taken too long to log in. Time spent waiting for the server
 * does not count: a player's clock stands while the password is being hashed, and from
 * login_stop_clock() to login_start_clock(). */
void login_expire(struct game *game);
void login_stop_clock(struct player *player);
void login_start_clock(struct player *player);

/* Whether somebody is playing who would give way to a character if the game were full. */
bool login_has_player_to_drop(const struct game *game);

/* Makes room for a connection from `address`. It drops somebody who is logging in, unless their
 * password is being hashed, or else an idle guest. Returns false if there is nobody to drop. */
bool login_make_room(struct game *game, const char *address);

/* The player leaves at once, logged in or not, and the front end's `close` is called. */
void player_drop(struct player *player);

#endif
