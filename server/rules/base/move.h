/* move.h - moving creatures and players, by a step or to another map. Loop thread only.
 *
 * A move only notes its effects on mechanisms; see effects.h. */
#ifndef SERVER_RULES_BASE_MOVE_H
#define SERVER_RULES_BASE_MOVE_H

#include "server/player/player.h"

/* -------------------------------------------------------------------------------------------------
 * move.c: steps.
 *
 * A direction counts clockwise from north, which is 0. It may be DIRECTIONS or more, and then wraps
 * round. */

enum { DIRECTIONS = 8 };

/* The direction of the eight that is nearest to dx,dy by their signs. */
int direction_of(int dx, int dy);

struct fb_place place_of(const struct fb_object *object);

/* The next square in a direction. It is not resolved, so it may lie beyond the map's edge. */
struct fb_place one_step(struct fb_place from, int direction);

/* Whether something other than a player or a monster blocks a square of a map in memory. */
bool is_walled(struct fb_place place);

/* Whether all of `object` would fit with its head at `*place`, which is resolved if so. */
bool has_room_at(const struct fb_object *object, struct fb_place *place);

enum step_limit { WITHIN_MAP, ACROSS_EDGES };

/* This and the next two return whether the creature has moved. */
bool creature_step(struct game *game, struct fb_object *creature, int direction,
                   enum step_limit limit);

/* Puts the creature on a free square next to `centre`, on the same map. The creature need not be on
 * a map yet. */
bool creature_put_beside(struct game *game, struct fb_object *creature, struct fb_place centre);

/* Moves the creature out of the way of `passer`, who is heading dx,dy. */
bool creature_step_aside(struct game *game, struct fb_object *creature,
                         const struct fb_object *passer, int dx, int dy);

/* Puts the player's body on `place`, which is resolved. The maps in view of it are held, and those
 * just beyond are prefetched. */
void move_to(struct player *player, struct fb_object *body, struct fb_place place);

/* -------------------------------------------------------------------------------------------------
 * travel.c: going straight to another place, by an exit, by `goto`, or on logging in.
 *
 * travel_begin() and the three functions after it begin an activity. The player stays in place
 * until the destination is in memory, and is told if it cannot be reached. */

void travel_begin(struct player *player, struct arrival arrival);

/* Takes the player to where the character was last, or to the start if it is new or that map is
 * closed to it. The player is told if the map has reset since. */
void travel_enter_world(struct player *player);
void travel_to_start(struct player *player);

/* Takes the player to where an exit or a teleporter leads, and shows its `msg` on arrival. */
void travel_by_exit(struct player *player, const struct fb_object *exit);

/* Whether the player is travelling. No exit or teleporter takes such a player. Otherwise a ring of
 * teleporters could break off every `recall` that has to wait for the start map. */
bool travel_is_under_way(const struct player *player);

/* The map behind an exit, to be prefetched as the player comes near, or NULL. This opens no level
 * of a dungeon, and no private copy of a map that the player has not been to. */
struct fb_site *destination_foresee(const struct player *player, const struct fb_object *exit);

/* Makes all that the player carries their own, and tells them if anything was unpaid. The game has
 * no prices, so leaving a shop settles for its goods free of charge. */
void shop_settle(struct player *player);

/* The path of the map from which a level's dungeon is entered, or NULL if the level does not say.
 * It is borrowed from the level. `x` and `y` are set to the square of that entrance. */
const char *travel_dungeon_entrance(const struct fb_map *level, int *x, int *y);

#endif
