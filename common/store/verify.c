/* Finding damage in a store, and saving what can still be read of a damaged one. */
#include <firebreak/store.h>

#include "common/base/util.h"
#include "common/store/commit.h"
#include "common/store/connection.h"
#include "common/store/players.h"
#include "common/store/read.h"
#include "common/store/schema.h"
#include "common/store/state.h"

#include <endian.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

/* -------------------------------------------------------------------------------------------------
 * Damage to the write-ahead log. SQLite takes the first frame that fails its checksum for the end
 * of a write that a crash cut short, and silently drops all that follows. But a crash can cut short
 * only the last commit, so if two or more would be dropped, the log is damaged.
 *
 * The layout is the one in SQLite's "Database File Format". */

/* Both headers are 32-bit words, big-endian. */
enum { MAGIC, PAGE_BYTES = 2, LOG_SALT = 4, LOG_SUM = 6, LOG_WORDS = 8 };
enum { SIZE_AFTER_COMMIT = 1, FRAME_SALT, FRAME_SUM = 4, FRAME_WORDS = 6 };

struct sum {
    bool is_big_endian;
    uint32_t first, second;
};

static void add_words(struct sum *sum, const uint32_t *words, size_t count)
{
    for (size_t i = 0; i < count; i += 2) {
        sum->first += (sum->is_big_endian ? be32toh(words[i]) : le32toh(words[i])) + sum->second;
        sum->second +=
            (sum->is_big_endian ? be32toh(words[i + 1]) : le32toh(words[i + 1])) + sum->first;
    }
}

static bool sum_is(const struct sum *sum, const uint32_t stated[2])
{
    return sum->first == be32toh(stated[0]) && sum->second == be32toh(stated[1]);
}

static bool add_page(struct sum *sum, FILE *log, size_t size)
{
    uint32_t piece[128]; /* The smallest page. */
    for (size_t done = 0; done < size; done += sizeof piece) {
        if (fread(piece, sizeof piece, 1, log) != 1)
            return false;
        add_words(sum, piece, COUNT_OF(piece));
    }
    return true;
}

static bool drops_commits(FILE *log)
{
    uint32_t header[LOG_WORDS], frame[FRAME_WORDS];
    if (fread(header, sizeof header, 1, log) != 1)
        return false;
    struct sum sum = {.is_big_endian = be32toh(header[MAGIC]) & 1};
    add_words(&sum, header, LOG_SUM);
    if (header[MAGIC] == 0 || !sum_is(&sum, &header[LOG_SUM]))
        return fread(frame, sizeof frame, 1, log) == 1;

    /* Frames with another salt are left over from before the log last started again. */
    bool is_broken = false;
    unsigned dropped = 0;
    while (dropped < 2 && fread(frame, sizeof frame, 1, log) == 1) {
        add_words(&sum, frame, FRAME_SALT);
        if (!add_page(&sum, log, be32toh(header[PAGE_BYTES])))
            break;
        bool is_current = memcmp(&frame[FRAME_SALT], &header[LOG_SALT], 2 * sizeof *frame) == 0;
        is_broken |= !is_current || !sum_is(&sum, &frame[FRAME_SUM]);
        dropped += is_broken && is_current && frame[SIZE_AFTER_COMMIT] != 0;
    }
    return dropped == 2;
}

static bool looks_damaged(const char *name)
{
    FILE *log = fopen(name, "rbe");
    bool is_damaged = log && drops_commits(log);
    if (log)
        fclose(log);
    return is_damaged;
}

/* Whether SQLite would silently drop commits from the log of the store at `file`. */
static bool log_is_damaged(const char *file)
{
    /* A running server may be in the middle of writing a frame, so damage counts only if it is seen
     * twice. */
    for (int reading = 0; reading < 2; reading++)
        if (!looks_damaged(fbi_store_part_name(file, STORE_LOG).text))
            return false;
    return true;
}

/* -------------------------------------------------------------------------------------------------
 * A store whose structure is damaged: it is kept aside untouched, and every row that can still be
 * reached is copied into a new one. */

struct checking {
    const struct store *store;
    const struct fb_warning_sink *findings;
    size_t faults;
};

static bool note_fault(void *context, sqlite3_stmt *row)
{
    struct checking *checking = context;
    const char *text = fbi_store_text(row, 0);
    if (strcmp(text, "ok") != 0) {
        checking->faults++;
        fb_warn(checking->findings, "damaged-store", checking->store->file, 0,
                "the store is damaged: %s", text);
    }
    return true;
}

