/* container.h - containers: opening and closing them, and what they will hold.
 * A function that takes a player and returns false has told the player why. */
#ifndef SERVER_RULES_CONTAINER_H
#define SERVER_RULES_CONTAINER_H

#include "server/rules/behaviour.h"

extern const struct behaviour container_behaviour;

/* The container at hand that `name` means, or NULL. */
struct fb_object *container_find(const struct player *player, const char *name);

/* Rolls the treasure of an object if it is a container, and has not been rolled. Call it before the
 * player learns what it holds or weighs, or moves it. */
void container_roll_treasure(struct player *player, struct fb_object *object);

/* Whether it has no lock, or the player carries the key. If so, it has been filled. */
bool container_reach_into(struct player *player, struct fb_object *container);

/* Both tell the player what came of it. A player has at most one container open. */
void container_open(struct player *player, struct fb_object *container);
void container_close(struct player *player);

/* The kilograms that it can still take, which may be infinite. */
double container_room(const struct fb_object *container);

enum admission { ADMITTED, WRONG_SORT, TOO_BIG };

/* Whether `count` pieces of `object` may go in. If so it takes their weight from `*room`, which
 * starts as container_room(), so that the contents are weighed once however many things follow. */
enum admission container_admits(const struct fb_object *container, const struct fb_object *object,
                                int64_t count, double *room);

#endif
