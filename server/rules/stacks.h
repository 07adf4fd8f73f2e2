/* stacks.h - splitting a stack of like things, merging two, and spilling a holder. */
#ifndef SERVER_RULES_STACKS_H
#define SERVER_RULES_STACKS_H

#include <firebreak/edit.h>

/* Returns `count` pieces of `stack`: the stack itself if that is all of it, and else a new object
 * that is nowhere yet, which the caller must put somewhere. Returns NULL, with nothing changed, if
 * memory ran out. */
struct fb_object *stack_take(struct fb_world *world, struct fb_object *stack, int64_t count);

/* How far down a pile a like stack is looked for. Without a bound, dropping a hundred thousand
 * different things would compare each with all the others. */
enum merge_depth { MERGE_HASTILY = 4, MERGE_THOROUGHLY = 300 };

/* Merges a like stack that lies below `object` into it, if there is one and they can be counted. */
void stack_merge(struct fb_world *world, struct fb_object *object, enum merge_depth most);

/* Returns false if memory ran out. */
bool stack_set_count(struct fb_world *world, struct fb_object *object, int64_t count);

/* Destroys something on a square, leaving behind whatever it held that can be picked up. Its
 * treasure is rolled first. If a player put it down, what it held counts as put down too. */
void spill_and_destroy(struct fb_world *world, struct fb_object *object);

#endif
