/* The state folder: making it, locking it, and finding the store in it. */
#include "common/store/state.h"

#include "common/base/file.h"
#include "common/store/connection.h"
#include "common/store/read.h"
#include "common/store/salvage.h"
#include "common/store/upgrade.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

static bool name_file(const char *folder, char file[PATH_MAX], struct fb_error *error)
{
    /* The slack is for the suffixes that SQLite and a salvage add. */
    return snprintf(file, PATH_MAX, "%s/%s", folder, STORE_FILE_NAME) < PATH_MAX - 64 ||
           fb_fail(error, FB_INVALID, "the state folder's path is too long");
}

/* The kernel drops the lock however the process ends, so there is never a stale one to clear. */
int fbi_state_lock(const char *folder, enum folder_owner owner, struct fb_error *error)
{
    /* It is private, as the store holds password hashes. */
    char file[PATH_MAX];
    if (!name_file(folder, file, error) ||
        !fbi_make_folder(folder, 0700, owner == OWNER_OF_PARENT, error))
        return -1;
    int lock = open(folder, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    if (lock >= 0 && flock(lock, LOCK_EX | LOCK_NB) == 0)
        return lock;

    if (errno == EWOULDBLOCK)
        fb_fail(error, FB_BUSY, "%s: the state folder is in use by another server", folder);
    else
        fb_fail_errno(error, folder);
    if (lock >= 0)
        close(lock);
    return -1;
}

/* Whether neither `database` nor a log for it exists. */
static bool is_free(const char *database)
{
    struct stat status;
    return lstat(database, &status) != 0 &&
           lstat(fbi_store_part_name(database, STORE_LOG).text, &status) != 0;
}

bool fbi_state_keep_aside(const char *database, const char *label, char aside[PATH_MAX],
                          struct fb_error *error)
{
    *aside = '\0';
    if (is_free(database))
        return true;
    unsigned number = 1;
    do
        snprintf(aside, PATH_MAX, "%s.%s-%u", database, label, number++);
    while (!is_free(aside));
    if (link(database, aside) != 0 && errno != ENOENT)
        return fb_fail_errno(error, aside);

    /* SQLite would take the old log for the new database's. */
    struct store_part_name log = fbi_store_part_name(database, STORE_LOG);
    struct stat status;
    bool ok =
        lstat(log.text, &status) != 0 ||
        (status.st_size == 0 ? unlink(log.text)
                             : rename(log.text, fbi_store_part_name(aside, STORE_LOG).text)) == 0 ||
        fb_fail_errno(error, log.text);

    /* The new names must be on the disk before the old one is given to another file. */
    if (ok && fbi_sync_folder_of(database, error))
        return true;
    fbi_state_take_back(database, aside);
    return false;
}

void fbi_state_take_back(const char *database, const char *aside)
{
    if (!*aside)
        return;
    rename(fbi_store_part_name(aside, STORE_LOG).text,
           fbi_store_part_name(database, STORE_LOG).text);
    unlink(aside);
}

static bool may_use(const char *path, int rights, struct fb_error *error)
{
    if (faccessat(AT_FDCWD, path, rights, AT_EACCESS) == 0 || errno == ENOENT)
        return true;
    char text[128], owner[128] = "";
    int cause = errno;
    struct stat status;
    if (cause == EACCES && stat(path, &status) == 0)
        snprintf(owner, sizeof owner, " (its owner is user %u and its mode %03o; this is user %u)",
                 status.st_uid, status.st_mode & ACCESSPERMS, geteuid());
    return fb_fail(error, FB_IO, "%s: the server cannot write to it: %s%s", path,
                   strerror_r(cause, text, sizeof text), owner);
}

/* SQLite would open a store that it cannot write for reading instead, and say nothing. */
static bool may_write(const char *state, struct fb_error *error)
{
    char database[PATH_MAX], folder[PATH_MAX];
    fbi_store_locate(state, database);
    bool ok = may_use(fbi_folder_of(database, folder), W_OK | X_OK, error);
    for (enum store_part part = 0; ok && part < STORE_PARTS; part++)
        ok = may_use(fbi_store_part_name(database, part).text, R_OK | W_OK, error);
    return ok;
}

/* The log grows for as long as a reader such as a backup lasts, and the limit makes it shrink again
 * to what SQLite fills between two merges. The query opens the log of a store that had none.
 *
 * No commit lasts unless the names of the database and its log do, and SQLite ignores a failure to
 * sync them. Syncing at every connection also covers a store that was made or salvaged by a
 * program that then failed. */
static struct store *connect_writer(const char *file, const struct store_completion *completion,
                                    struct fb_error *error)
{
    struct store *store = fbi_store_connect_to_write(file, error);
    if (store && fbi_store_upgrade(store, completion, error) &&
        fbi_store_run(store, "PRAGMA journal_size_limit = 4194304; PRAGMA user_version", error) &&
        fbi_sync_folder_of(sqlite3_db_filename(store->db, "main"), error))
        return store;
    fbi_store_close(store);
    return NULL;
}

struct store_files fbi_store_find_files(const struct store *store)
{
    /* A symbolic link to the database can be lost too. */
    struct store_files files = fbi_store_files_at(store->lock, store->target);
    if (fstatat(store->lock, STORE_FILE_NAME, &files.parts[STORE_DATABASE], 0) != 0)
        files.parts[STORE_DATABASE] = (struct stat){0};
    return files;
}

static void note_open_files(struct store *store, const char *state)
{
    fbi_store_locate(state, store->target);
    if (strcmp(store->target, store->file) == 0)
        strcpy(store->target, STORE_FILE_NAME);
    store->exclusion.files = store->files = fbi_store_find_files(store);
}

bool fbi_store_reopen_writer(struct store *store, struct fb_error *error)
{
    char state[PATH_MAX];
    if (!may_write(fbi_folder_of(store->file, state), error))
        return false;

    /* No map is opened between SQLite's locking new files and their being excluded. */
    if (store->exclusions)
        pthread_mutex_lock(&store->exclusions->lock);
    struct store *fresh = connect_writer(store->file, NULL, error);
    if (fresh) {
        fbi_store_take_connection(store, fresh);
        note_open_files(store, state);
    }
    if (store->exclusions)
        pthread_mutex_unlock(&store->exclusions->lock);
    return fresh != NULL;
}

/* A symbolic link to a disk that is not mounted is not missing, and must not be replaced. */
static bool is_missing(const char *file)
{
    struct stat status;
    return lstat(file, &status) != 0 && errno == ENOENT;
}

/* A new store is made under another name and then renamed, so a crash never leaves an empty one. */
static bool create(const char *file, struct fb_error *error)
{
    /* If only a log is left, it may hold the only copy of some changes. An empty file is made
     * beside it, so that the salvage keeps both aside as a damaged store. */
    char draft[PATH_MAX + 8], log[PATH_MAX + 8];
    struct stat status;
    snprintf(log, sizeof log, "%s-wal", file);
    if (stat(log, &status) == 0 && status.st_size > 0)
        return mknod(file, S_IFREG | 0600, 0) == 0
                   ? fb_fail(error, FB_DAMAGED, "%s: only its log is left", file)
                   : fb_fail_errno(error, file);

    snprintf(draft, sizeof draft, "%s.new", file);
    fbi_store_unlink(draft);
    struct store *store = fbi_store_connect(draft, true, error);
    bool ok = store && fbi_store_seal(store, error);
    fbi_store_close(store);
    ok = ok && (rename(draft, file) == 0 || fb_fail_errno(error, file));
    fbi_store_unlink(draft);
    return ok;
}

/* Damage is looked for before anything is written, as writing to a damaged store spreads it. */
static struct store *connect_if_sound(const char *file, const struct store_completion *completion,
                                      struct fb_error *error)
{
    struct store *probe = fbi_store_connect(file, false, error);
    bool sound =
        probe ? fbi_store_check(probe, NULL, error) : is_missing(file) && create(file, error);
    fbi_store_close(probe);
    return sound ? connect_writer(file, completion, error) : NULL;
}

struct store *fbi_store_open_writer(const char *folder, const struct store_completion *completion,
                                    const struct fb_warning_sink *warnings, struct fb_error *error)
{
    char file[PATH_MAX];
    int lock = name_file(folder, file, error) ? fbi_state_lock(folder, OWNER_THIS_USER, error) : -1;
    if (lock < 0)
        return NULL;

    struct store *store =
        may_write(folder, error) ? connect_if_sound(file, completion, error) : NULL;
    if (!store && error->status == FB_DAMAGED) {
        struct fb_error cause = *error;
        if (fbi_store_salvage(file, cause.message + strlen(file) + strlen(": "), warnings, error))
            store = connect_if_sound(file, completion, error);
    }
    if (!store) {
        close(lock);
        return NULL;
    }

    store->lock = lock;
    note_open_files(store, folder);
    if (fbi_store_repair_maps(store, warnings, error))
        return store;
    fbi_store_close(store);
    return NULL;
}

struct store *fbi_store_open_reader(const char *folder, struct fb_error *error)
{
    char file[PATH_MAX];
    return name_file(folder, file, error) ? fbi_store_connect(file, false, error) : NULL;
}

struct store *fbi_store_open_follower(const struct store *writer, struct fb_error *error)
{
    struct store *store = fbi_store_connect(writer->file, false, error);
    if (store)
        store->writer = writer;
    return store;
}
