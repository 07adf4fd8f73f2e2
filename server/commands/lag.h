/* lag.h - the operator's `lag`: what recent ticks cost, and why some were slow. */
#ifndef SERVER_COMMANDS_LAG_H
#define SERVER_COMMANDS_LAG_H

#include "server/commands/handler.h"

command_handler do_lag;

#endif
