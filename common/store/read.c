/* Reading maps' rows back from the store. */
#include "common/store/read.h"

#include <firebreak/store.h>

#include "common/store/connection.h"
#include "common/store/pieces.h"
#include "common/store/schema.h"

/* -------------------------------------------------------------------------------------------------
 * The store's seed, and the details of each map. */

struct details_reading {
    details_visitor *visit;
    void *context;
    struct fb_error *error;
};

static bool visit_details(void *context, sqlite3_stmt *row)
{
    const struct details_reading *reading = context;
    struct map_details details = {
        (const char *)sqlite3_column_text(row, 0), (const char *)sqlite3_column_text(row, 1),
        (const char *)sqlite3_column_text(row, 2), (const char *)sqlite3_column_text(row, 3),
        sqlite3_column_int64(row, 4)};
    if (!details.path || !details.level_key || !details.parameters || !details.reset_group)
        return fb_fail_memory(reading->error);
    return reading->visit(reading->context, &details);
}

bool fbi_store_read_details(struct store *store, const char *path, details_visitor *visit,
                            void *context, struct fb_error *error)
{
    if (store->format == 1)
        return true;
    sqlite3_stmt *query =
        path ? fbi_store_bind(store, error, "SELECT * FROM map_details WHERE path = ?1", "t", path)
             : fbi_store_bind(store, error, "SELECT * FROM map_details ORDER BY path", "");
    return fbi_store_each_row(store, query, visit_details,
                              &(struct details_reading){visit, context, error}, error);
}

static bool note_level(void *found, const struct map_details *details)
{
    *(bool *)found = *details->level_key;
    return true;
}

bool fbi_store_is_level(struct store *store, const char *path)
{
    bool found = false;
    fbi_store_read_details(store, path, note_level, &found, &(struct fb_error){0});
    return found;
}

static bool keep_world(void *details, sqlite3_stmt *row)
{
    *(struct world_details *)details = (struct world_details){
        (uint64_t)sqlite3_column_int64(row, 0), sqlite3_column_int64(row, 1)};
    return true;
}

bool fbi_store_read_world(struct store *store, struct world_details *details,
                          struct fb_error *error)
{
    *details = (struct world_details){0};
    return store->format == 1 ||
           fbi_store_each_row(
               store, fbi_store_bind(store, error, "SELECT seed, last_level FROM world", ""),
               keep_world, details, error);
}

static bool keep_truth(void *truth, sqlite3_stmt *row)
{
    *(bool *)truth = sqlite3_column_int(row, 0);
    return true;
}

bool fbi_store_is_overdue(struct store *store, const char *path, int64_t before, bool *is_overdue,
                          struct fb_error *error)
{
    static const char alone[] = "SELECT reset_at != 0 AND reset_at < ?2 FROM maps WHERE path = ?1";
    static const char with_group[] =
        "SELECT max(reset_at) != 0 AND max(reset_at) < ?2 FROM maps WHERE path IN (SELECT ?1"
        " UNION SELECT other.path FROM map_details own CROSS JOIN map_details other"
        " WHERE own.path = ?1 AND own.reset_group != '' AND other.reset_group = own.reset_group)";
    const char *sql = store->format == 1 ? alone : with_group;
    *is_overdue = false;
    return before == 0 ||
           fbi_store_each_row(store, fbi_store_bind(store, error, sql, "ti", path, before),
                              keep_truth, is_overdue, error);
}

bool fbi_store_begin_reading(struct store *store, struct fb_error *error)
{
    return fbi_store_run(store, "BEGIN", error) && fbi_store_refresh_format(store, error);
}

void fbi_store_end_reading(struct store *store)
{
    struct fb_error ignored;
    fbi_store_run(store, "ROLLBACK", &ignored);
}

/* -------------------------------------------------------------------------------------------------
 * Maps, and their squares, bases and things set aside. */

struct reading {
    union {
        map_visitor *map;
        square_visitor *square;
    } visit;
    void *context;
    struct store *store;
    struct fb_error *error;
    struct fb_buffer objects; /* Of the row that is being visited, with its pieces. */
};