bool fbi_store_check(struct store *store, const struct fb_warning_sink *findings,
                     struct fb_error *error)
{
    if (log_is_damaged(sqlite3_db_filename(store->db, "main")))
        return fb_fail(error, FB_DAMAGED, "%s: its log of the latest commits is damaged",
                       store->file);
    struct checking checking = {store, findings, 0};
    sqlite3_stmt *query = fbi_store_bind(store, error, "PRAGMA integrity_check(5)", "");
    return fbi_store_each_row(store, query, note_fault, &checking, error) &&
           (checking.faults == 0 ||
            fb_fail(error, FB_DAMAGED, "%s: its structure is damaged", store->file));
}

struct rescue {
    sqlite3 *damaged;
    struct store *store;
    struct fb_error *error;
    size_t rows;
};

#define INSERT_SQUARE "INSERT OR IGNORE INTO squares VALUES (?, ?, ?, ?, ?, ?, ?)"

/* Copies rows until the query ends or meets damage. Damage is expected, and is not a failure. */
static bool copy_rows(struct rescue *rescue, const char *select, const char *key,
                      const char *insert)
{
    sqlite3_stmt *from = NULL;
    int result = sqlite3_prepare_v2(rescue->damaged, select, -1, &from, NULL);
    if (from && key)
        sqlite3_bind_text(from, 1, key, -1, SQLITE_STATIC);

    bool ok = true;
    while (ok && from && (result = sqlite3_step(from)) == SQLITE_ROW) {
        sqlite3_stmt *to = fbi_store_bind(rescue->store, rescue->error, insert, "");
        for (int i = 0; to && i < sqlite3_column_count(from); i++)
            sqlite3_bind_value(to, i + 1, sqlite3_column_value(from, i));
        ok = fbi_store_step(rescue->store, to, rescue->error);
        rescue->rows += ok ? (size_t)sqlite3_changes(rescue->store->db) : 0;
    }
    sqlite3_finalize(from);
    if (ok && (result == SQLITE_NOMEM || result == SQLITE_IOERR || result == SQLITE_BUSY))
        return fb_fail(rescue->error, FB_IO, "cannot salvage the damaged store: %s",
                       sqlite3_errstr(result));
    return ok;
}

/* A search by key goes straight to a map's own pages, so it reaches rows that lie between two
 * damaged pages. */
static bool copy_squares_of(void *context, sqlite3_stmt *row)
{
    const char *path = fbi_store_text(row, 0);
    return copy_rows(context, "SELECT * FROM squares WHERE map = ? ORDER BY x, y", path,
                     INSERT_SQUARE) &&
           copy_rows(context, "SELECT * FROM squares WHERE map = ? ORDER BY x DESC, y DESC", path,
                     INSERT_SQUARE);
}

static bool copy_piece(void *context, sqlite3_stmt *row)
{
    return copy_rows(context, "SELECT * FROM pieces WHERE piece = ?", fbi_store_text(row, 0),
                     "INSERT OR IGNORE INTO pieces VALUES (?, ?, ?)");
}

/* Pieces that lie between two damaged pages are reached by their keys too. */
static bool copy_stranded_pieces(struct rescue *rescue)
{
    sqlite3_stmt *query = fbi_store_bind(
        rescue->store, rescue->error,
        "SELECT piece FROM piece_uses WHERE piece NOT IN (SELECT piece FROM pieces)", "");
    return fbi_store_each_row(rescue->store, query, copy_piece, rescue, rescue->error);
}

/* The new store has a seed of its own, which stays if the old one is lost. Every store has this
 * row, so the operator's count leaves it out. */
static bool copy_seed(struct rescue *rescue)
{
    struct rescue uncounted = *rescue;
    return copy_rows(&uncounted, "SELECT * FROM world WHERE id = 1", NULL,
                     "REPLACE INTO world VALUES (?, ?, ?, ?)");
}

