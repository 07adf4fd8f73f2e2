/* operator.h - becoming an operator, and the operator's commands that change things. */
#ifndef SERVER_COMMANDS_OPERATOR_H
#define SERVER_COMMANDS_OPERATOR_H

#include "server/commands/handler.h"

command_handler do_dm, do_goto, do_summon, do_create, do_reload, do_shutdown;

#endif
