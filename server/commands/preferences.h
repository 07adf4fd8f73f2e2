/* preferences.h - the commands that turn one of a player's settings on or off. */
#ifndef SERVER_COMMANDS_PREFERENCES_H
#define SERVER_COMMANDS_PREFERENCES_H

#include "server/commands/handler.h"

command_handler do_view, do_colour, do_watch, do_ghost;

#endif