/* Clears `*is_sound` if a piece is damaged, and reads nothing if it is clear already. */
static bool read_objects(struct reading *reading, sqlite3_stmt *row, int column, bool *is_sound)
{
    fb_buffer_truncate(&reading->objects, 0);
    return !*is_sound || fbi_store_expand(reading->store, fbi_store_blob(row, column),
                                          &reading->objects, is_sound, reading->error);
}

static struct stored_map map_in(sqlite3_stmt *row)
{
    return (struct stored_map){.source_hash = (uint64_t)sqlite3_column_int64(row, 1),
                               .reset_at = sqlite3_column_int64(row, 2),
                               .epoch = sqlite3_column_int64(row, 3)};
}

static bool visit_map(void *context, sqlite3_stmt *row)
{
    struct reading *reading = context;
    if (!fbi_store_have_text(row, 1, reading->error))
        return false;
    struct stored_map map = map_in(row);
    map.path = fbi_store_text(row, 0);
    map.has_squares = sqlite3_column_int(row, 4);
    return reading->visit.map(reading->context, &map);
}

/* A map that has lost its row in `maps` is listed too, because its squares may hold players'
 * belongings. So is a map that has only details. */
#define SELECT_MAPS(played)                                        \
    "SELECT map, file_hash, reset_at, life, max(has_squares) FROM" \
    " (SELECT DISTINCT map, 1 AS has_squares FROM squares" played  \
    " UNION ALL SELECT path, 0 FROM map_details) LEFT JOIN maps ON path = map GROUP BY map"

bool fbi_store_read_maps(struct store *store, map_visitor *visit, void *context,
                         struct fb_error *error)
{
    static const char *const queries[FORMAT_VERSION] = {
        "SELECT DISTINCT map, file_hash, reset_at, life, 1 FROM squares LEFT JOIN maps ON path = "
        "map",
        SELECT_MAPS(""),
        SELECT_MAPS(" UNION ALL SELECT path, 1 FROM maps WHERE file_hash != 0"
                    " UNION ALL SELECT DISTINCT map, 1 FROM aside")};
    struct reading reading = {
        .visit.map = visit, .context = context, .store = store, .error = error};
    return fbi_store_each_row(store, fbi_store_bind(store, error, queries[store->format - 1], ""),
                              visit_map, &reading, error);
}

struct map_listing {
    fb_stored_map_visitor *visit;
    void *context;
    struct fb_error *error;
};

static bool list_map(void *context, sqlite3_stmt *row)
{
    const struct map_listing *listing = context;
    if (!fbi_store_have_text(row, 1, listing->error))
        return false;
    listing->visit(listing->context, fbi_store_text(row, 0), (size_t)sqlite3_column_int64(row, 1));
    return true;
}

bool fb_store_list_maps(const char *state, fb_stored_map_visitor *visit, void *context,
                        struct fb_error *error)
{
    static const char sql[] = "SELECT map, count(*) FROM squares GROUP BY map ORDER BY map";
    struct store *store = fbi_store_open_reader(state, error);
    bool ok = store && fbi_store_each_row(store, fbi_store_bind(store, error, sql, ""), list_map,
                                          &(struct map_listing){visit, context, error}, error);
    fbi_store_close(store);
    return ok;
}

static bool keep_map(void *map, sqlite3_stmt *row)
{
    *(struct stored_map *)map = map_in(row);
    ((struct stored_map *)map)->has_aside = sqlite3_column_int(row, 4);
    return true;
}

bool fbi_store_read_map(struct store *store, const char *path, struct stored_map *map,
                        struct fb_error *error)
{
    const char *sql = store->format < 3
                          ? "SELECT path, file_hash, reset_at, life, 0 FROM maps WHERE path = ?1"
                          : "SELECT path, file_hash, reset_at, life, EXISTS (SELECT 1 FROM aside"
                            " WHERE map = ?1) FROM maps WHERE path = ?1";
    *map = (struct stored_map){0};
    return fbi_store_each_row(store, fbi_store_bind(store, error, sql, "t", path), keep_map, map,
                              error);
}

