/* shove.h - mechanisms moving things about their map. Loop thread only.
 *
 * A thing lands only on a free square. Whether it outlasts a reset then depends on where it has
 * landed, as in Crossfire. */
#ifndef SERVER_RULES_SHOVE_H
#define SERVER_RULES_SHOVE_H

#include "server/player/game_state.h"

/* Whether it is a player, a monster, or something that can be picked up or rolled. */
bool shove_can_move(const struct fb_object *thing);

/* Whether the thing may be moved to x,y, which need not be on its map. */
bool shove_fits(const struct fb_object *thing, int x, int y);

/* Moves it to a square of its map, free or not, and notes the effects of that. */
void shove_to(struct game *game, struct fb_object *thing, int x, int y);

/* To any neighbouring square. Returns whether there was room. */
bool shove_aside(struct game *game, struct fb_object *thing);

/* A free square within three steps of x,y that no wall parts from it. The site is NULL if there is
 * none. */
enum landing { LAND_ANYWHERE, LAND_NEAREST };

struct fb_place shove_find_room(struct game *game, const struct fb_object *thing, int x, int y,
                                enum landing landing);

#endif
