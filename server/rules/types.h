/* types.h - the table of behaviours by object type, and asking it what an object does.
 * Movement, commands and the scheduler call these, and so know no type. Loop thread only. */
#ifndef SERVER_RULES_TYPES_H
#define SERVER_RULES_TYPES_H

#include "server/rules/behaviour.h"

/* The row for an object's type. It is never NULL. */
const struct behaviour *type_row(const struct fb_object *head);

/* Whether applying it would do something in Crossfire that this server does not do. */
bool type_is_unsupported(const struct fb_object *object);

/* The head of what keeps the player from a square of a map in memory, or NULL. */
struct fb_object *type_obstacle(const struct player *player, struct fb_place place);

/* Each serves the member of like name in behaviour.h. */
bool type_can_be_applied(const struct fb_object *object);
bool type_apply(struct player *player, struct fb_object *head);
bool type_open(struct player *player, struct fb_object *head);
enum bump type_bump(struct player *player, struct fb_object *head);
bool type_explains_itself(const struct fb_object *head);
void type_take_turn(const struct turn *turn);

/* Tells everything on the square whose top is `top` that the player has stepped there. Returns
 * whether that ends the walk. */
bool type_step_on(struct player *player, struct fb_object *top);

#endif
