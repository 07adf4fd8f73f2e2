/* The store's tables, and bringing a store of an older format up to this one. README.md here
 * describes the formats. */
#include "common/store/schema.h"

#include "common/store/commit.h"
#include "common/store/connection.h"
#include "common/store/pieces.h"
#include "common/store/players.h"

#include <stddef.h>

#define APPLICATION_ID 1181893227 /* "FrBk" */
#define QUOTE(text) #text
#define PRAGMA(name, value) "PRAGMA " name " = " QUOTE(value) ";"
#define IDENTITY PRAGMA("application_id", APPLICATION_ID) PRAGMA("user_version", FORMAT_VERSION)

static const char format_1[] =
    "CREATE TABLE maps (path TEXT PRIMARY KEY, file_hash INTEGER NOT NULL,"
    "  reset_at INTEGER NOT NULL, life INTEGER NOT NULL, checksum INTEGER NOT NULL) WITHOUT ROWID;"
    "CREATE TABLE squares (map TEXT NOT NULL, x INTEGER NOT NULL, y INTEGER NOT NULL,"
    "  lasting INTEGER NOT NULL, stale INTEGER NOT NULL, objects BLOB NOT NULL,"
    "  checksum INTEGER NOT NULL, PRIMARY KEY (map, x, y)) WITHOUT ROWID;"
    "CREATE TABLE players (name TEXT PRIMARY KEY, secret TEXT NOT NULL, map TEXT NOT NULL,"
    "  x INTEGER NOT NULL, y INTEGER NOT NULL, objects BLOB NOT NULL,"
    "  checksum INTEGER NOT NULL) WITHOUT ROWID;"
    "CREATE TABLE damaged (found_at TEXT DEFAULT CURRENT_TIMESTAMP, player TEXT, secret TEXT,"
    "  map TEXT, x INTEGER, y INTEGER, objects BLOB);";

/* Format 2 only adds tables, so the same queries read the squares and the players of both. */
static const char format_2[] =
    "CREATE TABLE pieces (piece INTEGER PRIMARY KEY, objects BLOB NOT NULL,"
    "  checksum INTEGER NOT NULL);"
    "CREATE TABLE piece_uses (piece INTEGER PRIMARY KEY, uses INTEGER NOT NULL,"
    "  pinned INTEGER NOT NULL, checksum INTEGER NOT NULL);"
    "CREATE TABLE map_details (path TEXT NOT NULL UNIQUE, level_key TEXT NOT NULL,"
    "  parameters TEXT NOT NULL, reset_group TEXT NOT NULL, resets INTEGER NOT NULL,"
    "  checksum INTEGER NOT NULL);"
    "CREATE TABLE overlays (map TEXT NOT NULL UNIQUE, objects BLOB NOT NULL,"
    "  checksum INTEGER NOT NULL);"
    "CREATE TABLE imports (file TEXT PRIMARY KEY, file_hash INTEGER NOT NULL,"
    "  checksum INTEGER NOT NULL) WITHOUT ROWID;"
    "CREATE TABLE world (id INTEGER PRIMARY KEY CHECK (id = 1), seed INTEGER NOT NULL,"
    "  last_level INTEGER NOT NULL, checksum INTEGER NOT NULL);"
    "INSERT INTO world VALUES (1, random(), 0, 0);"
    "UPDATE world SET checksum = " WORLD_CHECKSUM ";";

/* Format 3 only adds tables too. */
static const char format_3[] =
    "CREATE TABLE bases (map TEXT NOT NULL, x INTEGER NOT NULL, y INTEGER NOT NULL,"
    "  lasting INTEGER NOT NULL, covered INTEGER NOT NULL, objects BLOB NOT NULL,"
    "  checksum INTEGER NOT NULL, PRIMARY KEY (map, x, y)) WITHOUT ROWID;"
    "CREATE TABLE aside (map TEXT NOT NULL, x INTEGER NOT NULL, y INTEGER NOT NULL,"
    "  things INTEGER NOT NULL, moved INTEGER NOT NULL, base BLOB NOT NULL,"
    "  objects BLOB NOT NULL, checksum INTEGER NOT NULL);"
    "CREATE INDEX aside_by_map ON aside (map);"
    "CREATE TABLE roster (name TEXT PRIMARY KEY, seen_reset INTEGER NOT NULL,"
    "  last_visit INTEGER NOT NULL, is_banned INTEGER NOT NULL,"
    "  checksum INTEGER NOT NULL) WITHOUT ROWID;"
    "CREATE TABLE last_resets (map TEXT PRIMARY KEY, number INTEGER NOT NULL,"
    "  checksum INTEGER NOT NULL) WITHOUT ROWID;";

