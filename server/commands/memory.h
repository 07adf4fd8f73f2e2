/* memory.h - the operator's `memory`: each heap, its size classes, and its allocator's figures. */
#ifndef SERVER_COMMANDS_MEMORY_H
#define SERVER_COMMANDS_MEMORY_H

#include "server/commands/handler.h"

command_handler do_memory;

#endif
