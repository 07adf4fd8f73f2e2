/* move.h - putting a player on a square, and loading the maps that may be wanted from there. */
#ifndef SERVER_RULES_MOVE_H
#define SERVER_RULES_MOVE_H

#include "server/player/player.h"

/* `place` is resolved. The maps in view of it are held, and those just beyond are prefetched. */
void move_to(struct player *player, struct fb_object *body, struct fb_place place);

#endif
