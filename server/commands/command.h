/* command.h - a player's queue of commands, which is how a front end drives the game.
 *
 * Commands run on arrival and in order. A command that has to wait, for its tick or for a map,
 * holds up that player's later commands and nobody else's. Loop thread only.
 *
 * Commands run in short turns, for as long as the tick's budget allows. Beyond that, players line
 * up for the next tick in the game's `ready` queue. Those who have sent more than one turn can run
 * line up in `backlog`, which has its own share of the budget, so a flood delays only floods. */
#ifndef SERVER_COMMANDS_COMMAND_H
#define SERVER_COMMANDS_COMMAND_H

#include "server/commands/login.h"
#include "server/player/player.h"

/* Adds a player, who does nothing before player_start(). Returns NULL if memory ran out. */
struct player *game_join(struct game *game, const struct front *front, void *context,
                         const char *address);

/* Adds an operator without a character, who needs no player_start(). Give it one command, and the
 * answer to any question that it is then asked. It leaves when that command is over. */
struct player *game_join_shell(struct game *game, const struct front *front, void *context,
                               const char *address);

/* Queues a copy of a line. A NULL `line` stands for one that was too long. Returns false if the
 * front end should now read no more until its `resume` is called. */
bool player_input(struct player *player, const char *line);

enum arrival_rights { MUST_LOG_IN, LOCAL_OPERATOR };

/* Greets the player, and begins the login. This and the next two functions may end by freeing the
 * player and calling the front end's `close`. */
void player_start(struct player *player, enum arrival_rights rights);

/* Runs this player's queued lines, up to the first that must wait. The game runs the rest by
 * itself. */
void player_advance(struct player *player);

/* No more lines will come. The player leaves once those already queued have run. */
void player_end_input(struct player *player);

/* Lines up each player in the game's `for_tick` or `for_poll`, and then calls queue_run(). */
void queue_wake(struct game *game, struct player **queue);

/* Gives turns to those who are lined up, until none is left or the budget is spent. */
void queue_run(struct game *game);

#endif
