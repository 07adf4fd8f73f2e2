/* maps.h - the operator's `maps`: a table of those in memory. */
#ifndef SERVER_COMMANDS_MAPS_H
#define SERVER_COMMANDS_MAPS_H

#include "server/commands/handler.h"

command_handler do_maps;

#endif
