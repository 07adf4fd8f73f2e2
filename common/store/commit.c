/* Checkpoints: collecting the changes of one, and writing them in one transaction. */
#include "common/store/commit.h"

#include "common/store/pieces.h"
#include "common/store/schema.h"

#include <endian.h>
#include <string.h>

/* -------------------------------------------------------------------------------------------------
 * Collecting changes. */

void fbi_spell_reference(int64_t piece, char reference[REFERENCE_SIZE])
{
    uint64_t word = htobe64((uint64_t)piece);
    reference[0] = '\0';
    memcpy(reference + 1, &word, sizeof word);
}

size_t fbi_checkpoint_string(struct checkpoint *checkpoint, const char *string)
{
    size_t start = checkpoint->text.length;
    fb_buffer_append(&checkpoint->text, string, strlen(string) + 1);
    return start;
}

struct change fbi_checkpoint_player(struct checkpoint *checkpoint, enum change_type type,
                                    const struct fb_player_record *record)
{
    struct change change = {.type = type, .x = record->x, .y = record->y};
    change.name = fbi_checkpoint_string(checkpoint, record->name);
    change.secret = fbi_checkpoint_string(checkpoint, record->secret);
    change.map = fbi_checkpoint_string(checkpoint, record->map);
    return change;
}

struct checkpoint_mark fbi_checkpoint_mark(const struct checkpoint *checkpoint)
{
    return (struct checkpoint_mark){checkpoint->changes.count, checkpoint->text_in_use};
}

void fbi_checkpoint_go_back(struct checkpoint *checkpoint, struct checkpoint_mark mark)
{
    checkpoint->text_in_use = mark.text;
    fb_buffer_truncate(&checkpoint->text, mark.text);
    array_truncate(&checkpoint->changes, mark.changes);
}

/* Keeps the text that was appended if its changes were added, and forgets any failure. */
static bool settle(struct checkpoint *checkpoint, bool added)
{
    if (added)
        checkpoint->text_in_use = checkpoint->text.length;
    fbi_checkpoint_go_back(checkpoint, fbi_checkpoint_mark(checkpoint));
    return added;
}

bool fbi_checkpoint_add(struct checkpoint *checkpoint, const struct change *change)
{
    return settle(checkpoint, fb_buffer_reserve(&checkpoint->text, 0) &&
                                  array_push(&checkpoint->changes, *change));
}

bool fbi_checkpoint_add_objects(struct checkpoint *checkpoint, struct change change, size_t start)
{
    change.objects = start;
    change.objects_length = checkpoint->text.length - start;
    return fbi_checkpoint_add(checkpoint, &change);
}

bool fbi_checkpoint_take_all(struct checkpoint *checkpoint, struct checkpoint *other)
{
    if (checkpoint->changes.count == 0) {
        fbi_checkpoint_clear(checkpoint);
        *checkpoint = *other;
        *other = (struct checkpoint){0};
        return true;
    }

    size_t shift = checkpoint->text.length;
    fb_buffer_append(&checkpoint->text, other->text.data, other->text.length);
    bool has_room =
        !checkpoint->text.failed && array_make_room(&checkpoint->changes, other->changes.count);
    for (size_t i = 0; has_room && i < other->changes.count; i++) {
        struct change change = other->changes.items[i];
        change.name += shift;
        change.secret += shift;
        change.map += shift;
        change.level_key += shift;
        change.parameters += shift;
        change.reset_group += shift;
        change.base += shift;
        change.objects += shift;
        array_push(&checkpoint->changes, change);
    }
    if (has_room)
        fbi_checkpoint_clear(other);
    return settle(checkpoint, has_room);
}

void fbi_checkpoint_clear(struct checkpoint *checkpoint)
{
    array_free(&checkpoint->changes);
    fb_buffer_free(&checkpoint->text);
    checkpoint->text_in_use = 0;
}

/* -------------------------------------------------------------------------------------------------
 * Writing a checkpoint, as one transaction. */

static bool run_on(struct store *store, const char *sql, const char *name, struct fb_error *error)
{
    return fbi_store_step(store, fbi_store_bind(store, error, sql, "t", name), error);
}

/* Only a sound row gives up its references. Those of a damaged one could name anybody's pieces. */
static bool release_from(struct store *store, const char *select, const char *name,
                         struct fb_error *error)
{
    return fbi_store_release_objects(store, fbi_store_bind(store, error, select, "t", name), error);
}

/* A map keeps all its bases while it has any square or anything aside, because a merge may need any
 * of them to recognise a twin. */
