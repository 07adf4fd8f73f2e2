/* types.h - the table of behaviours by object type, and asking it what an object does.
 * Movement, commands and the scheduler call these, and so know no type. Loop thread only. */
#ifndef SERVER_RULES_TYPES_H
#define SERVER_RULES_TYPES_H

#include "server/rules/behaviour.h"

/* Each serves the member of like name in behaviour.h. */
bool type_can_be_applied(const struct fb_object *object);
bool type_apply(struct player *player, struct fb_object *head);
bool type_open(struct player *player, struct fb_object *head);
enum bump type_bump(struct player *player, struct fb_object *head);
bool type_explains_itself(const struct fb_object *head);
void type_take_turn(const struct turn *turn);

/* Tells everything on the square whose top is `top` that the player has stepped there. Returns
 * whether that ends the walk. */
bool type_arrive(struct player *player, struct fb_object *top);

#endif
