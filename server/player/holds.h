/* holds.h - the maps that a player keeps in memory: those in view, and those that an activity is
 * waiting for. Loop thread only. */
#ifndef SERVER_PLAYER_HOLDS_H
#define SERVER_PLAYER_HOLDS_H

#include "server/player/player.h"

/* Visits the patches of the square that reaches `radius` to each side of the player. */
void player_cover(const struct player *player, int radius,
                  void (*visit)(void *context, const struct fb_patch *patch), void *context);

/* Holds the maps that are now in view, and releases the rest. Returns whether all have loaded. If
 * memory runs out the player is made to leave. */
bool player_hold_view(struct player *player);

/* Resolves `place`, holding each map on the way until the present activity ends. Returns WHEN_READY
 * while one is loading, and otherwise DONE with the outcome in `*reach`. */
enum progress player_resolve(struct player *player, struct fb_place *place, enum fb_reach *reach);

#endif
