/* Reading rows back. */
#include "common/store/read.h"

#include "common/store/details.h"
#include "common/store/pieces.h"
#include "common/store/schema.h"

struct reading {
    union {
        map_visitor *map;
        square_visitor *square;
    } visit;
    void *context;
    struct store *store;
    const struct fb_warning_sink *warnings;
    struct fb_error *error;
    bool found_damage;
    struct fb_buffer objects; /* Of the row that is being visited, with its pieces. */
};

/* Clears `*is_sound` if a piece is damaged, and reads nothing if it is clear already. */
static bool read_objects(struct reading *reading, sqlite3_stmt *row, int column, bool *is_sound)
{
    fb_buffer_truncate(&reading->objects, 0);
    return !*is_sound || fbi_store_expand(reading->store, fbi_store_blob(row, column),
                                          &reading->objects, is_sound, reading->error);
}

static bool visit_map(void *context, sqlite3_stmt *row)
{
    struct reading *reading = context;
    return fbi_store_have_text(row, 1, reading->error) &&
           reading->visit.map(reading->context,
                              &(struct stored_map){
                                  .path = fbi_store_text(row, 0),
                                  .source_hash = (uint64_t)sqlite3_column_int64(row, 1),
                                  .reset_at = sqlite3_column_int64(row, 2),
                                  .epoch = sqlite3_column_int64(row, 3),
                                  .has_squares = sqlite3_column_int(row, 4),
                              });
}

bool fbi_store_read_maps(struct store *store, map_visitor *visit, void *context,
                         struct fb_error *error)
{
    /* A map that has lost its own row is listed too, because its squares may hold players'
     * belongings. So is one that has only details. */
    struct reading reading = {
        .visit.map = visit, .context = context, .store = store, .error = error};
    sqlite3_stmt *query = fbi_store_bind(
        store, error,
        "SELECT map, file_hash, reset_at, life, max(has_squares) FROM"
        " (SELECT DISTINCT map, 1 AS has_squares FROM squares"
        " UNION ALL SELECT path, 0 FROM map_details) LEFT JOIN maps ON path = map GROUP BY map",
        "");
    return fbi_store_each_row(store, query, visit_map, &reading, error);
}

static bool keep_map(void *context, const struct stored_map *map)
{
    *(struct stored_map *)context =
        (struct stored_map){NULL, map->source_hash, map->reset_at, map->epoch, false};
    return true;
}

bool fbi_store_read_map(struct store *store, const char *path, struct stored_map *map,
                        struct fb_error *error)
{
    *map = (struct stored_map){0};
    struct reading reading = {
        .visit.map = keep_map, .context = map, .store = store, .error = error};
    return fbi_store_each_row(
        store, fbi_store_bind(store, error, "SELECT * FROM maps WHERE path = ?1", "t", path),
        visit_map, &reading, error);
}

static bool warn_of_map(void *context, sqlite3_stmt *row)
{
    struct reading *reading = context;
    reading->found_damage = true;
    fb_warn(reading->warnings, "damaged-row", reading->store->file, 0,
            "the record of %s is damaged; it is kept aside, and the map will not reset before it "
            "is next visited",
            fbi_store_text(row, 0));
    return true;
}

/* A wrong hash only makes the source count as changed, but a wrong deadline could reset the map. */
bool fbi_store_repair_maps(struct store *store, const struct fb_warning_sink *warnings,
                           struct fb_error *error)
{
    struct reading reading = {.store = store, .warnings = warnings};
    sqlite3_stmt *query =
        fbi_store_bind(store, error, "SELECT path FROM maps WHERE NOT " MAP_IS_SOUND, "");
    return fbi_store_each_row(store, query, warn_of_map, &reading, error) &&
           fbi_store_repair_details(store, warnings, error) &&
           (!reading.found_damage ||
            fbi_store_run(store,
                          "BEGIN IMMEDIATE;"
                          "INSERT INTO damaged (map, objects)"
                          " SELECT path, printf('%s %s %s', file_hash, reset_at, life) FROM maps"
                          " WHERE NOT " MAP_IS_SOUND ";"
                          "UPDATE maps SET reset_at = 0,"
                          " checksum = row_checksum(path, file_hash, 0, life)"
                          " WHERE NOT " MAP_IS_SOUND ";"
                          "COMMIT",
                          error));
}

static bool visit_square(void *context, sqlite3_stmt *row)
{
    struct reading *reading = context;
    bool is_sound = sqlite3_column_int(row, 8);
    if (!fbi_store_have_text(row, 1, reading->error) || !read_objects(reading, row, 1, &is_sound))
        return false;
    struct stored_square square = {
        .map = {fbi_store_text(row, 0), (uint64_t)sqlite3_column_int64(row, 2),
                sqlite3_column_int64(row, 3), 0, true},
        .objects = {fb_buffer_text(&reading->objects), reading->objects.length},
        .x = sqlite3_column_int(row, 4),
        .y = sqlite3_column_int(row, 5),
        .lasting = (enum lasting)sqlite3_column_int(row, 6),
        .stale = sqlite3_column_int(row, 7),
        .damaged = !is_sound,
    };
    return reading->visit.square(reading->context, &square);
}

bool fbi_store_read_squares(struct store *store, const char *path, square_visitor *visit,
                            void *context, struct fb_error *error)
{
    struct reading reading = {
        .visit.square = visit, .context = context, .store = store, .error = error};
    sqlite3_stmt *query = fbi_store_bind(
        store, error,
        "SELECT map, objects, file_hash, reset_at, x, y, lasting, stale, " SQUARE_IS_SOUND
        " FROM squares LEFT JOIN (SELECT path, file_hash, reset_at FROM maps) ON path = map"
        " WHERE map = ?1 ORDER BY x, y",
        "t", path);
    bool ok = fbi_store_each_row(store, query, visit_square, &reading, error);
    fb_buffer_free(&reading.objects);
    return ok;
}
