/* command.h - the table of commands, and running one line. */
#ifndef SERVER_COMMANDS_COMMAND_H
#define SERVER_COMMANDS_COMMAND_H

#include "server/player/player.h"

/* For a player who has logged in and has a body. `line` may be written to. It takes the command's
 * cost from the player's credit. */
void command_run(struct player *player, char *line);

#endif
