/* travel.h - going to another place at one bound: by an exit, by `goto`, or on logging in.
 *
 * Each of these begins an activity. The player stays where they are until the destination is in
 * memory, and is told if it cannot be reached. */
#ifndef SERVER_RULES_TRAVEL_H
#define SERVER_RULES_TRAVEL_H

#include "server/player/player.h"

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
