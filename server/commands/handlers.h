/* handlers.h - the functions in the table of commands, by the file that defines them. Each tells
 * the player what came of the command, including any failure. Loop thread only. */
#ifndef SERVER_COMMANDS_HANDLERS_H
#define SERVER_COMMANDS_HANDLERS_H

#include "server/player/player.h"

/* The player has a body, unless the command's row says that it needs none. `arguments` is the rest
 * of the line, trimmed, and may be written to. Only a failure is told with TONE_REFUSAL, which
 * gives `firebreak ctl` its exit status. */
typedef void command_handler(struct player *player, char *arguments);

/* items.c: moving, listing and using things. */
command_handler do_get, do_drop, do_put, do_lock, do_unlock, do_inventory;
command_handler do_apply, do_open, do_close;

/* general.c: looking, speaking, leaving, and a player's settings. */
command_handler do_look, do_lookat, do_where, do_examine;
command_handler do_say, do_who, do_quit, do_recall;
command_handler do_view, do_colour, do_watch, do_ghost;

/* operator.c: becoming an operator, and moving and making things. */
command_handler do_dm, do_goto, do_summon, do_create;

/* reset.c */
command_handler do_swap, do_reset;

/* accounts.c: looking after the characters. */
command_handler do_password, do_kick, do_ban, do_unban, do_characters;

/* service.c: the commands that concern the whole server. */
command_handler do_announce, do_reload, do_shutdown;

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

/* operator.c: says the site's path and `remark`, a constant, or refuses if there is no such map. */
void remark_if_map_exists(struct player *player, const struct fb_site *site, const char *remark);

/* operator.c: both return NULL if there is none, and named_player() then tells `player` so. */
struct character *named_character(struct game *game, const char *name);
struct player *named_player(struct player *player, const char *name);

/* operator.c: says `text`, a constant, after a delay that grows. A few such refusals end the
 * connection. */
void refuse_secret(struct player *player, const char *text);

/* inspect.c: the index of the name that `words` gives, 0 for no words, or else `count`. */
size_t choose_column(const char *words, const char *const *names, size_t count);

/* reset.c: frees what the last `reset` kept of its trial load, which must not be running. */
void trial_free(struct game *game);

/* accounts.c: takes the answers to `password`. `old` is NULL if an operator need not give it. */
void change_password(struct player *player, struct character *character, const char *old,
                     const char *password);

/* service.c: countdown_tick() warns the players when that is due, and in the end stops the server.
 * countdown_warn() warns one player, if a countdown is running. */
void countdown_tick(struct game *game);
void countdown_warn(struct player *player);

#endif
