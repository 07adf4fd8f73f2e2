/* Reading the store's players, and finding and setting aside their damaged records. */
#include "common/store/players.h"

#include "common/base/containers.h"
#include "common/base/util.h"
#include "common/object/key.h"
#include "common/store/commit.h"
#include "common/store/pieces.h"
#include "common/store/schema.h"

#include <endian.h>
#include <stdlib.h>
#include <string.h>

/* In SQL: whether a row's `map` is a private copy, and whose it then is. */
#define IS_PRIVATE "map GLOB '/~[^/]*/*'"
#define OWNER "substr(map, 3, instr(substr(map, 3), '/') - 1)"

/* Yields, as `claim`, each name that the store shows to belong to somebody: by the roster, a
 * private map or a damaged record. A spelling with a lower `rank` is more likely to be right. */
#define CLAIMS_IN_FORMAT_1                                          \
    "SELECT " OWNER " AS claim, 1 AS rank"                          \
    " FROM (SELECT DISTINCT map FROM squares WHERE " IS_PRIVATE ")" \
    " UNION SELECT player, 2 FROM damaged WHERE player NOT NULL"
#define CLAIMS CLAIMS_IN_FORMAT_1 " UNION SELECT name, 0 FROM roster WHERE " ROSTER_IS_SOUND

/* Yields the best spelling, as `claim`, of each such name that no player has in any case. */
#define LOST(claims)                            \
    "SELECT claim, min(rank) FROM (" claims ")" \
    " WHERE lower(claim) NOT IN (SELECT lower(name) FROM players) GROUP BY lower(claim)"

#define ADVICE "see `firebreak store recover --help`"

#define SELECT_DAMAGED_NOTES                                                          \
    "SELECT 'the entry of `' || name || '` in the roster', 1 FROM roster WHERE "      \
    "NOT " ROSTER_IS_SOUND                                                            \
    " UNION ALL SELECT 'the number of the last reset of ' || map, 0 FROM last_resets" \
    " WHERE NOT " RESET_IS_SOUND

/* In format 2, this comment ends the inventory of a player who has missed a reset. Such a player
 * gets a `seen_reset` of -1, which is below the number of every map's last reset. */
#define RESET_MARK "CAST('#map-was-reset\n' AS BLOB)"

bool fbi_store_fill_roster(struct store *store, struct fb_error *error)
{
    return fbi_store_run(
        store,
        "WITH missing AS MATERIALIZED (SELECT name,"
        " -(substr(with_pieces(objects), -length(" RESET_MARK ")) IS " RESET_MARK ") AS seen"
        " FROM players WHERE secret != '' AND name NOT IN (SELECT name FROM roster)"
        " AND " PLAYER_IS_SOUND ")"
        " INSERT INTO roster SELECT name, seen, 0, 0, row_checksum(name, seen, 0, 0) FROM missing",
        error);
}

/* -------------------------------------------------------------------------------------------------
 * Setting damaged records aside, each with the text of its pieces. */

/* Pieces are numbered one after another, so a reference that is damaged may well lead to a piece
 * that belongs elsewhere, and whose objects it would double. This is the set of the references that
 * are accounted for. */
struct reference {
    char bytes[REFERENCE_SIZE];
    UT_hash_handle hh;
};

struct gathering {
    struct store *store;
    struct fb_error *error;
    struct reference *known;
    struct fb_buffer text;
};

/* Sets `*is_new` to whether the set lacked it. */
static bool account_for(struct gathering *gathering, const char *bytes, bool *is_new)
{
    struct reference *reference;
    HASH_FIND(hh, gathering->known, bytes, REFERENCE_SIZE, reference);
    *is_new = !reference;
    if (reference)
        return true;
    reference = calloc(1, sizeof *reference);
    if (!reference)
        return fb_fail_memory(gathering->error);
    memcpy(reference->bytes, bytes, REFERENCE_SIZE);
    HASH_ADD(hh, gathering->known, bytes, REFERENCE_SIZE, reference);
    if (HASH_ADDED(reference))
        return true;
    free(reference);
    return fb_fail_memory(gathering->error);
}

/* Returns the first reference from `at` on, or NULL. */
static const char *find_reference(const char *at, struct span text)
{
    size_t left = text.length - (size_t)(at - text.text);
    return left >= REFERENCE_SIZE ? memchr(at, '\0', left - REFERENCE_SIZE + 1) : NULL;
}

static bool account_for_row(void *gathering, sqlite3_stmt *row)
{
    struct span text = fbi_store_blob(row, 0);
    bool is_new;
    for (const char *at = text.text; (at = find_reference(at, text)); at += REFERENCE_SIZE)
        if (!account_for(gathering, at, &is_new))
            return false;
    return true;
}

