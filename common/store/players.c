#include "common/store/players.h"

#include "common/store/pieces.h"
#include "common/store/schema.h"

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

static bool run_on(struct store *store, const char *sql, const char *name, struct fb_error *error)
{
    return fbi_store_step(store, fbi_store_bind(store, error, sql, "t", name), error);
}

static bool enrol(struct store *store, const char *name, struct fb_error *error)
{
    return run_on(store, "INSERT OR IGNORE INTO roster VALUES (?1, 0, row_checksum(?1, 0))", name,
                  error);
}

static bool forget_player(struct store *store, const char *name, struct fb_error *error)
{
    return fbi_store_release_objects(
               store, fbi_store_bind(store, error, select_belongings, "t", name), error) &&
           run_on(store, "DELETE FROM players WHERE name = ?1", name, error) &&
           run_on(store, "DELETE FROM roster WHERE name = ?1", name, error);
}

bool fbi_store_apply_to_players(struct store *store, const struct change *change, const char *text,
                                struct fb_error *error)
{
    const char *name = text + change->name, *sql;
    int64_t x = change->x, y = change->y;
    switch (change->type) {
    case CHANGE_PLAYER:
        /* Without a secret a name is nobody's own, so it needs no keeping. */
        return write_player(store, name, text + change->secret, text + change->map, x, y,
                            (struct span){text + change->objects, change->objects_length}, error) &&
               (!text[change->secret] || enrol(store, name, error));
    case CHANGE_MOVE_PLAYER:
        sql = "UPDATE players SET map = ?2, x = ?3, y = ?4,"
              " checksum = row_checksum(name, secret, ?2, ?3, ?4, objects)"
              " WHERE name = ?1 AND " PLAYER_IS_SOUND;
        return fbi_store_step(
            store, fbi_store_bind(store, error, sql, "ttii", name, text + change->map, x, y),
            error);
    case CHANGE_FORGET_PLAYER:
        return forget_player(store, name, error);
    case CHANGE_SEEN_RESET:
        sql = "UPDATE roster SET seen_reset = ?2, checksum = row_checksum(?1, ?2) WHERE name = ?1";
        break;
    default:
        sql = change->count ? "REPLACE INTO last_resets VALUES (?1, ?2, row_checksum(?1, ?2))"
                            : "DELETE FROM last_resets WHERE map = ?1 AND number > ?2";
    }
    return fbi_store_step(store, fbi_store_bind(store, error, sql, "ti", name, change->count),
                          error);
}

/* SQLite copies the values of a row out of its page, so they last while the row is replaced. */
static bool shorten_player(void *context, sqlite3_stmt *row)
{
    const struct store_visit *visit = context;
    return fbi_store_have_text(row, 3, visit->error) &&
           write_player(visit->store, fbi_store_text(row, 0), fbi_store_text(row, 1),
                        fbi_store_text(row, 2), sqlite3_column_int64(row, 3),
                        sqlite3_column_int64(row, 4), fbi_store_blob(row, 5), visit->error);
}

bool fbi_store_shorten_players(struct store *store, struct fb_error *error)
{
    sqlite3_stmt *query = fbi_store_bind(
        store, error, "SELECT * FROM players WHERE length(objects) > ?1 AND " PLAYER_IS_SOUND, "i",
        (int64_t)LONGEST_IN_ROW);
    return fbi_store_each_row(store, query, shorten_player, &(struct store_visit){store, error},
                              error);
}

/* In format 2, this comment ends the inventory of a player who has missed a reset. Having seen -1
 * says the same, as it is below the number of any map. */
#define RESET_MARK "CAST('#map-was-reset\n' AS BLOB)"

bool fbi_store_fill_roster(struct store *store, struct fb_error *error)
{
    return fbi_store_run(
        store,
        "WITH missing AS MATERIALIZED (SELECT name,"
        " -(substr(with_pieces(objects), -length(" RESET_MARK ")) IS " RESET_MARK ") AS seen"
        " FROM players WHERE secret != '' AND name NOT IN (SELECT name FROM roster)"
        " AND " PLAYER_IS_SOUND ")"
        " INSERT INTO roster SELECT name, seen, row_checksum(name, seen) FROM missing",
        error);
}

