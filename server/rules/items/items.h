/* items.h - the things that players carry, open and unlock. Loop thread only.
 *
 * An object that is returned is borrowed until the end of the tick. */
#ifndef SERVER_RULES_ITEMS_ITEMS_H
#define SERVER_RULES_ITEMS_ITEMS_H

#include <firebreak/edit.h>

#include "server/player/player.h"

/* -------------------------------------------------------------------------------------------------
 * stacks.c: splitting a stack of like things, merging two stacks, and spilling a holder. */

/* Returns `count` pieces of `stack`: the stack itself if that is all of it, and else a new object
 * that is nowhere yet, which the caller must put somewhere. Returns NULL, with nothing changed, if
 * memory ran out. */
struct fb_object *stack_take(struct fb_world *world, struct fb_object *stack, int64_t count);

/* How far down a pile a like stack is looked for. Without a bound, dropping a hundred thousand
 * different things would compare each with all the others. */
enum merge_depth { MERGE_HASTILY = 4, MERGE_THOROUGHLY = 300 };

/* If a like stack lies at most `most` things below `object`, merges it into `object`. It does not
 * if the sum would be too large, or if memory ran out. */
void stack_merge(struct fb_world *world, struct fb_object *object, enum merge_depth most);

/* Returns false if memory ran out. */
bool stack_set_count(struct fb_world *world, struct fb_object *object, int64_t count);

/* Destroys something on a square, leaving behind whatever it held that can be picked up. Its
 * treasure is rolled first. If a player put it down, what it held counts as put down too. */
void spill_and_destroy(struct fb_world *world, struct fb_object *object);

/* -------------------------------------------------------------------------------------------------
 * containers.c: opening and closing containers, and what they will hold. */

/* The container at hand that `name` means, or NULL. */
struct fb_object *container_find(const struct player *player, const char *name);

/* Rolls the treasure of a container that has yet to be rolled, and ignores any other object. Call
 * it before the player learns what the object holds or weighs, or moves it. */
void container_roll_treasure(struct player *player, struct fb_object *object);

/* Whether the container has no lock, or the player carries its key. If so its treasure is rolled,
 * and if not the player is told. */
bool container_reach_into(struct player *player, struct fb_object *container);

/* Both tell the player what came of it. A player has at most one container open. */
void container_open(struct player *player, struct fb_object *container);
void container_close(struct player *player);

/* The kilograms that the container can still take, which may be infinite. */
double container_room(const struct fb_object *container);

enum admission { ADMITTED, WRONG_SORT, TOO_BIG };

/* Whether `count` pieces of `object` may go in. If so it takes their weight from `*room`, which
 * starts as container_room(), so that the contents are weighed once however many things follow. */
enum admission container_admits(const struct fb_object *container, const struct fb_object *object,
                                int64_t count, double *room);

#endif
