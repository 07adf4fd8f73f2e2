/* players.h - the store's players: their records, their names, and the resets that they miss.
 *
 * The table `roster` has each name a second time, so a name outlasts the loss of its record.
 *
 * A reset of a map on which a player may be stored gets the next of the world's reset numbers, and
 * `last_resets` has each such map's latest. The roster has the highest number that each player has
 * seen. A player has missed a reset if their map's number is higher, so a reset writes one row
 * however many players it concerns. */
#ifndef COMMON_STORE_PLAYERS_H
#define COMMON_STORE_PLAYERS_H

#include <firebreak/player.h>
#include <firebreak/store.h>

#include "common/store/store.h"

/* Within the transaction of an upgrade or a salvage: adds the names that the roster lacks. */
bool fbi_store_fill_roster(struct store *store, struct fb_error *error);

/* Visits the players that are not damaged. The writer sets the others aside, and so must not be in
 * a transaction. */
bool fbi_store_read_players(struct store *store, fb_player_visitor *visit, void *context,
                            const struct fb_warning_sink *warnings, struct fb_error *error);

/* As fb_world_read_roster(). */
bool fbi_store_read_roster(struct store *store, fb_roster_visitor *visit, void *context,
                           struct fb_error *error);

/* The visitor returns false to stop, having set the error. */
typedef bool reset_visitor(void *context, const char *map, int64_t number);
bool fbi_store_read_last_resets(struct store *store, reset_visitor *visit, void *context,
                                struct fb_error *error);

/* The highest number that any map or player has, or 0. */
bool fbi_store_read_highest_reset(struct store *store, int64_t *number, struct fb_error *error);

/* The players' part of fbi_store_verify(). It adds to `census`. */
bool fbi_store_verify_players(struct store *store, const struct fb_warning_sink *findings,
                              struct fb_store_census *census, struct fb_error *error);

#endif
