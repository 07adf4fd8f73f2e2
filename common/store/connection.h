/* connection.h - what the store's own files share: the connection and its statements. */
#ifndef COMMON_STORE_CONNECTION_H
#define COMMON_STORE_CONNECTION_H

#include "common/store/store.h"

#include <limits.h>
#include <sqlite3.h>
#include <sys/types.h>

#define STORE_FILE_NAME "firebreak.db"

struct store {
    sqlite3 *db;
    int lock;    /* The writer's lock on the folder, or -1. */
    ino_t inode; /* Of the writer's file. */
    char file[PATH_MAX];

    /* Prepared on first use, and found again by the address of their text. */
    struct {
        const char *sql;
        sqlite3_stmt *statement;
    } statements[24];
};

/* Opens `file` as a store of this version. With `may_create` it makes one if the file is missing or
 * empty, and can be written to. Without, an empty file is a damaged one. */
struct store *fbi_store_connect(const char *file, bool may_create, struct fb_error *error);

/* Reports SQLite's last error, and returns false. */
bool fbi_store_fail(const struct store *store, struct fb_error *error);

bool fbi_store_run(struct store *store, const char *script, struct fb_error *error);

/* Readies `sql`, which is a string constant, and binds what follows `types` to its parameters: `t`
 * takes a string as text, `b` a string as a blob, and `i` an int64_t. Strings are borrowed until
 * the statement is reset. Returns NULL on failure. */
sqlite3_stmt *fbi_store_bind(struct store *store, struct fb_error *error, const char *sql,
                             const char *types, ...);

/* Runs a statement that yields no rows, and resets it. A NULL statement, from a failed
 * fbi_store_bind(), makes it fail with `error` unchanged. */
bool fbi_store_step(struct store *store, sqlite3_stmt *statement, struct fb_error *error);

/* The same, but calls `visit` on each row. */
bool fbi_store_each_row(struct store *store, sqlite3_stmt *statement,
                        bool (*visit)(void *context, sqlite3_stmt *row), void *context,
                        struct fb_error *error);

/* A text or blob column as a string. NULL and a failed allocation both read as empty. */
const char *fbi_store_text(sqlite3_stmt *row, int column);

/* Fails if the writer's file has been deleted or moved, which SQLite would not notice. */
bool fbi_store_is_in_place(const struct store *store, struct fb_error *error);

/* Leaves WAL mode, which copies the log into the database, so that the store is one file and can be
 * renamed. */
bool fbi_store_seal(struct store *store, struct fb_error *error);

/* Removes a database and the files that SQLite keeps beside it. */
void fbi_store_unlink(const char *file);

#endif