static bool copy_tables(struct rescue *rescue)
{
    /* Each table is read from both ends, towards the damage. An older format lacks some. */
    static const struct {
        const char *forwards, *backwards, *insert;
    } tables[] = {
        {"SELECT * FROM maps ORDER BY path", "SELECT * FROM maps ORDER BY path DESC",
         "INSERT OR IGNORE INTO maps VALUES (?, ?, ?, ?, ?)"},
        {"SELECT * FROM squares ORDER BY map, x, y",
         "SELECT * FROM squares ORDER BY map DESC, x DESC, y DESC", INSERT_SQUARE},
        {"SELECT * FROM players ORDER BY name", "SELECT * FROM players ORDER BY name DESC",
         "INSERT OR IGNORE INTO players VALUES (?, ?, ?, ?, ?, ?, ?)"},
        {"SELECT * FROM pieces ORDER BY piece", "SELECT * FROM pieces ORDER BY piece DESC",
         "INSERT OR IGNORE INTO pieces VALUES (?, ?, ?)"},
        {"SELECT * FROM piece_uses ORDER BY piece", "SELECT * FROM piece_uses ORDER BY piece DESC",
         "INSERT OR IGNORE INTO piece_uses VALUES (?, ?, ?, ?)"},
        {"SELECT * FROM map_details ORDER BY rowid",
         "SELECT * FROM map_details ORDER BY rowid DESC",
         "INSERT OR IGNORE INTO map_details VALUES (?, ?, ?, ?, ?, ?)"},
        {"SELECT * FROM overlays ORDER BY rowid", "SELECT * FROM overlays ORDER BY rowid DESC",
         "INSERT OR IGNORE INTO overlays VALUES (?, ?, ?)"},
        {"SELECT * FROM imports ORDER BY file", "SELECT * FROM imports ORDER BY file DESC",
         "INSERT OR IGNORE INTO imports VALUES (?, ?, ?)"},
        {"SELECT * FROM bases ORDER BY map, x, y",
         "SELECT * FROM bases ORDER BY map DESC, x DESC, y DESC",
         "INSERT OR IGNORE INTO bases VALUES (?, ?, ?, ?, ?, ?, ?)"},
        {"SELECT rowid, * FROM aside ORDER BY rowid",
         "SELECT rowid, * FROM aside ORDER BY rowid DESC",
         "INSERT OR IGNORE INTO aside (rowid, map, x, y, things, moved, base, objects, checksum)"
         " VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?)"},
        {"SELECT * FROM roster ORDER BY name", "SELECT * FROM roster ORDER BY name DESC",
         "INSERT OR IGNORE INTO roster VALUES (?, ?, ?, ?, ?)"},
        {"SELECT * FROM last_resets ORDER BY map", "SELECT * FROM last_resets ORDER BY map DESC",
         "INSERT OR IGNORE INTO last_resets VALUES (?, ?, ?)"},
        {"SELECT rowid, * FROM damaged ORDER BY rowid",
         "SELECT rowid, * FROM damaged ORDER BY rowid DESC",
         "INSERT OR IGNORE INTO damaged (rowid, found_at, player, secret, map, x, y, objects)"
         " VALUES (?, ?, ?, ?, ?, ?, ?, ?)"},
    };
    struct store *store = rescue->store;
    bool ok = fbi_store_run(store, "BEGIN", rescue->error);
    for (size_t i = 0; ok && i < COUNT_OF(tables); i++)
        ok = copy_rows(rescue, tables[i].forwards, NULL, tables[i].insert) &&
             copy_rows(rescue, tables[i].backwards, NULL, tables[i].insert);

    return ok &&
           fbi_store_each_row(store,
                              fbi_store_bind(store, rescue->error, "SELECT path FROM maps", ""),
                              copy_squares_of, rescue, rescue->error) &&
           copy_stranded_pieces(rescue) && copy_seed(rescue) &&
           fbi_store_shorten_rows(store, rescue->error) &&
           fbi_store_fill_roster(store, rescue->error) &&
           fbi_store_run(store, "COMMIT", rescue->error) && fbi_store_seal(store, rescue->error);
}

static bool rebuild(const char *file, const char *replacement, size_t *rows, struct fb_error *error)
{
    fbi_store_unlink(replacement);
    struct rescue rescue = {.store = fbi_store_connect(replacement, true, error), .error = error};

    /* An empty file has no rows, and opening it would delete the log that is to be kept aside. */
    struct stat status;
    const char *source = stat(file, &status) == 0 && status.st_size == 0 ? ":memory:" : file;
    bool ok = rescue.store &&
              (sqlite3_open_v2(source, &rescue.damaged, SQLITE_OPEN_READONLY, NULL) == SQLITE_OK ||
               fb_fail(error, FB_IO, "%s: %s", file, sqlite3_errmsg(rescue.damaged)));
    if (ok) {
        /* This also makes SQLite put up with a file that is shorter than its header says. */
        sqlite3_db_config(rescue.damaged, SQLITE_DBCONFIG_WRITABLE_SCHEMA, 1, NULL);
        ok = copy_tables(&rescue);
    }
    *rows = rescue.rows;
    sqlite3_close(rescue.damaged);
    fbi_store_close(rescue.store);
    return ok;
}

