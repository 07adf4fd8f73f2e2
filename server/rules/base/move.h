/* move.h - moving creatures and players, by a step or to another map. Loop thread only. */
#ifndef SERVER_RULES_BASE_MOVE_H
#define SERVER_RULES_BASE_MOVE_H

#include "server/player/game_state.h"
#include "server/player/player.h"

/* -------------------------------------------------------------------------------------------------
 * Where a creature fits, and moving one to the next square.
 * A direction counts clockwise from north, which is 0, and may go round more than once. */

enum { DIRECTIONS = 8 };

/* The direction of the eight that is nearest to dx,dy by their signs. */
int direction_of(int dx, int dy);

/* Where an object on a map stands. */
struct fb_place place_of(const struct fb_object *object);

/* The next square, which is not resolved. */
struct fb_place one_step(struct fb_place from, int direction);

/* Whether something other than a player or a monster blocks a square of a map in memory. */
bool is_walled(struct fb_place place);

/* Whether all of `object` would fit with its head at `*place`, which is resolved if so. */
bool has_room_at(const struct fb_object *object, struct fb_place *place);

/* Each of the rest returns whether the creature has moved. */
enum step_limit { WITHIN_MAP, ACROSS_EDGES };

bool creature_step(struct game *game, struct fb_object *creature, int direction,
                   enum step_limit limit);

/* To a free square next to `centre`, on the same map. The creature may be nowhere yet. */
bool creature_put_beside(struct game *game, struct fb_object *creature, struct fb_place centre);

/* Out of the way of `passer`, who is heading dx,dy. */
bool creature_step_aside(struct game *game, struct fb_object *creature,
                         const struct fb_object *passer, int dx, int dy);

/* -------------------------------------------------------------------------------------------------
 * Putting a player on a square, and loading the maps that may be wanted from there. */

/* `place` is resolved. The maps in view of it are held, and those just beyond are prefetched. */
void move_to(struct player *player, struct fb_object *body, struct fb_place place);

/* -------------------------------------------------------------------------------------------------
 * Unpaid goods. The game has no prices, so a shop's mat settles for them free of charge. */

/* Makes all that the player carries their own, and tells them if anything was unpaid. */
void shop_settle(struct player *player);

/* -------------------------------------------------------------------------------------------------
 * Where an exit or a teleporter leads. */

/* The map that is worth loading as the player comes near, or NULL. This opens no level, and no copy
 * of a map that the player has not been to. */
struct fb_site *destination_foresee(const struct player *player, const struct fb_object *exit);

/* -------------------------------------------------------------------------------------------------
 * Going to another place at one bound: by an exit, by `goto`, or on logging in.
 *
 * Each of these begins an activity. The player stays where they are until the destination is in
 * memory, and is told if it cannot be reached. */

void travel_begin(struct player *player, struct arrival arrival);

/* To where the character was last, or to the start if it is new or that map is closed to it. The
 * player is told if the map has reset since. */
void travel_enter_world(struct player *player);
void travel_to_start(struct player *player);

/* To where an exit or a teleporter leads, showing its `msg` on arrival. */
void travel_by_exit(struct player *player, const struct fb_object *exit);

/* No exit or teleporter takes a player of whom this is true. Otherwise a ring of teleporters could
 * break off every `recall` that has to wait for the start map. */
bool travel_is_under_way(const struct player *player);

#endif
