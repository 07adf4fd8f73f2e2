/* rules.h - what the commands and the tick ask of the rules. Loop thread only. */
#ifndef SERVER_RULES_RULES_H
#define SERVER_RULES_RULES_H

#include "server/player/game_state.h"
#include "server/player/player.h"
#include "server/rules/base/actors.h"
#include "server/rules/base/behaviour.h"

/* -------------------------------------------------------------------------------------------------
 * The table of behaviours by object type, and asking it what an object does.
 * Movement, commands and the scheduler call these, and so know no type. */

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

/* -------------------------------------------------------------------------------------------------
 * Walking, a step a tick. */

/* Begins an activity, which ends after `steps` steps or when something stops the player. */
void walk_begin(struct player *player, int dx, int dy, long steps);

/* -------------------------------------------------------------------------------------------------
 * Setting mechanisms off, and giving them their turns. */

/* Works out the effects that are waiting, and all that they lead to. That is one chain, and it
 * always ends. It may move or destroy anything but a body, and may give a player a new activity. So
 * no behaviour calls it. */
void dispatch_effects(struct game *game);

/* -------------------------------------------------------------------------------------------------
 * Giving the actors near players their turns, by their speeds. */

/* Once a tick. It starts and drops the lists of actors as players come and go. */
void scheduler_tick(struct game *game);

#endif
