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
        (const char *)sqlite3_column_text(row, 2), sqlite3_column_int64(row, 3)};
    if (!details.path || !details.parameters || !details.reset_group)
        return fb_fail_memory(reading->error);
    return reading->visit(reading->context, &details);
}

bool fbi_store_read_details(struct store *store, const char *path, details_visitor *visit,
                            void *context, struct fb_error *error)
{
    int format;
    if (!fbi_store_read_format(store, &format, error))
        return false;
    if (format == 1)
        return true;
    sqlite3_stmt *query =
        path ? fbi_store_bind(store, error, "SELECT * FROM map_details WHERE path = ?1", "t", path)
             : fbi_store_bind(store, error, "SELECT * FROM map_details ORDER BY path", "");
    return fbi_store_each_row(store, query, visit_details, &(struct reading){visit, context, error},
                              error);
}

static bool keep_seed(void *seed, sqlite3_stmt *row)
{
    *(uint64_t *)seed = (uint64_t)sqlite3_column_int64(row, 0);
    return true;
}

bool fbi_store_read_seed(struct store *store, uint64_t *seed, struct fb_error *error)
{
    int format;
    *seed = 0;
    return fbi_store_read_format(store, &format, error) &&
           (format == 1 ||
            fbi_store_each_row(store, fbi_store_bind(store, error, "SELECT seed FROM world", ""),
                               keep_seed, seed, error));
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
                          "UPDATE world SET checksum = row_checksum(seed);"
                          "COMMIT",
                          error));
}