#define NOTHING_IS_LEFT                                 \
    "NOT EXISTS (SELECT 1 FROM squares WHERE map = ?1)" \
    " AND NOT EXISTS (SELECT 1 FROM aside WHERE map = ?1)"

static bool reset_map(struct store *store, const char *path, struct fb_error *error)
{
    return release_from(store, "SELECT objects FROM squares WHERE map = ?1 AND lasting = 0", path,
                        error) &&
           run_on(store, "DELETE FROM squares WHERE map = ?1 AND lasting = 0", path, error) &&
           run_on(store,
                  "UPDATE squares SET stale = 1,"
                  " checksum = row_checksum(map, x, y, lasting, 1, objects)"
                  " WHERE map = ?1 AND lasting = 1",
                  path, error) &&
           run_on(store,
                  "UPDATE maps SET reset_at = 0, life = 0,"
                  " checksum = row_checksum(path, file_hash, 0, 0) WHERE path = ?1",
                  path, error) &&
           run_on(store, "DELETE FROM maps WHERE path = ?1 AND " NOTHING_IS_LEFT, path, error) &&
           run_on(store, "DELETE FROM bases WHERE map = ?1 AND " NOTHING_IS_LEFT, path, error);
}

static bool clear_map(struct store *store, const char *path, struct fb_error *error)
{
    return release_from(store, "SELECT objects FROM squares WHERE map = ?1 AND " SQUARE_IS_SOUND,
                        path, error) &&
           run_on(store, "DELETE FROM squares WHERE map = ?1", path, error) &&
           run_on(store, "DELETE FROM bases WHERE map = ?1", path, error) &&
           run_on(store, "DELETE FROM aside WHERE map = ?1", path, error);
}

/* A map with no squares needs a row in `maps` only for its deadline, so that row has no hash. */
static bool write_details(struct store *store, const struct change *change, const char *text,
                          struct fb_error *error)
{
    const char *path = text + change->name;
    sqlite3_stmt *write = fbi_store_bind(
        store, error,
        "REPLACE INTO map_details VALUES (?1, ?2, ?3, ?4, ?5, row_checksum(?1, ?2, ?3, ?4, ?5))",
        "tttti", path, text + change->level_key, text + change->parameters,
        text + change->reset_group, change->count);
    if (!fbi_store_step(store, write, error))
        return false;
    write = fbi_store_bind(
        store, error,
        "INSERT OR IGNORE INTO maps SELECT ?1, 0, ?2, 0, row_checksum(?1, 0, ?2, 0) WHERE ?2 != 0",
        "ti", path, change->reset_at);
    return fbi_store_step(store, write, error);
}

#define MOVE_TO_DAMAGED(table, objects, is_sound)                                            \
    {                                                                                        \
        "INSERT INTO damaged (map, x, y, objects) SELECT map, x, y, " objects " FROM " table \
        " WHERE map = ?1 AND NOT " is_sound,                                                 \
            "DELETE FROM " table " WHERE map = ?1 AND NOT " is_sound                         \
    }

/* A square's pieces stay in the store, in case the copy lacks some. */
static const struct damage_move {
    const char *copy, *remove;
} damaged_squares = MOVE_TO_DAMAGED("squares", "with_pieces(objects)", SQUARE_IS_WHOLE),
  damaged_bases = MOVE_TO_DAMAGED("bases", "objects", BASE_IS_SOUND),
  damaged_aside = MOVE_TO_DAMAGED("aside", "objects", ASIDE_IS_SOUND);

static bool move_damaged(struct store *store, const struct damage_move *move, const char *path,
                         struct fb_error *error)
{
    return run_on(store, move->copy, path, error) &&
           (sqlite3_changes(store->db) == 0 || run_on(store, move->remove, path, error));
}

static bool write_square(struct store *store, const char *path, int64_t x, int64_t y,
                         int64_t lasting, int64_t stale, struct span objects,
                         struct fb_error *error)
{
    sqlite3_stmt *write = fbi_store_bind(store, error,
                                         "REPLACE INTO squares VALUES (?1, ?2, ?3, ?4, ?5, ?6, "
                                         "row_checksum(?1, ?2, ?3, ?4, ?5, ?6))",
                                         "tiiii", path, x, y, lasting, stale);
    sqlite3_stmt *old = fbi_store_bind(
        store, error,
        "SELECT objects FROM squares WHERE map = ?1 AND x = ?2 AND y = ?3 AND " SQUARE_IS_SOUND,
        "tii", path, x, y);
    return fbi_store_write_objects(store, write, old, objects, error);
}

static const char select_belongings[] =
    "SELECT objects FROM players WHERE name = ?1 AND " PLAYER_IS_SOUND;

