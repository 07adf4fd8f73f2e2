/* look.h - the commands that look. */
#ifndef SERVER_COMMANDS_LOOK_H
#define SERVER_COMMANDS_LOOK_H

#include "server/commands/handler.h"

command_handler do_look, do_lookat, do_where, do_examine;

/* Shows the map's name, the view and what is underfoot, whether all in view has loaded or not. */
void look_around(struct player *player);

#endif
