/* inspect.h - the operator's commands that show what a map and its objects are made of. */
#ifndef SERVER_COMMANDS_INSPECT_H
#define SERVER_COMMANDS_INSPECT_H

#include "server/commands/handler.h"

command_handler do_mapinfo, do_dump;

#endif