static bool copy_piece(void *copy, sqlite3_stmt *row)
{
    struct span text = fbi_store_blob(row, 0);
    fb_buffer_append(copy, sqlite3_column_int(row, 1) ? "\1" : "", 1);
    fb_buffer_append(copy, text.text, text.length);
    return true;
}

/* Appends `text`, replacing each reference with its piece unless another row has that piece. A NUL
 * that leads to no piece is kept, because it may be damage to the text and no reference. */
static bool gather(struct gathering *gathering, struct span text, bool is_sound)
{
    const char *done = text.text;
    for (const char *at = text.text; (at = find_reference(at, text));) {
        uint64_t word;
        memcpy(&word, at + 1, sizeof word);
        struct fb_buffer copy = {0}; /* Whether the piece is sound, and then its text. */
        sqlite3_stmt *query =
            fbi_store_bind(gathering->store, gathering->error,
                           "SELECT objects, " PIECE_IS_SOUND " FROM pieces WHERE piece = ?1", "i",
                           (int64_t)be64toh(word));
        bool ok =
            fbi_store_each_row(gathering->store, query, copy_piece, &copy, gathering->error) &&
            (!copy.failed || fb_fail_memory(gathering->error));
        bool is_reference = is_sound || copy.length > 0, is_own = is_sound;
        if (ok && is_reference) {
            fb_buffer_append(&gathering->text, done, (size_t)(at - done));
            done = at + REFERENCE_SIZE;
            ok = (is_sound || account_for(gathering, at, &is_own)) &&
                 (!is_own || copy.length == 0 ||
                  gather(gathering, (struct span){copy.data + 1, copy.length - 1}, copy.data[0]));
        }
        fb_buffer_free(&copy);
        if (!ok)
            return false;
        at += is_reference ? REFERENCE_SIZE : 1;
    }
    fb_buffer_append(&gathering->text, done, text.length - (size_t)(done - text.text));
    return true;
}

static bool set_aside_row(void *context, sqlite3_stmt *row)
{
    struct gathering *gathering = context;
    struct store *store = gathering->store;
    fb_buffer_truncate(&gathering->text, 0);
    if (!gather(gathering, fbi_store_blob(row, 5), sqlite3_column_int(row, 6)))
        return false;
    if (gathering->text.failed)
        return fb_fail_memory(gathering->error);
    sqlite3_stmt *insert = fbi_store_bind(
        store, gathering->error,
        "INSERT INTO damaged (player, secret, map, x, y, objects) VALUES (?, ?, ?, ?, ?, ?)", "");
    if (!insert)
        return false;
    int result = sqlite3_bind_blob64(insert, 6, fb_buffer_text(&gathering->text),
                                     gathering->text.length, SQLITE_STATIC);
    for (int i = 0; i < 5 && result == SQLITE_OK; i++)
        result = sqlite3_bind_value(insert, i + 1, sqlite3_column_value(row, i));
    return result == SQLITE_OK ? fbi_store_step(store, insert, gathering->error)
                               : fbi_store_fail(store, gathering->error);
}

/* If only the name of a row is damaged, the row's checksum tells which name is the right one. */
static bool set_aside(struct store *store, struct fb_error *error)
{
    static const char sound_texts[] =
        "SELECT objects FROM squares WHERE instr(objects, x'00') AND " SQUARE_IS_SOUND
        " UNION ALL SELECT objects FROM players WHERE instr(objects, x'00') AND " PLAYER_IS_SOUND
        " UNION ALL SELECT objects FROM pieces WHERE instr(objects, x'00') AND " PIECE_IS_SOUND;
    static const char damaged_rows[] =
        "WITH spare AS MATERIALIZED (SELECT claim FROM (" CLAIMS
        ") WHERE claim NOT IN (SELECT name FROM players))"
        " SELECT coalesce((SELECT claim FROM spare WHERE checksum IS row_checksum(claim, secret, "
        "map, x, y, objects)), name),"
        " secret, map, x, y, objects, " PLAYER_IS_SOUND " FROM players WHERE NOT " PLAYER_IS_WHOLE;
    struct gathering gathering = {.store = store, .error = error};
    bool ok = fbi_store_begin(store, error) &&
              fbi_store_each_row(store, fbi_store_bind(store, error, sound_texts, ""),
                                 account_for_row, &gathering, error) &&
              fbi_store_each_row(store, fbi_store_bind(store, error, damaged_rows, ""),
                                 set_aside_row, &gathering, error) &&
              fbi_store_run(store, "DELETE FROM players WHERE NOT " PLAYER_IS_WHOLE, error);
    HASH_FREE_ALL(gathering.known, free);
    fb_buffer_free(&gathering.text);
    return fbi_store_end(store, ok, error);
}

/* -------------------------------------------------------------------------------------------------
 * Reading players, the roster and the numbers of resets. */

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