static bool write_player(struct store *store, const char *name, const char *secret, const char *map,
                         int64_t x, int64_t y, struct span objects, struct fb_error *error)
{
    sqlite3_stmt *write = fbi_store_bind(store, error,
                                         "REPLACE INTO players VALUES (?1, ?2, ?3, ?4, ?5, ?6, "
                                         "row_checksum(?1, ?2, ?3, ?4, ?5, ?6))",
                                         "tttii", name, secret, map, x, y);
    return fbi_store_write_objects(
        store, write, fbi_store_bind(store, error, select_belongings, "t", name), objects, error);
}

static bool forget_player(struct store *store, const char *name, struct fb_error *error)
{
    return release_from(store, select_belongings, name, error) &&
           run_on(store, "DELETE FROM players WHERE name = ?1", name, error) &&
           run_on(store, "DELETE FROM roster WHERE name = ?1", name, error);
}

static bool apply_to_players(struct store *store, const struct change *change, const char *text,
                             struct fb_error *error)
{
    const char *name = text + change->name, *sql;
    int64_t x = change->x, y = change->y;
    switch (change->type) {
    case CHANGE_PLAYER:
        if (!write_player(store, name, text + change->secret, text + change->map, x, y,
                          (struct span){text + change->objects, change->objects_length}, error))
            return false;

        /* A guest has no secret, and the roster keeps no guest's name. */
        if (!text[change->secret])
            return true;
        sql = "INSERT OR IGNORE INTO roster VALUES (?1, ?2, 0, 0, row_checksum(?1, ?2, 0, 0))";
        break;
    case CHANGE_MOVE_PLAYER:
        sql = "UPDATE players SET map = ?2, x = ?3, y = ?4,"
              " checksum = row_checksum(name, secret, ?2, ?3, ?4, objects)"
              " WHERE name = ?1 AND " PLAYER_IS_SOUND;
        return fbi_store_step(
            store, fbi_store_bind(store, error, sql, "ttii", name, text + change->map, x, y),
            error);
    case CHANGE_FORGET_PLAYER:
        return forget_player(store, name, error);
    case CHANGE_ROSTER:
        sql = "UPDATE roster SET seen_reset = ?2, last_visit = ?3, is_banned = ?4,"
              " checksum = row_checksum(?1, ?2, ?3, ?4) WHERE name = ?1";
        return fbi_store_step(store,
                              fbi_store_bind(store, error, sql, "tiii", name, change->count,
                                             change->last_visit, (int64_t)change->is_banned),
                              error);
    default:
        sql = change->count ? "REPLACE INTO last_resets VALUES (?1, ?2, row_checksum(?1, ?2))"
                            : "DELETE FROM last_resets WHERE map = ?1 AND number > ?2";
    }
    return fbi_store_step(store, fbi_store_bind(store, error, sql, "ti", name, change->count),
                          error);
}

static bool apply(struct store *store, const struct change *change, const char *text,
                  struct fb_error *error)
{
    const char *name = text + change->name;
    struct span objects = {text + change->objects, change->objects_length};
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
    case CHANGE_DETAILS:
        return write_details(store, change, text, error);
    case CHANGE_LAST_LEVEL:
        statement = fbi_store_bind(
            store, error, "UPDATE world SET last_level = ?1, checksum = row_checksum(seed, ?1)",
            "i", change->count);
        break;
    case CHANGE_SQUARE:
        return write_square(store, name, x, y, change->lasting, change->is_stale, objects, error);
    case CHANGE_BASE:
        statement = fbi_store_bind(store, error,
                                   "REPLACE INTO bases VALUES (?1, ?2, ?3, ?4, ?5, ?6,"
                                   " row_checksum(?1, ?2, ?3, ?4, ?5, ?6))",
                                   "tiiii", name, x, y, (int64_t)change->lasting,
                                   (int64_t)change->is_covered);
        return fbi_store_step_with(store, statement, objects, error);
    case CHANGE_ASIDE:
        statement = fbi_store_bind(store, error,
                                   "INSERT INTO aside VALUES (?1, ?2, ?3, ?4, ?5, ?6, ?7,"
                                   " row_checksum(?1, ?2, ?3, ?4, ?5, ?6, ?7))",
                                   "tiiiib", name, x, y, change->count, (int64_t)change->has_moved,
                                   text + change->base);
        return fbi_store_step_with(store, statement, objects, error);
    case CHANGE_DAMAGE:
        return move_damaged(store, &damaged_squares, name, error) &&
               move_damaged(store, &damaged_bases, name, error) &&
               move_damaged(store, &damaged_aside, name, error);
    case CHANGE_CLEAR:
        return clear_map(store, name, error);
    case CHANGE_RESET:
        /* Damaged rows are moved first, or the reset would delete them or give them good
         * checksums. */
        return move_damaged(store, &damaged_squares, name, error) && reset_map(store, name, error);
    case CHANGE_FORGET_MAP:
        return move_damaged(store, &damaged_squares, name, error) &&
               clear_map(store, name, error) &&
               run_on(store, "DELETE FROM maps WHERE path = ?1", name, error) &&
               run_on(store, "DELETE FROM map_details WHERE path = ?1", name, error);
    case CHANGE_PLAYER:
    case CHANGE_MOVE_PLAYER:
    case CHANGE_FORGET_PLAYER:
    case CHANGE_LAST_RESET:
    case CHANGE_ROSTER:
        return apply_to_players(store, change, text, error);
    case CHANGE_PIECE:
        return fbi_store_add_piece(store, change->piece, objects, error);
    case CHANGE_UNPIN:
        return fbi_store_unpin_piece(store, change->piece, error);
    }
    return fbi_store_step(store, statement, error);
}

