/* Writing a checkpoint, as one transaction. */
#include "common/store/commit.h"

#include "common/store/connection.h"
#include "common/store/schema.h"

static bool run_on(struct store *store, const char *sql, const char *name, struct fb_error *error)
{
    return fbi_store_step(store, fbi_store_bind(store, error, sql, "t", name), error);
}

static bool reset_map(struct store *store, const char *path, struct fb_error *error)
{
    return run_on(store, "DELETE FROM squares WHERE map = ?1 AND lasting = 0", path, error) &&
           run_on(store,
                  "UPDATE squares SET stale = 1,"
                  " checksum = row_checksum(map, x, y, lasting, 1, objects)"
                  " WHERE map = ?1 AND lasting = 1",
                  path, error) &&
           run_on(store,
                  "UPDATE maps SET reset_at = 0, life = 0,"
                  " checksum = row_checksum(path, file_hash, 0, 0) WHERE path = ?1",
                  path, error) &&
           run_on(store,
                  "DELETE FROM maps WHERE path = ?1"
                  " AND NOT EXISTS (SELECT 1 FROM squares WHERE map = ?1)",
                  path, error);
}

static bool set_aside(struct store *store, const char *path, struct fb_error *error)
{
    return run_on(store,
                  "INSERT INTO damaged (map, x, y, objects) SELECT map, x, y, objects FROM squares"
                  " WHERE map = ?1 AND NOT " SQUARE_IS_SOUND,
                  path, error) &&
           run_on(store, "DELETE FROM squares WHERE map = ?1 AND NOT " SQUARE_IS_SOUND, path,
                  error);
}

static bool apply(struct store *store, const struct change *change, const char *text,
                  struct fb_error *error)
{
    const char *name = text + change->name;
    int64_t x = change->x, y = change->y;
    sqlite3_stmt *statement = NULL;
    switch (change->type) {
    case CHANGE_MAP:
        statement = fbi_store_bind(
            store, error, "REPLACE INTO maps VALUES (?1, ?2, ?3, ?4, row_checksum(?1, ?2, ?3, ?4))",
            "tiii", name, (int64_t)change->source_hash, change->reset_at, change->epoch);
        break;
    case CHANGE_DEADLINE:
        statement =
            fbi_store_bind(store, error,
                           "UPDATE maps SET reset_at = ?2,"
                           " checksum = row_checksum(path, file_hash, ?2, life) WHERE path = ?1",
                           "ti", name, change->reset_at);
        break;
    case CHANGE_SQUARE:
        statement =
            fbi_store_bind(store, error,
                           "REPLACE INTO squares VALUES"
                           " (?1, ?2, ?3, ?4, 0, ?5, row_checksum(?1, ?2, ?3, ?4, 0, ?5))",
                           "tiiib", name, x, y, (int64_t)change->lasting, text + change->objects);
        break;
    case CHANGE_SET_ASIDE:
        return set_aside(store, name, error);
    case CHANGE_CLEAR:
        return run_on(store, "DELETE FROM squares WHERE map = ?1", name, error);
    case CHANGE_RESET:
        /* Damaged rows are set aside first, or the reset would delete them or give them good
         * checksums. */
        return set_aside(store, name, error) && reset_map(store, name, error);
    case CHANGE_PLAYER:
        statement =
            fbi_store_bind(store, error,
                           "REPLACE INTO players VALUES"
                           " (?1, ?2, ?3, ?4, ?5, ?6, row_checksum(?1, ?2, ?3, ?4, ?5, ?6))",
                           "tttiib", name, text + change->secret, text + change->map, x, y,
                           text + change->objects);
        break;
    case CHANGE_FORGET_PLAYER:
        return run_on(store, "DELETE FROM players WHERE name = ?1", name, error);
    }
    return fbi_store_step(store, statement, error);
}

static void roll_back(struct store *store)
{
    struct fb_error ignored;
    if (!sqlite3_get_autocommit(store->db))
        fbi_store_run(store, "ROLLBACK", &ignored);
}

bool fbi_store_commit(struct store *store, const struct checkpoint *checkpoint,
                      struct fb_error *error)
{
    /* The last rollback may itself have failed. */
    roll_back(store);
    bool ok = fbi_store_is_in_place(store, error) && fbi_store_run(store, "BEGIN IMMEDIATE", error);
    for (size_t i = 0; ok && i < checkpoint->changes.count; i++)
        ok = apply(store, &checkpoint->changes.items[i], checkpoint->text.data, error);
    if (ok && fbi_store_run(store, "COMMIT", error))
        return true;

    /* On a full disk the log may be what took the room. Copying it into the database lets SQLite
     * reuse it. */
    roll_back(store);
    sqlite3_wal_checkpoint_v2(store->db, NULL, SQLITE_CHECKPOINT_PASSIVE, NULL, NULL);
    return false;
}
