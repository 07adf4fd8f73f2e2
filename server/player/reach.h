/* reach.h - the things that a player can reach, and finding the one that a command means.
 *
 * The player must have a body. What these return is borrowed until the end of the tick, and is NULL
 * if there is none. A `name` may be a tag, written `#TAG`, and a `test` may be NULL. */
#ifndef SERVER_PLAYER_REACH_H
#define SERVER_PLAYER_REACH_H

#include "server/player/player.h"

/* A number from 1 to 2^31 - 1 by which a command can name the object while it is within the
 * player's reach. It is 0 if memory ran out. */
uint32_t player_tag(const struct player *player, struct fb_object *object);

/* The top of the player's square. */
struct fb_object *player_underfoot(const struct player *player);

/* Whether the player stands on any part of the object. */
bool player_stands_on(const struct player *player, const struct fb_object *head);

/* The container that the player opened, for as long as it stays within reach. */
struct fb_object *player_open_container(const struct player *player);

/* Searches the list that begins at `top`. */
struct fb_object *player_find(const struct player *player, struct fb_object *top, const char *name,
                              bool (*test)(const struct fb_object *));

/* Searches underfoot, and then, unless the name is empty, the pack and the open container. */
struct fb_object *player_find_at_hand(const struct player *player, const char *name,
                                      bool (*test)(const struct fb_object *));

#endif
