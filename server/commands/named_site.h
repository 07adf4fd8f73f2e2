/* named_site.h - finding the map that an operator's command names. Loop thread only. */
#ifndef SERVER_COMMANDS_NAMED_SITE_H
#define SERVER_COMMANDS_NAMED_SITE_H

#include "server/player/player.h"

/* The map that was shown to the operator as `name`, if there is just one, and else NULL. */
struct fb_site *shown_site(const struct player *player, const char *name);

/* The same, or else the site of that path, which may have no map. A relative path is taken from the
 * map that the operator is on, and an empty one is that map. Returns NULL, having told the operator
 * why, if there is no such site. */
struct fb_site *named_site(struct player *player, const char *path);

#endif
