/* handler.h - the shape of a command. Each file of commands declares its own with it. */
#ifndef SERVER_COMMANDS_HANDLER_H
#define SERVER_COMMANDS_HANDLER_H

#include "server/player/player.h"

/* The player has a body. `arguments` is the rest of the line, trimmed, and may be written to. */
typedef void command_handler(struct player *player, char *arguments);

#endif
