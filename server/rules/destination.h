/* destination.h - where an exit or a teleporter leads. Loop thread only. */
#ifndef SERVER_RULES_DESTINATION_H
#define SERVER_RULES_DESTINATION_H

#include "server/player/player.h"

/* Both take the head of an exit that is on a map.
 *
 * The first gives where it takes this player, and opens a dungeon's level if it must. If it leads
 * nowhere, the player is told why and the target's site is NULL. */
struct arrival destination_open(struct player *player, const struct fb_object *exit);

/* The map that is worth loading as the player comes near, or NULL. This opens no level, and no copy
 * of a map that the player has not been to. */
struct fb_site *destination_foresee(const struct player *player, const struct fb_object *exit);

/* Whether the map is the private copy of somebody else, and the player is no operator. Until a map
 * has been loaded, it is judged by its path. */
bool destination_is_forbidden(const struct player *player, const struct fb_site *site);

#endif
