/* recall.h - the way out of any trap. */
#ifndef SERVER_COMMANDS_RECALL_H
#define SERVER_COMMANDS_RECALL_H

#include "server/commands/handler.h"

command_handler do_recall;

#endif
