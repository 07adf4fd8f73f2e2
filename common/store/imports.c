#include "common/store/imports.h"

#include "common/store/connection.h"
#include "common/store/schema.h"

static bool keep_record(void *record, sqlite3_stmt *row)
{
    *(enum import_record *)record = sqlite3_column_int(row, 0) ? IMPORTED_SAME : IMPORTED_OTHER;
    return true;
}

bool fbi_store_find_import(struct store *store, const char *file, uint64_t hash,
                           enum import_record *record, struct fb_error *error)
{
    *record = IMPORTED_NEVER;
    sqlite3_stmt *query =
        fbi_store_bind(store, error, "SELECT file_hash = ?2 FROM imports WHERE file = ?1", "ti",
                       file, (int64_t)hash);
    return fbi_store_each_row(store, query, keep_record, record, error);
}

bool fbi_store_record_import(struct store *store, const char *file, uint64_t hash,
                             struct fb_error *error)
{
    sqlite3_stmt *write =
        fbi_store_bind(store, error, "INSERT INTO imports VALUES (?1, ?2, row_checksum(?1, ?2))",
                       "ti", file, (int64_t)hash);
    return fbi_store_step(store, write, error);
}

bool fbi_store_write_overlay(struct store *store, const char *path, const char *objects,
                             struct fb_error *error)
{
    sqlite3_stmt *write =
        fbi_store_bind(store, error, "REPLACE INTO overlays VALUES (?1, ?2, row_checksum(?1, ?2))",
                       "tb", path, objects);
    return fbi_store_step(store, write, error);
}

struct overlay_reading {
    struct fb_buffer *objects;
    bool is_damaged;
    struct fb_error *error;
};

static bool keep_overlay(void *context, sqlite3_stmt *row)
{
    struct overlay_reading *reading = context;
    reading->is_damaged = !sqlite3_column_int(row, 1);
    if (reading->is_damaged)
        return true;
    const char *text = (const char *)sqlite3_column_text(row, 0);
    if (text)
        fb_buffer_puts(reading->objects, text);
    return (text && !reading->objects->failed) || fb_fail_memory(reading->error);
}

bool fbi_store_read_overlay(struct store *store, const char *path, struct fb_buffer *objects,
                            bool *is_damaged, struct fb_error *error)
{
    static const char sql[] = "SELECT objects, " OVERLAY_IS_SOUND " FROM overlays WHERE map = ?1";
    struct overlay_reading reading = {objects, false, error};
    bool ok = store->format == 1 ||
              fbi_store_each_row(store, fbi_store_bind(store, error, sql, "t", path), keep_overlay,
                                 &reading, error);
    *is_damaged = reading.is_damaged;
    return ok;
}

struct path_reading {
    bool (*visit)(void *context, const char *path);
    void *context;
    struct fb_error *error;
};

static bool visit_path(void *context, sqlite3_stmt *row)
{
    const struct path_reading *reading = context;
    const char *path = (const char *)sqlite3_column_text(row, 0);
    return (path && reading->visit(reading->context, path)) || fb_fail_memory(reading->error);
}

bool fbi_store_read_overlaid(struct store *store, bool (*visit)(void *context, const char *path),
                             void *context, struct fb_error *error)
{
    return store->format == 1 ||
           fbi_store_each_row(store, fbi_store_bind(store, error, "SELECT map FROM overlays", ""),
                              visit_path, &(struct path_reading){visit, context, error}, error);
}