static void roll_back(struct store *store)
{
    struct fb_error ignored;
    if (!sqlite3_get_autocommit(store->db))
        fbi_store_run(store, "ROLLBACK", &ignored);
}

bool fbi_store_begin(struct store *store, struct fb_error *error)
{
    /* The last rollback may itself have failed. */
    roll_back(store);
    return fbi_store_run(store, "BEGIN IMMEDIATE", error);
}

bool fbi_store_apply(struct store *store, const struct checkpoint *checkpoint,
                     struct fb_error *error)
{
    bool ok = true;
    for (size_t i = 0; ok && i < checkpoint->changes.count; i++)
        ok = apply(store, &checkpoint->changes.items[i], checkpoint->text.data, error);
    return ok;
}

bool fbi_store_end(struct store *store, bool ok, struct fb_error *error)
{
    if (ok && fbi_store_run(store, "COMMIT", error))
        return true;

    /* On a full disk the log may be what took the room. Copying it into the database lets SQLite
     * reuse it. */
    roll_back(store);
    sqlite3_wal_checkpoint_v2(store->db, NULL, SQLITE_CHECKPOINT_PASSIVE, NULL, NULL);
    return false;
}

bool fbi_store_commit(struct store *store, const struct checkpoint *checkpoint,
                      struct fb_error *error)
{
    bool ok = fbi_store_begin(store, error) && fbi_store_apply(store, checkpoint, error);
    return fbi_store_end(store, ok, error);
}

void fbi_store_unpin_leftovers(struct store *store)
{
    struct fb_error ignored;
    if (!fbi_store_run(store, "BEGIN IMMEDIATE", &ignored) ||
        !fbi_store_unpin_all_pieces(store, &ignored) || !fbi_store_run(store, "COMMIT", &ignored))
        roll_back(store);
}

/* SQLite copies the values of a row out of its page, so they last while the row is replaced. */
static bool shorten_square(void *context, sqlite3_stmt *row)
{
    const struct store_visit *visit = context;
    const char *path = (const char *)sqlite3_column_text(row, 0);
    if (!path)
        return fb_fail_memory(visit->error);
    return write_square(visit->store, path, sqlite3_column_int64(row, 1),
                        sqlite3_column_int64(row, 2), sqlite3_column_int64(row, 3),
                        sqlite3_column_int64(row, 4), fbi_store_blob(row, 5), visit->error);
}

static bool shorten_player(void *context, sqlite3_stmt *row)
{
    const struct store_visit *visit = context;
    return fbi_store_have_text(row, 3, visit->error) &&
           write_player(visit->store, fbi_store_text(row, 0), fbi_store_text(row, 1),
                        fbi_store_text(row, 2), sqlite3_column_int64(row, 3),
                        sqlite3_column_int64(row, 4), fbi_store_blob(row, 5), visit->error);
}

bool fbi_store_shorten_rows(struct store *store, struct fb_error *error)
{
    struct store_visit visit = {store, error};
    return fbi_store_each_row(
               store,
               fbi_store_bind(
                   store, error,
                   "SELECT * FROM squares WHERE length(objects) > ?1 AND " SQUARE_IS_SOUND, "i",
                   (int64_t)LONGEST_IN_ROW),
               shorten_square, &visit, error) &&
           fbi_store_each_row(
               store,
               fbi_store_bind(
                   store, error,
                   "SELECT * FROM players WHERE length(objects) > ?1 AND " PLAYER_IS_SOUND, "i",
                   (int64_t)LONGEST_IN_ROW),
               shorten_player, &visit, error);
}