static bool warn_of_note(void *context, sqlite3_stmt *row)
{
    const struct reading *reading = context;
    fb_warn(reading->warnings, "damaged-row", reading->store->file, 0,
            "%s is damaged, so a player may not be told of a reset%s", fbi_store_text(row, 0),
            sqlite3_column_int(row, 1) ? ", and any ban is lifted" : "");
    return true;
}

/* Drops the rows that are damaged or of no more use, and replaces those that the roster needs. It
 * writes nothing if there are none, and if it fails the next start tries again. */
static void tidy(struct reading *reading)
{
    struct store *store = reading->store;
    struct fb_error ignored;
    bool ok = fbi_store_begin(store, &ignored) &&
              fbi_store_each_row(store, fbi_store_bind(store, &ignored, SELECT_DAMAGED_NOTES, ""),
                                 warn_of_note, reading, &ignored) &&
              fbi_store_run(store,
                            "DELETE FROM roster WHERE NOT " ROSTER_IS_SOUND ";"
                            "DELETE FROM last_resets WHERE NOT " RESET_IS_SOUND
                            " OR map NOT IN (SELECT map FROM players)",
                            &ignored) &&
              fbi_store_fill_roster(store, &ignored);
    fbi_store_end(store, ok, &ignored);
}

bool fbi_store_read_players(struct store *store, fb_player_visitor *visit, void *context,
                            const struct fb_warning_sink *warnings, struct fb_error *error)
{
    struct reading reading = {
        .visit = visit, .context = context, .store = store, .warnings = warnings, .error = error};
    sqlite3_stmt *query = fbi_store_bind(
        store, error, "SELECT name, secret, map, objects, x, y, " PLAYER_IS_SOUND " FROM players",
        "");
    bool is_writer = store->lock >= 0;
    bool ok = fbi_store_each_row(store, query, visit_player, &reading, error) &&
              (!reading.found_damage || !is_writer || set_aside(store, error));
    fb_buffer_free(&reading.objects);
    if (ok && is_writer)
        tidy(&reading);
    return ok;
}

struct listing {
    fb_roster_visitor *visit;
    void *context;
    struct fb_error *error;
};

static bool visit_entry(void *context, sqlite3_stmt *row)
{
    const struct listing *listing = context;
    if (!fbi_store_have_text(row, 1, listing->error))
        return false;
    struct fb_roster_entry entry = {.name = fbi_store_text(row, 0),
                                    .seen_reset = sqlite3_column_int64(row, 1),
                                    .last_visit = sqlite3_column_int64(row, 2),
                                    .is_banned = sqlite3_column_int(row, 3),
                                    .is_lost = sqlite3_column_int(row, 4)};
    return listing->visit(listing->context, &entry) || fb_fail_memory(listing->error);
}

bool fbi_store_read_roster(struct store *store, fb_roster_visitor *visit, void *context,
                           struct fb_error *error)
{
    sqlite3_stmt *query =
        fbi_store_bind(store, error,
                       "SELECT name, seen_reset, last_visit, is_banned, 0 FROM roster"
                       " WHERE " ROSTER_IS_SOUND " AND name IN (SELECT name FROM players)"
                       " UNION ALL SELECT claim, 0, 0, 0, 1 FROM (" LOST(CLAIMS) ")",
                       "");
    return fbi_store_each_row(store, query, visit_entry, &(struct listing){visit, context, error},
                              error);
}

struct reset_listing {
    reset_visitor *visit;
    void *context;
    struct fb_error *error;
};

static bool visit_reset(void *context, sqlite3_stmt *row)
{
    const struct reset_listing *listing = context;
    return fbi_store_have_text(row, 1, listing->error) &&
           listing->visit(listing->context, fbi_store_text(row, 0), sqlite3_column_int64(row, 1));
}

bool fbi_store_read_last_resets(struct store *store, reset_visitor *visit, void *context,
                                struct fb_error *error)
{
    sqlite3_stmt *query = fbi_store_bind(
        store, error, "SELECT map, number FROM last_resets WHERE " RESET_IS_SOUND, "");
    return fbi_store_each_row(store, query, visit_reset,
                              &(struct reset_listing){visit, context, error}, error);
}

static bool keep_highest(void *highest, sqlite3_stmt *row)
{
    *(int64_t *)highest = MAX(*(int64_t *)highest, sqlite3_column_int64(row, 0));
    return true;
}

bool fbi_store_read_highest_reset(struct store *store, int64_t *number, struct fb_error *error)
{
    *number = 0;
    sqlite3_stmt *query =
        fbi_store_bind(store, error,
                       "SELECT number FROM last_resets WHERE " RESET_IS_SOUND
                       " UNION ALL SELECT seen_reset FROM roster WHERE " ROSTER_IS_SOUND,
                       "");
    return fbi_store_each_row(store, query, keep_highest, number, error);
}

