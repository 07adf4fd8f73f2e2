/* handlers.h - the functions in the table of commands, by the file that defines them. Each tells
 * the player what came of the command, including any failure. Loop thread only. */
#ifndef SERVER_COMMANDS_HANDLERS_H
#define SERVER_COMMANDS_HANDLERS_H

#include "server/player/player.h"

/* The player has a body. `arguments` is the rest of the line, trimmed, and may be written to. */
typedef void command_handler(struct player *player, char *arguments);

/* items.c: moving, listing and using things. */
command_handler do_get, do_drop, do_put, do_lock, do_unlock, do_inventory;
command_handler do_apply, do_open, do_close;

/* general.c: looking, speaking, leaving, and a player's settings. */
command_handler do_look, do_lookat, do_where, do_examine;
command_handler do_say, do_who, do_quit, do_recall;
command_handler do_view, do_colour, do_watch, do_ghost;

/* operator.c: becoming an operator, and the operator's commands that change things. */
command_handler do_dm, do_goto, do_summon, do_create, do_reload, do_shutdown, do_swap, do_reset;

/* inspect.c: the operator's commands that only show things. */
command_handler do_mapinfo, do_dump, do_maps, do_memory, do_lag;

/* status.c */
command_handler do_status;

/* command.c: shows the map's name, the view and what is underfoot, whether or not every map in view
 * has loaded. */
void look_around(struct player *player);

/* operator.c: the site that an operator means by `path`, which may also be a map's title as it was
 * shown. The site need not have a map. A relative path is taken from the map that the operator is
 * on, and an empty path means that map. Returns NULL, having told the operator why, if there is no
 * such site. */
struct fb_site *named_site(struct player *player, const char *path);

/* operator.c: frees what the last `reset` kept of its trial load, which must not be running. */
void trial_free(struct game *game);

#endif
