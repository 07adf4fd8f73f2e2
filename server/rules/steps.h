/* steps.h - where a creature fits, and moving one to the next square. Loop thread only.
 * A direction counts clockwise from north, which is 0, and may go round more than once. */
#ifndef SERVER_RULES_STEPS_H
#define SERVER_RULES_STEPS_H

#include "server/player/game_state.h"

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

#endif