bool fbi_store_salvage(const char *file, const char *cause, const struct fb_warning_sink *warnings,
                       struct fb_error *error)
{
    char replacement[PATH_MAX], aside[PATH_MAX];
    snprintf(replacement, sizeof replacement, "%s.new", file);
    size_t rows;
    if (!rebuild(file, replacement, &rows, error) ||
        !fbi_state_keep_aside(file, "damaged", aside, error)) {
        fbi_store_unlink(replacement);
        return false;
    }
    if (rename(replacement, file) != 0) {
        fb_fail_errno(error, file);
        fbi_state_take_back(file, aside);
        return false;
    }
    fb_warn(warnings, "damaged-store", file, 0,
            "the store is damaged (%s); it is kept aside as %s, and %zu rows were salvaged from it",
            cause, aside, rows);
    return true;
}

/* -------------------------------------------------------------------------------------------------
 * Repairing the records of maps, as the writer opens. */

struct repairing {
    const struct store *store;
    const struct fb_warning_sink *warnings;
    const char *outcome;
    bool found_damage;
};

static bool warn_of_record(void *context, sqlite3_stmt *row)
{
    struct repairing *repairing = context;
    repairing->found_damage = true;
    fb_warn(repairing->warnings, "damaged-row", repairing->store->file, 0,
            "the record of %s is damaged; %s", fbi_store_text(row, 0), repairing->outcome);
    return true;
}

bool fbi_store_repair_maps(struct store *store, const struct fb_warning_sink *warnings,
                           struct fb_error *error)
{
    static const struct {
        const char *find, *outcome, *repair;
    } repairs[] = {
        /* A wrong hash only makes the source count as changed, but a wrong deadline could reset the
         * map. */
        {"SELECT path FROM maps WHERE NOT " MAP_IS_SOUND,
         "it is kept aside, and the map will not reset before it is next visited",
         "BEGIN IMMEDIATE;"
         "INSERT INTO damaged (map, objects)"
         " SELECT path, printf('%s %s %s', file_hash, reset_at, life) FROM maps"
         " WHERE NOT " MAP_IS_SOUND ";"
         "UPDATE maps SET reset_at = 0, checksum = row_checksum(path, file_hash, 0, life)"
         " WHERE NOT " MAP_IS_SOUND ";"
         "COMMIT"},
        /* The seed and a map's details cannot be rebuilt, so they are kept as they read, with new
           checksums. */
        {SELECT_DAMAGED_DETAILS, "a copy is kept aside, and it is used as it now reads",
         "BEGIN IMMEDIATE;"
         "INSERT INTO damaged (map, objects) " SELECT_DAMAGED_DETAILS ";"
         "UPDATE map_details SET checksum = " DETAILS_CHECKSUM ";"
         "UPDATE world SET checksum = " WORLD_CHECKSUM ";"
         "COMMIT"},
    };
    for (size_t i = 0; i < COUNT_OF(repairs); i++) {
        struct repairing repairing = {store, warnings, repairs[i].outcome, false};
        if (!fbi_store_each_row(store, fbi_store_bind(store, error, repairs[i].find, ""),
                                warn_of_record, &repairing, error) ||
            (repairing.found_damage && !fbi_store_run(store, repairs[i].repair, error)))
            return false;
    }
    return true;
}

/* -------------------------------------------------------------------------------------------------
 * Verifying a store. It asks the world's folder only whether maps exist. */

struct verifying {
    struct store *store;
    const struct fb_folder *folder;
    const struct fb_warning_sink *findings;
    struct fb_store_census *census;
};

static bool check_square(void *context, sqlite3_stmt *row)
{
    struct verifying *verifying = context;
    const char *map = fbi_store_text(row, 0), *file = verifying->store->file;
    int x = sqlite3_column_int(row, 1), y = sqlite3_column_int(row, 2);
    verifying->census->squares++;
    if (!sqlite3_column_int(row, 3)) {
        verifying->census->damaged++;
        fb_warn(verifying->findings, "damaged-row", file, 0, "square %d,%d of %s is damaged", x, y,
                map);
    } else if (verifying->folder && !fb_folder_has(verifying->folder, map) &&
               !fbi_store_is_level(verifying->store, map)) {
        verifying->census->orphaned++;
        fb_warn(verifying->findings, "map-gone", file, 0,
                "square %d,%d of %s is kept, but that map is gone", x, y, map);
    }
    return true;
}

