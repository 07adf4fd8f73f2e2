/* dungeon.h - the exits of random dungeons. Loop thread only.
 *
 * A level is found by the square and the parameters of the exit that leads to it. The exit itself
 * never changes, so it leaves nothing in the store, and the level is shared even across a reset of
 * the exit's map.
 * Each `exit` here is a head that is on a map. */
#ifndef SERVER_RULES_DUNGEON_H
#define SERVER_RULES_DUNGEON_H

#include "server/player/player.h"

bool dungeon_is_behind(const struct fb_object *exit);

/* The level behind such an exit. The first returns NULL if none is open. The second then opens one,
 * or tells the player why it cannot and returns NULL. */
struct fb_site *dungeon_find_level(const struct fb_world *world, const struct fb_object *exit);
struct fb_site *dungeon_open_level(struct player *player, const struct fb_object *exit);

bool dungeon_is_way_back(const struct fb_object *exit);

/* If the exit is a way back that leads to no open level, the dungeon's entrance. Otherwise the site
 * is NULL. */
struct fb_place dungeon_way_out(struct fb_world *world, const struct fb_object *exit);

/* If the exit leads from a last level to its `final_map`, puts a way back at `place`, where there
 * is then no other. */
void dungeon_leave_way_back(struct fb_world *world, const struct fb_object *exit,
                            struct fb_place place);

#endif