/* Within a transaction: adds the tables that a store of an older `format` lacks. */
static bool add_tables(struct store *store, int format, struct fb_error *error)
{
    static const char *const additions[FORMAT_VERSION] = {format_1, format_2, format_3};
    for (; format < FORMAT_VERSION; format++)
        if (!fbi_store_run(store, additions[format], error))
            return false;
    return fbi_store_run(store, IDENTITY, error);
}

/* After a failure the caller closes the connection, which rolls the transaction back. */
static bool create_tables(struct store *store, struct fb_error *error)
{
    return fbi_store_run(store, "BEGIN IMMEDIATE", error) && add_tables(store, 0, error) &&
           fbi_store_run(store, "COMMIT", error);
}

struct identity {
    int application, version, tables;
};

static bool read_identity(void *context, sqlite3_stmt *row)
{
    *(struct identity *)context = (struct identity){
        sqlite3_column_int(row, 0), sqlite3_column_int(row, 1), sqlite3_column_int(row, 2)};
    return true;
}

static bool identify(struct store *store, struct identity *found, struct fb_error *error)
{
    *found = (struct identity){0};
    sqlite3_stmt *query = fbi_store_bind(store, error,
                                         "SELECT (SELECT * FROM pragma_application_id),"
                                         " (SELECT * FROM pragma_user_version),"
                                         " (SELECT count(*) FROM sqlite_schema)",
                                         "");
    return fbi_store_each_row(store, query, read_identity, found, error);
}

bool fbi_store_refresh_format(struct store *store, struct fb_error *error)
{
    if (store->format == FORMAT_VERSION)
        return true;
    struct identity found;
    if (!identify(store, &found, error))
        return false;
    store->format = found.version;
    return true;
}

bool fbi_store_check_schema(struct store *store, bool may_create, struct fb_error *error)
{
    struct identity found;
    if (!fbi_store_define_piece_functions(store, error) || !identify(store, &found, error))
        return false;

    bool blank = found.application == 0 && found.version == 0 && found.tables == 0;
    if (blank && !may_create)
        return fb_fail(error, FB_DAMAGED, "%s: it has no tables", store->file);
    if (found.version > FORMAT_VERSION)
        return fb_fail(
            error, FB_INVALID,
            "%s: the store has format version %d, which is newer than this program's (%d)"
            "; it has been left untouched",
            store->file, found.version, FORMAT_VERSION);
    if (!blank && (found.application != APPLICATION_ID || found.version < 1))
        return fb_fail(error, FB_INVALID, "%s: not a Firebreak store; it has been left untouched",
                       store->file);
    store->format = blank ? FORMAT_VERSION : found.version;
    if (!may_create)
        return fbi_store_run(store, "PRAGMA query_only = ON; PRAGMA cache_size = -256", error);

    /* With a write-ahead log, readers and the writer never wait for each other. FULL makes each
     * commit outlast a power cut, and not only a crash. The caches are small because the kernel
     * has the same pages, and gives them up when memory is short. */
    sqlite3_db_config(store->db, SQLITE_DBCONFIG_NO_CKPT_ON_CLOSE, 0, NULL);
    return fbi_store_run(store,
                         "PRAGMA journal_mode = WAL; PRAGMA synchronous = FULL;"
                         "PRAGMA cache_size = -512",
                         error) &&
           (!blank || create_tables(store, error));
}

static bool complete(struct store *store, const struct store_completion *completion,
                     struct fb_error *error)
{
    return !completion || completion->run(store, completion->maps, completion->warnings, error);
}

bool fbi_store_upgrade(struct store *store, const struct store_completion *completion,
                       struct fb_error *error)
{
    /* This store needs no upgrade and works without the completion. So a failure is ignored, and
     * the store opens even on a full disk. */
    if (store->format == FORMAT_VERSION) {
        struct fb_error ignored;
        if (completion)
            fbi_store_end(store,
                          fbi_store_run(store, "BEGIN", &ignored) &&
                              complete(store, completion, &ignored),
                          &ignored);
        return true;
    }
    return fbi_store_run(store, "BEGIN IMMEDIATE", error) &&
           add_tables(store, store->format, error) &&
           (store->format > 1 || fbi_store_shorten_rows(store, error)) &&
           fbi_store_fill_roster(store, error) && fbi_store_refresh_format(store, error) &&
           complete(store, completion, error) && fbi_store_run(store, "COMMIT", error);
}
