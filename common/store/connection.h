/* connection.h - what the store's own files share: the connection and its statements. */
#ifndef COMMON_STORE_CONNECTION_H
#define COMMON_STORE_CONNECTION_H

#include "common/source/source.h"
#include "common/store/store.h"

#include <limits.h>
#include <sqlite3.h>
#include <stdatomic.h>

/* Prepared on first use, and found again by the address of their text. */
struct cached_statement {
    const char *sql;
    sqlite3_stmt *statement;
};

struct store {
    sqlite3 *db; /* Between transactions, this and its statements may be exchanged for new ones. */
    struct cached_statement statements[128];
    char file[PATH_MAX];
    int format; /* As of connecting, upgrading, or the last fbi_store_begin_reading(). */

    /* Which database is open. A reader reopens its own when its writer's differs. */
    _Atomic ino_t inode;
    const struct store *writer; /* Or NULL. */

    struct exclusions *exclusions; /* The list that `exclusion` is in, or NULL. */
    struct exclusion exclusion;

    /* The rest is for the writer alone. */
    int lock;                 /* On the folder. A reader has -1. */
    char target[PATH_MAX];    /* The database itself, relative to the folder. */
    struct store_files files; /* Those that are open, as they were last seen. */
    struct stat last_draft;
    bool has_failed, was_moved;
};

/* Opens `file` as a store of this version. With `may_create` it makes one if the file is missing or
 * empty, and can be written to. Without, an empty file is a damaged one. */
struct store *fbi_store_connect(const char *file, bool may_create, struct fb_error *error);

/* Opens a store for writing, but never makes one. */
struct store *fbi_store_connect_to_write(const char *file, struct fb_error *error);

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

/* The context of a visitor that runs further statements. */
struct store_visit {
    struct store *store;
    struct fb_error *error;
};

/* A text or blob column as a string. NULL and a failed allocation both read as empty. */
const char *fbi_store_text(sqlite3_stmt *row, int column);

/* Converts the first `count` columns to text. That can fail for want of memory, and what failed
 * must not be mistaken for an empty value. */
bool fbi_store_have_text(sqlite3_stmt *row, int count, struct fb_error *error);

/* Moves the connection of `fresh` into `store`, closes the old one, and frees `fresh`. */
void fbi_store_take_connection(struct store *store, struct store *fresh);

/* Copies as much of the log into the database as it can without waiting for a reader, and empties
 * the log if that was all of it. */
void fbi_store_merge_log(struct store *store);

/* Leaves WAL mode, which copies the log into the database, so that the store is one file and can be
 * renamed. */
bool fbi_store_seal(struct store *store, struct fb_error *error);

/* Removes a database and the files that SQLite keeps beside it. */
void fbi_store_unlink(const char *file);

#endif
