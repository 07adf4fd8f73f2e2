/* schema.h - the store's tables, and the version of its format. */
#ifndef COMMON_STORE_SCHEMA_H
#define COMMON_STORE_SCHEMA_H

#include "common/store/store.h"

/* Conditions, in SQL, that hold of a row which reads back as it was written. */
#define MAP_IS_SOUND "checksum IS row_checksum(path, file_hash, reset_at, life)"
#define SQUARE_IS_SOUND "checksum IS row_checksum(map, x, y, lasting, stale, objects)"
#define PLAYER_IS_SOUND "checksum IS row_checksum(name, secret, map, x, y, objects)"

/* Fails unless a new connection is to a store that this program can read. With `may_create` it
 * makes the tables in an empty database. */
bool fbi_store_check_schema(struct store *store, bool may_create, struct fb_error *error);

#endif
