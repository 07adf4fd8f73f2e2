/* reset.h - the operator's commands that send a map out of memory. */
#ifndef SERVER_COMMANDS_RESET_H
#define SERVER_COMMANDS_RESET_H

#include "server/commands/handler.h"

command_handler do_swap, do_reset;

#endif
