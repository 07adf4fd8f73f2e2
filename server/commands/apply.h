/* apply.h - the commands that use a thing. */
#ifndef SERVER_COMMANDS_APPLY_H
#define SERVER_COMMANDS_APPLY_H

#include "server/commands/handler.h"

command_handler do_apply, do_open, do_close;

#endif
