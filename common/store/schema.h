/* schema.h - the store's tables, and the version of its format. README.md here describes them. */
#ifndef COMMON_STORE_SCHEMA_H
#define COMMON_STORE_SCHEMA_H

#include "common/store/store.h"

/* The format that this program writes. */
#define FORMAT_VERSION 3

#define DETAILS_CHECKSUM "row_checksum(path, level_key, parameters, reset_group, resets)"
#define WORLD_CHECKSUM "row_checksum(seed, last_level)"

/* Conditions, in SQL, that hold of a row which reads back as it was written. */
#define MAP_IS_SOUND "checksum IS row_checksum(path, file_hash, reset_at, life)"
#define SQUARE_IS_SOUND "checksum IS row_checksum(map, x, y, lasting, stale, objects)"
#define PLAYER_IS_SOUND "checksum IS row_checksum(name, secret, map, x, y, objects)"
#define PIECE_IS_SOUND "checksum IS row_checksum(piece, objects)"
#define USES_ARE_SOUND "checksum IS row_checksum(piece, uses, pinned)"
#define OVERLAY_IS_SOUND "checksum IS row_checksum(map, objects)"
#define IMPORT_IS_SOUND "checksum IS row_checksum(file, file_hash)"
#define BASE_IS_SOUND "checksum IS row_checksum(map, x, y, lasting, covered, objects)"
#define ASIDE_IS_SOUND "checksum IS row_checksum(map, x, y, things, moved, base, objects)"
#define ROSTER_IS_SOUND "checksum IS row_checksum(name, seen_reset, last_visit, is_banned)"
#define RESET_IS_SOUND "checksum IS row_checksum(map, number)"
#define DETAILS_ARE_SOUND "checksum IS " DETAILS_CHECKSUM

/* The same for a row together with every piece that it refers to. These read the pieces. */
#define SQUARE_IS_WHOLE "iif(" SQUARE_IS_SOUND ", pieces_are_sound(objects), 0)"
#define PLAYER_IS_WHOLE "iif(" PLAYER_IS_SOUND ", pieces_are_sound(objects), 0)"

/* Yields the name and the values of each damaged row of `map_details` and of `world`. */
#define SELECT_DAMAGED_DETAILS                                                       \
    "SELECT path, printf('%s %s %s %s', resets, reset_group, level_key, parameters)" \
    " FROM map_details WHERE NOT " DETAILS_ARE_SOUND " UNION ALL SELECT 'the seed'," \
    " printf('%s %s', seed, last_level) FROM world WHERE checksum IS NOT " WORLD_CHECKSUM

/* Fails unless a new connection is to a store that this program can read. With `may_create` it
 * makes the tables in an empty database. An older format is left for fbi_store_upgrade(). */
bool fbi_store_check_schema(struct store *store, bool may_create, struct fb_error *error);

/* Reads the connection's `format` again, since a server may upgrade a store that a reader has
 * open. */
bool fbi_store_refresh_format(struct store *store, struct fb_error *error);

/* Brings the writer's store up to this format, in one transaction that includes the completion, if
 * there is one. After a failure the caller closes the connection, which leaves the store as it
 * was. */
bool fbi_store_upgrade(struct store *store, const struct store_completion *completion,
                       struct fb_error *error);

#endif
