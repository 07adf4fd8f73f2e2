/* Connecting to a store, and the plumbing for statements. */
#include "common/store/connection.h"

#include "common/base/hash.h"
#include "common/base/util.h"
#include "common/source/source.h"
#include "common/store/schema.h"

#include <assert.h>
#include <fcntl.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

/* Only a backup or somebody's sqlite3 shell can be in the way, and neither for long. */
enum { BUSY_TIMEOUT_MS = 2000 };

bool fbi_store_fail(const struct store *store, struct fb_error *error)
{
    enum fb_status status = FB_IO;
    int code = sqlite3_errcode(store->db) & 0xFF;
    if (code == SQLITE_CORRUPT || code == SQLITE_NOTADB)
        status = FB_DAMAGED;
    else if (code == SQLITE_NOMEM)
        status = FB_NO_MEMORY;

    /* "disk I/O error" alone does not tell an operator what to mend. */
    char text[128];
    int cause = store->db && (code == SQLITE_IOERR || code == SQLITE_CANTOPEN)
                    ? sqlite3_system_errno(store->db)
                    : 0;
    return fb_fail(error, status, "%s: %s%s%s", store->file, sqlite3_errmsg(store->db),
                   cause ? ": " : "", cause ? strerror_r(cause, text, sizeof text) : "");
}

void fbi_store_take_connection(struct store *store, struct store *fresh)
{
    for (size_t i = 0; i < COUNT_OF(store->statements); i++)
        sqlite3_finalize(store->statements[i].statement);
    sqlite3_db_config(store->db, SQLITE_DBCONFIG_NO_CKPT_ON_CLOSE, 1, NULL);
    sqlite3_close(store->db);
    store->db = fresh->db;
    store->inode = fresh->inode;
    store->format = fresh->format;
    memcpy(store->statements, fresh->statements, sizeof store->statements);
    free(fresh);
}

/* A reader that stayed with a database which its writer has left would miss every later commit. */
static bool follow_writer(struct store *store, struct fb_error *error)
{
    if (!store->writer || store->inode == store->writer->inode ||
        sqlite3_txn_state(store->db, NULL) != SQLITE_TXN_NONE || !sqlite3_get_autocommit(store->db))
        return true;
    struct store *fresh = fbi_store_connect(store->file, false, error);
    if (!fresh)
        return false;
    fbi_store_take_connection(store, fresh);
    return store->inode == store->writer->inode ||
           fb_fail(error, FB_IO, "%s: it has been replaced", store->file);
}

bool fbi_store_run(struct store *store, const char *script, struct fb_error *error)
{
    return follow_writer(store, error) &&
           (sqlite3_exec(store->db, script, NULL, NULL, NULL) == SQLITE_OK ||
            fbi_store_fail(store, error));
}

static sqlite3_stmt *prepare(struct store *store, const char *sql)
{
    size_t i = 0;
    while (store->statements[i].sql && store->statements[i].sql != sql)
        i++;
    assert(i + 1 < COUNT_OF(store->statements));
    store->statements[i].sql = sql;
    if (!store->statements[i].statement)
        sqlite3_prepare_v3(store->db, sql, -1, SQLITE_PREPARE_PERSISTENT,
                           &store->statements[i].statement, NULL);
    return store->statements[i].statement;
}

sqlite3_stmt *fbi_store_bind(struct store *store, struct fb_error *error, const char *sql,
                             const char *types, ...)
{
    if (!follow_writer(store, error))
        return NULL;
    sqlite3_stmt *statement = prepare(store, sql);
    int result = statement ? SQLITE_OK : SQLITE_ERROR;
    va_list arguments;
    va_start(arguments, types);
    for (int i = 0; types[i] && result == SQLITE_OK; i++) {
        if (types[i] == 'i') {
            result = sqlite3_bind_int64(statement, i + 1, va_arg(arguments, int64_t));
            continue;
        }
        const char *text = va_arg(arguments, const char *);
        result = types[i] == 't'
                     ? sqlite3_bind_text(statement, i + 1, text, -1, SQLITE_STATIC)
                     : sqlite3_bind_blob64(statement, i + 1, text, strlen(text), SQLITE_STATIC);
    }
    va_end(arguments);
    if (result == SQLITE_OK)
        return statement;
    fbi_store_fail(store, error);
    return NULL;
}

bool fbi_store_each_row(struct store *store, sqlite3_stmt *statement,
                        bool (*visit)(void *context, sqlite3_stmt *row), void *context,
                        struct fb_error *error)
{
    if (!statement)
        return false;
    int result;
    while ((result = sqlite3_step(statement)) == SQLITE_ROW)
        if (visit && !visit(context, statement))
            break;
    if (result != SQLITE_ROW && result != SQLITE_DONE)
        fbi_store_fail(store, error);
    sqlite3_reset(statement);
    return result == SQLITE_DONE;
}

bool fbi_store_step(struct store *store, sqlite3_stmt *statement, struct fb_error *error)
{
    return fbi_store_each_row(store, statement, NULL, NULL, error);
}

const char *fbi_store_text(sqlite3_stmt *row, int column)
{
    const char *text = (const char *)sqlite3_column_text(row, column);
    return text ? text : "";
}

