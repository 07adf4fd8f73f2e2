/* bodies.h - from an object on a map to the players at it. Loop thread only.
 * A player that is returned is borrowed, as player.h says. */
#ifndef SERVER_PLAYER_BODIES_H
#define SERVER_PLAYER_BODIES_H

#include "server/player/player.h"

/* Whose body it is. Returns NULL for any other object, and for a player who is leaving. */
struct player *player_of(struct game *game, const struct fb_object *object);

/* Whether it is the body of an operator whom mechanisms leave alone. */
bool object_is_ghost(struct game *game, const struct fb_object *object);

/* Whoever stands on the object's square, or NULL. */
struct player *player_on(struct game *game, const struct fb_object *object);

/* Shows `text` to everyone on the object's map. */
void announce_on_map(struct game *game, const struct fb_object *object, const char *text);

#endif