struct reading {
    fb_player_visitor *visit;
    void *context;
    struct store *store;
    const struct fb_warning_sink *warnings;
    struct fb_error *error;
    bool found_damage;
    struct fb_buffer objects; /* Of the row that is being visited, with its pieces. */
};

static bool visit_player(void *context, sqlite3_stmt *row)
{
    struct reading *reading = context;
    bool is_sound = sqlite3_column_int(row, 6);
    fb_buffer_truncate(&reading->objects, 0);
    if (!fbi_store_have_text(row, 3, reading->error) ||
        (is_sound && !fbi_store_expand(reading->store, fbi_store_blob(row, 3), &reading->objects,
                                       &is_sound, reading->error)))
        return false;
    struct fb_player_record record = {
        .name = fbi_store_text(row, 0),
        .secret = fbi_store_text(row, 1),
        .map = fbi_store_text(row, 2),
        .inventory = fb_buffer_text(&reading->objects),
        .x = sqlite3_column_int(row, 4),
        .y = sqlite3_column_int(row, 5),
    };
    if (is_sound)
        return reading->visit(reading->context, &record) || fb_fail_memory(reading->error);

    reading->found_damage = true;
    fb_warn(reading->warnings, "damaged-row", reading->store->file, 0,
            "the record of the player `%s` is damaged%s", record.name,
            reading->store->lock >= 0 ? "; it is kept aside in the table `damaged`" : "");
    return true;
}

bool fbi_store_read_players(struct store *store, fb_player_visitor *visit, void *context,
                            const struct fb_warning_sink *warnings, struct fb_error *error)
{
    struct reading reading = {
        .visit = visit, .context = context, .store = store, .warnings = warnings, .error = error};
    sqlite3_stmt *query = fbi_store_bind(
        store, error, "SELECT name, secret, map, objects, x, y, " PLAYER_IS_SOUND " FROM players",
        "");
    bool ok = fbi_store_each_row(store, query, visit_player, &reading, error);
    fb_buffer_free(&reading.objects);
    if (!ok)
        return false;
    return !reading.found_damage || store->lock < 0 ||
           fbi_store_run(store,
                         "BEGIN IMMEDIATE;"
                         "INSERT INTO damaged (player, secret, map, x, y, objects)"
                         " SELECT name, secret, map, x, y, with_pieces(objects) FROM players"
                         " WHERE NOT " PLAYER_IS_WHOLE ";"
                         "DELETE FROM players WHERE NOT " PLAYER_IS_WHOLE ";"
                         "COMMIT",
                         error);
}

struct verifying {
    const char *file;
    const struct fb_warning_sink *findings;
    struct fb_store_census *census;
};

static bool check_player(void *context, sqlite3_stmt *row)
{
    const struct verifying *verifying = context;
    verifying->census->players++;
    if (!sqlite3_column_int(row, 1)) {
        verifying->census->damaged++;
        fb_warn(verifying->findings, "damaged-row", verifying->file, 0,
                "the record of the player `%s` is damaged", fbi_store_text(row, 0));
    }
    return true;
}

static bool list_set_aside(void *context, sqlite3_stmt *row)
{
    const struct verifying *verifying = context;
    verifying->census->set_aside++;
    fb_warn(verifying->findings, "set-aside", verifying->file, 0,
            "the player `%s` was set aside as damaged at %s UTC", fbi_store_text(row, 0),
            fbi_store_text(row, 1));
    return true;
}

bool fbi_store_verify_players(struct store *store, const struct fb_warning_sink *findings,
                              struct fb_store_census *census, struct fb_error *error)
{
    struct verifying verifying = {store->file, findings, census};
    return fbi_store_each_row(
               store,
               fbi_store_bind(store, error, "SELECT name, " PLAYER_IS_WHOLE " FROM players", ""),
               check_player, &verifying, error) &&
           fbi_store_each_row(
               store,
               fbi_store_bind(store, error,
                              "SELECT player, found_at FROM damaged WHERE player NOT NULL", ""),
               list_set_aside, &verifying, error);
}