bool fbi_store_have_text(sqlite3_stmt *row, int count, struct fb_error *error)
{
    for (int i = 0; i < count; i++)
        if (!sqlite3_column_text(row, i) && sqlite3_errcode(sqlite3_db_handle(row)) == SQLITE_NOMEM)
            return fb_fail_memory(error);
    return true;
}

/* The SQL function row_checksum(...). SQLite notices damage to its own structure but not to the
 * values within it, so each row carries a hash of them. Numbers are hashed as their decimal text,
 * which is the same on every machine. */
static void row_checksum(sqlite3_context *context, int count, sqlite3_value **values)
{
    uint64_t hash = 0;
    for (int i = 0; i < count; i++) {
        const void *bytes = sqlite3_value_blob(values[i]);
        size_t size = (size_t)sqlite3_value_bytes(values[i]);
        if (!bytes && (size > 0 || sqlite3_value_type(values[i]) == SQLITE_INTEGER)) {
            sqlite3_result_error_nomem(context);
            return;
        }
        hash = XXH3_64bits_withSeed(bytes ? bytes : "", size, hash);
    }
    sqlite3_result_int64(context, (int64_t)hash);
}

enum access { ACCESS_READ, ACCESS_WRITE, ACCESS_CREATE };

static bool open_database(struct store *store, enum access access, struct fb_error *error)
{
    int flags = SQLITE_OPEN_READWRITE | SQLITE_OPEN_NOMUTEX |
                (access == ACCESS_CREATE ? SQLITE_OPEN_CREATE : 0);
    if (sqlite3_open_v2(store->file, &store->db, flags, NULL) != SQLITE_OK ||
        sqlite3_create_function(store->db, "row_checksum", -1, SQLITE_UTF8 | SQLITE_DETERMINISTIC,
                                NULL, row_checksum, NULL, NULL) != SQLITE_OK)
        return fbi_store_fail(store, error);

    /* Closing would otherwise write the log into the database, which may turn out not to be a store
     * of ours. */
    sqlite3_db_config(store->db, SQLITE_DBCONFIG_NO_CKPT_ON_CLOSE, 1, NULL);
    sqlite3_busy_timeout(store->db, BUSY_TIMEOUT_MS);
    return fbi_store_check_schema(store, access != ACCESS_READ, error);
}

/* SQLite would take an empty file for a new store, and delete the log beside it. */
static bool has_bytes(const char *file, struct fb_error *error)
{
    struct stat status;
    if (stat(file, &status) != 0)
        return fb_fail_errno(error, file);
    return status.st_size > 0 || fb_fail(error, FB_DAMAGED, "%s: the file is empty", file);
}

static struct store *connect_for(const char *file, enum access access, struct fb_error *error)
{
    if (access != ACCESS_CREATE && !has_bytes(file, error))
        return NULL;
    struct store *store = calloc(1, sizeof *store);
    if (!store) {
        fb_fail_memory(error);
        return NULL;
    }
    store->lock = -1;
    snprintf(store->file, sizeof store->file, "%s", file);
    struct stat status;
    if (open_database(store, access, error) &&
        (stat(file, &status) == 0 || fb_fail_errno(error, file))) {
        store->inode = status.st_ino;
        return store;
    }
    fbi_store_close(store);
    return NULL;
}

struct store *fbi_store_connect(const char *file, bool may_create, struct fb_error *error)
{
    return connect_for(file, may_create ? ACCESS_CREATE : ACCESS_READ, error);
}

struct store *fbi_store_connect_to_write(const char *file, struct fb_error *error)
{
    return connect_for(file, ACCESS_WRITE, error);
}

void fbi_store_close(struct store *store)
{
    if (!store)
        return;
    for (size_t i = 0; i < COUNT_OF(store->statements); i++)
        sqlite3_finalize(store->statements[i].statement);
    sqlite3_close(store->db);
    if (store->exclusions)
        fbi_exclusions_remove(store->exclusions, &store->exclusion);
    if (store->lock >= 0)
        close(store->lock);
    free(store);
}

const char *fbi_store_file(const struct store *store)
{
    return store->file;
}

void fbi_store_unlink(const char *file)
{
    static const char *const suffixes[] = {"", "-wal", "-shm", "-journal"};
    for (size_t i = 0; i < COUNT_OF(suffixes); i++) {
        char name[PATH_MAX + 16];
        snprintf(name, sizeof name, "%s%s", file, suffixes[i]);
        unlink(name);
    }
}

bool fbi_store_seal(struct store *store, struct fb_error *error)
{
    return fbi_store_run(store, "PRAGMA journal_mode = DELETE", error);
}

void fbi_store_merge_log(struct store *store)
{
    sqlite3_busy_timeout(store->db, 0);
    sqlite3_wal_checkpoint_v2(store->db, NULL, SQLITE_CHECKPOINT_TRUNCATE, NULL, NULL);
    sqlite3_busy_timeout(store->db, BUSY_TIMEOUT_MS);
}

void fbi_store_exclude_from(struct store *store, const struct fb_folder *folder)
{
    store->exclusion.files = fbi_store_files_at(AT_FDCWD, sqlite3_db_filename(store->db, "main"));
    store->exclusions = folder->files.exclusions;
    fbi_exclusions_add(store->exclusions, &store->exclusion);
}
