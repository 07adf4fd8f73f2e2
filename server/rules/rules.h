/* rules.h - what the commands and the tick ask of the rules. An object that is returned is borrowed
 * until the end of the tick. Loop thread only. */
#ifndef SERVER_RULES_RULES_H
#define SERVER_RULES_RULES_H

#include "server/rules/base/behaviour.h"

/* -------------------------------------------------------------------------------------------------
 * types.c: the table of behaviours by object type. Walking, commands and the scheduler ask it what
 * an object does, and so know no type. */

/* The row for an object's type. It is never NULL. */
const struct behaviour *type_row(const struct fb_object *head);

/* Whether applying it would do something in Crossfire that this server does not do. */
bool type_is_unsupported(const struct fb_object *object);

/* The head of what keeps the player from a square of a map in memory, or NULL. */
struct fb_object *type_obstacle(const struct player *player, struct fb_place place);

/* Each of these uses the member of like name in the object's struct behaviour. */
bool type_can_be_applied(const struct fb_object *object);
bool type_apply(struct player *player, struct fb_object *head);
bool type_open(struct player *player, struct fb_object *head);
enum bump type_bump(struct player *player, struct fb_object *head);
bool type_explains_itself(const struct fb_object *head);
void type_take_turn(const struct turn *turn);

/* Tells everything on the square whose top is `top` that the player has stepped there. Returns
 * whether that ends the walk. */
bool type_step_on(struct player *player, struct fb_object *top);

/* walk.c: begins a walk of a step a tick, which ends after `steps` steps or when something stops
 * the player. */
void walk_begin(struct player *player, int dx, int dy, long steps);

/* walk.c: ends a walk that is under way, and drops the commands that wait behind it, since they
 * were meant for where it would have ended. Call it from outside the player's turn. */
void walk_stop(struct player *player);

/* A route keeps within this many squares of its goal. That is as far as a player sees, and eight
 * more for going round things. */
enum { ROUTE_RADIUS = 20 };

/* walk.c: the first step of the best route to `goal`, which is resolved, or of the route that comes
 * nearest to it. It changes nothing. The player must have a body. */
struct route_step {
    enum {
        ROUTE_GOES_ON,
        ROUTE_LAST_STEP,
        ROUTE_IS_OVER, /* The player is at the goal, or has been taken far from it. */
        ROUTE_NONE,    /* No step leads nearer. */
    } kind;
    int direction; /* For the first two kinds; see base/move.h. */
};
struct route_step walk_find_route(const struct player *player, struct fb_place goal);

/* turns.c: carries out the effects that are waiting, and all that they lead to. That is one chain,
 * and it always ends. It may move or destroy anything but a body, and may give a player a new
 * activity. So no behaviour may call it. */
void dispatch_effects(struct game *game);

/* turns.c: call this once a tick. It gives turns to the actors and mechanisms near players, by
 * their speeds, and starts and drops the actor lists as players come and go. */
void scheduler_tick(struct game *game);

#endif