/* -------------------------------------------------------------------------------------------------
 * Counting what players own. */

/* Each object has one `end` line. A block of text may have such lines too. */
static size_t count_objects(struct span text)
{
    size_t count = 0;
    const char *closer = NULL, *stop = text.text + text.length;
    for (const char *at = text.text, *end; (end = memchr(at, '\n', (size_t)(stop - at)));
         at = end + 1) {
        struct span line = {at, (size_t)(end - at)};
        if (closer)
            closer = fbi_span_is(line, closer) ? NULL : closer;
        else if (fbi_span_is(line, "end"))
            count++;
        else
            closer = fbi_span_is(line, "msg")    ? "endmsg"
                     : fbi_span_is(line, "lore") ? "endlore"
                                                 : NULL;
    }
    return count;
}

struct counting {
    fb_belongings_visitor *visit;
    void *context;
    struct fb_error *error;
};

static bool count_row(void *context, sqlite3_stmt *row)
{
    const struct counting *counting = context;
    if (!fbi_store_have_text(row, 3, counting->error))
        return false;
    size_t now = count_objects(fbi_store_blob(row, 1)),
           before = count_objects(fbi_store_blob(row, 2));
    if (now > before)
        counting->visit(counting->context, fbi_store_text(row, 0), sqlite3_column_int(row, 3),
                        now - before);
    return true;
}

bool fb_store_count_belongings(const char *state, fb_belongings_visitor *visit, void *context,
                               struct fb_error *error)
{
    static const char sql[] =
        "SELECT name, with_pieces(objects), '', 1 FROM players WHERE " PLAYER_IS_SOUND
        " UNION ALL SELECT " OWNER ", with_pieces(squares.objects), bases.objects, 0"
        " FROM squares LEFT JOIN bases USING (map, x, y) WHERE " IS_PRIVATE
        " UNION ALL SELECT " OWNER ", objects, base, 0 FROM aside WHERE " IS_PRIVATE;
    struct store *store = fbi_store_open_reader(state, error);
    bool ok = store &&
              (store->format == FORMAT_VERSION ||
               fb_fail(error, FB_INVALID, "%s: no world has upgraded it yet", store->file)) &&
              fbi_store_each_row(store, fbi_store_bind(store, error, sql, ""), count_row,
                                 &(struct counting){visit, context, error}, error);
    fbi_store_close(store);
    return ok;
}

/* -------------------------------------------------------------------------------------------------
 * Verifying players. */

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
                "the record of the player `%s` is damaged; " ADVICE, fbi_store_text(row, 0));
    }
    return true;
}

static bool list_set_aside(void *context, sqlite3_stmt *row)
{
    const struct verifying *verifying = context;
    verifying->census->set_aside++;
    fb_warn(verifying->findings, "set-aside", verifying->file, 0,
            "the player `%s` was set aside as damaged at %s UTC; " ADVICE, fbi_store_text(row, 0),
            fbi_store_text(row, 1));
    return true;
}

static bool list_lost(void *context, sqlite3_stmt *row)
{
    const struct verifying *verifying = context;
    fb_warn(verifying->findings, "lost-player", verifying->file, 0,
            "the name `%s` is taken, but its player has no record; " ADVICE,
            fbi_store_text(row, 0));
    return true;
}

static bool list_damaged_note(void *context, sqlite3_stmt *row)
{
    const struct verifying *verifying = context;
    verifying->census->damaged++;
    fb_warn(verifying->findings, "damaged-row", verifying->file, 0, "%s is damaged",
            fbi_store_text(row, 0));
    return true;
}

#define NOT_SET_ASIDE \
    " HAVING lower(claim) NOT IN (SELECT lower(player) FROM damaged WHERE player NOT NULL)"

bool fbi_store_verify_players(struct store *store, const struct fb_warning_sink *findings,
                              struct fb_store_census *census, struct fb_error *error)
{
    bool has_roster = store->format >= 3;
    const struct {
        const char *sql;
        bool (*visit)(void *context, sqlite3_stmt *row);
    } queries[] = {
        {"SELECT name, " PLAYER_IS_WHOLE " FROM players", check_player},
        {"SELECT player, found_at FROM damaged WHERE player NOT NULL", list_set_aside},
        {has_roster ? LOST(CLAIMS) NOT_SET_ASIDE : LOST(CLAIMS_IN_FORMAT_1) NOT_SET_ASIDE,
         list_lost},
        {has_roster ? SELECT_DAMAGED_NOTES : NULL, list_damaged_note},
    };
    struct verifying verifying = {store->file, findings, census};
    bool ok = true;
    for (size_t i = 0; ok && i < COUNT_OF(queries) && queries[i].sql; i++)
        ok = fbi_store_each_row(store, fbi_store_bind(store, error, queries[i].sql, ""),
                                queries[i].visit, &verifying, error);
    return ok;
}
