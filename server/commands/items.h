/* items.h - the commands that move things, and the one that lists them. */
#ifndef SERVER_COMMANDS_ITEMS_H
#define SERVER_COMMANDS_ITEMS_H

#include "server/commands/handler.h"

command_handler do_get, do_drop, do_put, do_lock, do_unlock, do_inventory;

#endif
