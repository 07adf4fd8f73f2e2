#include "common/store/details.h"

#include "common/store/connection.h"
#include "common/store/schema.h"

struct reading {
    details_visitor *visit;
    void *context;
    struct fb_error *error;
};

static bool visit_details(void *context, sqlite3_stmt *row)
{
    const struct reading *reading = context;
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
    return fbi_store_each_row(store, query, visit_details, &(struct reading){visit, context, error},
                              error);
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

struct repairing {
    const struct store *store;
    const struct fb_warning_sink *warnings;
    bool found_damage;
};

static bool warn_of_damage(void *context, sqlite3_stmt *row)
{
    struct repairing *repairing = context;
    repairing->found_damage = true;
    fb_warn(repairing->warnings, "damaged-row", repairing->store->file, 0,
            "the record of %s is damaged; a copy is kept aside, and it is used as it now reads",
            fbi_store_text(row, 0));
    return true;
}

bool fbi_store_repair_details(struct store *store, const struct fb_warning_sink *warnings,
                              struct fb_error *error)
{
    struct repairing repairing = {store, warnings, false};
    return fbi_store_each_row(store, fbi_store_bind(store, error, SELECT_DAMAGED_DETAILS, ""),
                              warn_of_damage, &repairing, error) &&
           (!repairing.found_damage ||
            fbi_store_run(store,
                          "BEGIN IMMEDIATE;"
                          "INSERT INTO damaged (map, objects) " SELECT_DAMAGED_DETAILS ";"
                          "UPDATE map_details SET checksum = " DETAILS_CHECKSUM ";"
                          "UPDATE world SET checksum = " WORLD_CHECKSUM ";"
                          "COMMIT",
                          error));
}
