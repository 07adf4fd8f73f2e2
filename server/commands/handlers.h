/* handlers.h - the functions in the table of commands. Loop thread only. */
#ifndef SERVER_COMMANDS_HANDLERS_H
#define SERVER_COMMANDS_HANDLERS_H

#include "server/player/game_state.h"
#include "server/player/player.h"

/* -------------------------------------------------------------------------------------------------
 * The shape of a command. Each file of commands declares its own with it. */

/* The player has a body. `arguments` is the rest of the line, trimmed, and may be written to. */
typedef void command_handler(struct player *player, char *arguments);

/* The commands that move things, and the one that lists them. */
command_handler do_get, do_drop, do_put, do_lock, do_unlock, do_inventory;

/* The commands that use a thing. */
command_handler do_apply, do_open, do_close;

/* -------------------------------------------------------------------------------------------------
 * The commands that look. */

command_handler do_look, do_lookat, do_where, do_examine;

/* Shows the map's name, the view and what is underfoot, whether all in view has loaded or not. */
void look_around(struct player *player);

/* The commands about who is playing. */
command_handler do_say, do_who, do_quit;

/* The commands that turn one of a player's settings on or off. */
command_handler do_view, do_colour, do_watch, do_ghost;

/* The way out of any trap. */
command_handler do_recall;

/* -------------------------------------------------------------------------------------------------
 * Finding the map that an operator's command names. */

/* The same, or else the site of that path, which may have no map. A relative path is taken from the
 * map that the operator is on, and an empty one is that map. Returns NULL, having told the operator
 * why, if there is no such site. */
struct fb_site *named_site(struct player *player, const char *path);

/* Becoming an operator, and the operator's commands that change things. */
command_handler do_dm, do_goto, do_summon, do_create, do_reload, do_shutdown;

/* -------------------------------------------------------------------------------------------------
 * Finding out, off the loop, whether map files would load as they now stand. A game runs one trial
 * at a time. */

struct trial_result {
    bool passed;
    struct fb_error error;     /* Of the first map that did not load. */
    struct fb_buffer warnings; /* The first few, a line each. */
};

/* Borrowed until the next trial starts. It is NULL unless that trial is the last, and is over. */
const struct trial_result *trial_result(const struct game *game, uint64_t number);

/* No trial may be running. */
void trial_free(struct game *game);

/* The operator's commands that send a map out of memory. */
command_handler do_swap, do_reset;

/* The operator's commands that show what a map and its objects are made of. */
command_handler do_mapinfo, do_dump;

/* The operator's `maps`: a table of those in memory. */
command_handler do_maps;

/* The operator's `memory`: each heap, its size classes, and its allocator's figures. */
command_handler do_memory;

/* The operator's `lag`: what recent ticks cost, and why some were slow. */
command_handler do_lag;

#endif
