/* social.h - the commands about who is playing. */
#ifndef SERVER_COMMANDS_SOCIAL_H
#define SERVER_COMMANDS_SOCIAL_H

#include "server/commands/handler.h"

command_handler do_say, do_who, do_quit;

#endif