#define HAS_NO_BASE \
    "NOT EXISTS (SELECT 1 FROM bases WHERE (map, x, y) = (squares.map, squares.x, squares.y))"

bool fbi_store_read_baseless_maps(struct store *store, map_visitor *visit, void *context,
                                  struct fb_error *error)
{
    struct reading reading = {
        .visit.map = visit, .context = context, .store = store, .error = error};
    sqlite3_stmt *query = fbi_store_bind(
        store, error, "SELECT DISTINCT map, 0, 0, 0, 1 FROM squares WHERE " HAS_NO_BASE, "");
    return fbi_store_each_row(store, query, visit_map, &reading, error);
}

/* The columns are the objects, the base, and then the other fields in their order. */
static bool visit_square(void *context, sqlite3_stmt *row)
{
    struct reading *reading = context;
    bool is_sound = sqlite3_column_int(row, 9);
    if (!fbi_store_have_text(row, 2, reading->error) || !read_objects(reading, row, 0, &is_sound))
        return false;
    struct stored_square square = {
        .objects = {fb_buffer_text(&reading->objects), reading->objects.length},
        .base = fbi_store_blob(row, 1),
        .x = sqlite3_column_int(row, 2),
        .y = sqlite3_column_int(row, 3),
        .lasting = (enum lasting)sqlite3_column_int(row, 4),
        .stale = sqlite3_column_int(row, 5),
        .is_covered = sqlite3_column_int(row, 6),
        .has_things = sqlite3_column_int(row, 7),
        .has_moved = sqlite3_column_int(row, 8),
        .damaged = !is_sound,
    };
    return reading->visit.square(reading->context, &square);
}

static bool read_rows(struct store *store, const char *sql, const char *path, square_visitor *visit,
                      void *context, struct fb_error *error)
{
    struct reading reading = {
        .visit.square = visit, .context = context, .store = store, .error = error};
    bool ok = fbi_store_each_row(store, fbi_store_bind(store, error, sql, "t", path), visit_square,
                                 &reading, error);
    fb_buffer_free(&reading.objects);
    return ok;
}

bool fbi_store_read_squares(struct store *store, const char *path, square_visitor *visit,
                            void *context, struct fb_error *error)
{
    static const char sql[] = "SELECT objects, '', x, y, lasting, stale, 0, 0, 0, " SQUARE_IS_SOUND
                              " FROM squares WHERE map = ?1 ORDER BY x, y";
    return read_rows(store, sql, path, visit, context, error);
}

bool fbi_store_read_bases(struct store *store, const char *path, square_visitor *visit,
                          void *context, struct fb_error *error)
{
    static const char sql[] = "SELECT objects, '', x, y, lasting, 0, covered, 0, 0, " BASE_IS_SOUND
                              " FROM bases WHERE map = ?1 ORDER BY x, y";
    return store->format < 3 || read_rows(store, sql, path, visit, context, error);
}

bool fbi_store_read_aside(struct store *store, const char *path, square_visitor *visit,
                          void *context, struct fb_error *error)
{
    _Static_assert(LASTS_WHOLE == 2, "all that is aside lasted");
    static const char sql[] =
        "SELECT objects, base, x, y, 2, 0, 0, things > 0, moved, " ASIDE_IS_SOUND
        " FROM aside WHERE map = ?1 ORDER BY rowid";
    return store->format < 3 || read_rows(store, sql, path, visit, context, error);
}

bool fbi_store_read_baseless_squares(struct store *store, const char *path, square_visitor *visit,
                                     void *context, struct fb_error *error)
{
    static const char sql[] =
        "SELECT '', '', x, y, 0, 0, 0, 0, 0, 1 FROM squares WHERE map = ?1 AND " HAS_NO_BASE;
    return read_rows(store, sql, path, visit, context, error);
}