static bool note_damaged_map(void *context, sqlite3_stmt *row)
{
    struct verifying *verifying = context;
    verifying->census->damaged++;
    fb_warn(verifying->findings, "damaged-row", verifying->store->file, 0,
            "the record of %s is damaged", fbi_store_text(row, 0));
    return true;
}

static bool note_damaged_row(void *context, sqlite3_stmt *row)
{
    struct verifying *verifying = context;
    verifying->census->damaged++;
    fb_warn(verifying->findings, "damaged-row", verifying->store->file, 0, "%s is damaged",
            fbi_store_text(row, 0));
    return true;
}

static bool list_set_aside(void *context, sqlite3_stmt *row)
{
    struct verifying *verifying = context;
    verifying->census->set_aside++;
    fb_warn(verifying->findings, "set-aside", verifying->store->file, 0,
            "%s was set aside as damaged at %s UTC", fbi_store_text(row, 0),
            fbi_store_text(row, 1));
    return true;
}

static bool count_map(void *context, sqlite3_stmt *row UNUSED)
{
    ((struct verifying *)context)->census->maps++;
    return true;
}

/* Counts a query that damage has stopped, so that the others can still run. Returns false for any
 * other failure. */
static bool is_damage(const struct verifying *verifying, const struct fb_error *error)
{
    if (error->status != FB_DAMAGED)
        return false;
    verifying->census->damaged++;
    fb_warn(verifying->findings, "damaged-store", "", 0, "%s", error->message);
    return true;
}

bool fbi_store_verify(struct store *store, const struct fb_folder *folder,
                      const struct fb_warning_sink *findings, struct fb_store_census *census,
                      struct fb_error *error)
{
    static const struct {
        const char *sql;
        bool (*visit)(void *context, sqlite3_stmt *row);
        int format; /* The oldest format that has this query's tables. */
    } queries[] = {
        {"SELECT DISTINCT map FROM squares", count_map, 1},
        {"SELECT map, x, y, " SQUARE_IS_WHOLE " FROM squares", check_square, 1},
        {"SELECT path FROM maps WHERE NOT " MAP_IS_SOUND, note_damaged_map, 1},
        {SELECT_DAMAGED_DETAILS, note_damaged_map, 2},
        {"SELECT 'the overlay of ' || map FROM overlays WHERE NOT " OVERLAY_IS_SOUND
         " UNION ALL SELECT 'the record of importing ' || file FROM imports"
         " WHERE NOT " IMPORT_IS_SOUND,
         note_damaged_row, 2},
        {"SELECT printf('the base of square %d,%d of %s', x, y, map) FROM bases"
         " WHERE NOT " BASE_IS_SOUND
         " UNION ALL SELECT printf('what had no place on square %d,%d of %s', x, y, map)"
         " FROM aside WHERE NOT " ASIDE_IS_SOUND,
         note_damaged_row, 3},
        {"SELECT coalesce('square ' || x || ',' || y || ' of ' || map, 'the record of ' || map), "
         "found_at"
         " FROM damaged WHERE player IS NULL",
         list_set_aside, 1},
    };
    *census = (struct fb_store_census){0};
    struct verifying verifying = {store, folder, findings, census};

    /* One transaction, so that all of it sees the same checkpoint. */
    bool ok = fbi_store_begin_reading(store, error) &&
              (fbi_store_check(store, findings, error) || is_damage(&verifying, error));
    for (size_t i = 0; ok && i < COUNT_OF(queries); i++)
        ok = store->format < queries[i].format ||
             fbi_store_each_row(store, fbi_store_bind(store, error, queries[i].sql, ""),
                                queries[i].visit, &verifying, error) ||
             is_damage(&verifying, error);
    ok = ok &&
         (fbi_store_verify_players(store, findings, census, error) || is_damage(&verifying, error));
    fbi_store_end_reading(store);
    return ok;
}

bool fb_store_verify(const char *state, const struct fb_folder *folder,
                     const struct fb_warning_sink *findings, struct fb_store_census *census,
                     struct fb_error *error)
{
    *census = (struct fb_store_census){0};
    struct store *store = fbi_store_open_reader(state, error);
    if (!store)
        return is_damage(&(struct verifying){.findings = findings, .census = census}, error);
    bool ok = fbi_store_verify(store, folder, findings, census, error);
    fbi_store_close(store);
    return ok;
}
