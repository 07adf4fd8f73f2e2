/* The store's files: opening and locking them, and noticing when they are deleted or replaced. */
#include "common/store/state.h"

#include "common/base/file.h"
#include "common/base/util.h"
#include "common/store/connection.h"
#include "common/store/schema.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <string.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

/* -------------------------------------------------------------------------------------------------
 * The state folder: making it, locking it, and finding the store in it. */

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

/* The log grows for as long as a reader such as a backup lasts, and `journal_size_limit` makes it
 * shrink again afterwards. Reading `user_version` makes SQLite create the log if there is none.
 *
 * A commit outlasts a power cut only if the names of the database and its log do, and SQLite
 * ignores a failure to sync their folder. So it is synced here, at every connection. That also
 * covers a store that was made or salvaged by a program that then failed. */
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

/* What is now under the names of the writer's files. It follows a folder that has been moved. */
static struct store_files find_files(const struct store *store)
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
    store->exclusion.files = store->files = find_files(store);
}

bool fbi_store_reopen_writer(struct store *store, struct fb_error *error)
{
    char state[PATH_MAX];
    if (!may_write(fbi_folder_of(store->file, state), error))
        return false;

    /* Hold off loads until the new files are excluded, or one of them could be opened as a map. */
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
    char draft[PATH_MAX + 8];
    struct stat status;
    if (stat(fbi_store_part_name(file, STORE_LOG).text, &status) == 0 && status.st_size > 0)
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

    char database[PATH_MAX];
    fbi_store_locate(folder, database);
    fbi_drafts_clear(database);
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

/* -------------------------------------------------------------------------------------------------
 * Looking after the files while a server runs.
 *
 * SQLite does not notice when its files are deleted or replaced: it goes on writing to the ones
 * that it has open, which no later start will find. But for the same reason the connection still
 * has the whole store, and can write it out again. */

static bool is_ours(const struct store *store, const struct store_files *found,
                    enum store_part part)
{
    return is_same_file(&found->parts[part], &store->files.parts[part]);
}

/* The first part that is no longer the one that the connection has open, or STORE_PARTS. */
static enum store_part first_lost(const struct store *store, const struct store_files *found)
{
    enum store_part part = 0;
    while (part < STORE_PARTS && is_ours(store, found, part))
        part++;
    return part;
}

static bool was_written_by_others(const struct store *store, const struct store_files *found,
                                  enum store_part part)
{
    const struct stat *now = &found->parts[part], *before = &store->files.parts[part];
    return is_same_file(now, before) &&
           (now->st_size != before->st_size || now->st_mtim.tv_sec != before->st_mtim.tv_sec ||
            now->st_mtim.tv_nsec != before->st_mtim.tv_nsec);
}

static void note_own_writes(struct store *store, const struct store_files *found)
{
    for (enum store_part part = 0; part < STORE_PARTS; part++)
        if (is_ours(store, found, part))
            store->files.parts[part] = found->parts[part];
}

/* False if somebody has copied a backup over the database, because a backup's header says that it
 * has no log. */
static bool database_expects_log(const struct store *store)
{
    sqlite3_file *file;
    char version = 0;
    sqlite3_file_control(store->db, "main", SQLITE_FCNTL_FILE_POINTER, &file);
    file->pMethods->xRead(file, &version, 1, LOG_VERSION_AT);
    return version == WITH_LOG;
}

static bool fail_overwritten(struct store *store, enum store_part part, struct fb_error *error)
{
    /* Otherwise closing would copy the log into a database that it does not belong to. */
    sqlite3_db_config(store->db, SQLITE_DBCONFIG_NO_CKPT_ON_CLOSE, 1, NULL);
    return fb_fail(error, FB_DAMAGED,
                   "%s: another program has overwritten it; stop the server and restore a backup",
                   fbi_store_part_name(store->file, part).text);
}

/* An sqlite3 shell may write to the files too, so a change alone proves nothing. */
static bool check_contents(struct store *store, const struct store_files *found,
                           struct fb_error *error)
{
    if (was_written_by_others(store, found, STORE_DATABASE) && !database_expects_log(store))
        return fail_overwritten(store, STORE_DATABASE, error);
    if (was_written_by_others(store, found, STORE_LOG)) {
        sqlite3_db_release_memory(store->db);
        if (!fbi_store_check(store, NULL, error))
            return error->status != FB_NO_MEMORY && fail_overwritten(store, STORE_LOG, error);
    }
    note_own_writes(store, found);
    return true;
}

/* The folder itself may be gone, or be another one by now. */
static bool lock_folder_again(struct store *store, const char *state, struct fb_error *error)
{
    struct stat locked;
    if (fstat(store->lock, &locked) == 0 && leads_to_file(state, &locked))
        return true;
    int lock = fbi_state_lock(state, OWNER_THIS_USER, error);
    if (lock < 0)
        return false;
    close(store->lock);
    store->lock = lock;
    return true;
}

/* What somebody has put in the store's place is kept. The store's own log stays until the draft is
 * in place, because a crash would need it, and it does the draft no harm. */
static bool make_way(const struct store *store, const char *database, char aside[PATH_MAX],
                     struct fb_error *error)
{
    struct store_files found = fbi_store_files_at(AT_FDCWD, database);
    const struct stat *there = &found.parts[STORE_DATABASE];
    bool is_own_log = is_ours(store, &found, STORE_LOG);
    bool is_foreign = (there->st_ino && !is_ours(store, &found, STORE_DATABASE) &&
                       !is_same_file(there, &store->last_draft)) ||
                      (found.parts[STORE_LOG].st_size > 0 && !is_own_log);
    if (is_foreign && is_own_log)
        unlink(fbi_store_part_name(database, STORE_LOG).text);
    return !is_foreign || fbi_state_keep_aside(database, "replaced", aside, error);
}

/* The store moves to a new database even if only its log was lost. Within a process SQLite shares
 * the log's index among all connections to one database, so none could start afresh on the old. */
static bool write_again(struct store *store, char aside[PATH_MAX], struct fb_error *error)
{
    /* If only the log was lost, this much already makes a crash harmless. */
    sqlite3_wal_checkpoint_v2(store->db, NULL, SQLITE_CHECKPOINT_PASSIVE, NULL, NULL);
    sqlite3_db_config(store->db, SQLITE_DBCONFIG_NO_CKPT_ON_CLOSE, 1, NULL);

    char folder[PATH_MAX], database[PATH_MAX];
    const char *state = fbi_folder_of(store->file, folder);
    if (!lock_folder_again(store, state, error))
        return false;
    fbi_store_locate(state, database);

    struct draft draft;
    bool ok = fbi_draft_write(&draft, store, database, error) &&
              make_way(store, database, aside, error) && fbi_draft_publish(&draft, error);
    if (draft.is_in_place) {
        fchmod(draft.descriptor, store->files.parts[STORE_DATABASE].st_mode & ACCESSPERMS);
        fstat(draft.descriptor, &store->last_draft);
    }
    if (ok) {
        unlink(fbi_store_part_name(database, STORE_LOG).text);
        unlink(fbi_store_part_name(database, STORE_INDEX).text);
    }
    fbi_draft_close(&draft);
    return ok && fbi_store_reopen_writer(store, error);
}

static bool recover(struct store *store, const struct store_files *found, enum store_part lost,
                    const struct fb_warning_sink *warnings, struct fb_error *error)
{
    struct store_part_name name = fbi_store_part_name(store->file, lost);
    const char *fate = found->parts[lost].st_ino ? "replaced" : "deleted or moved";
    char aside[PATH_MAX] = "";
    struct fb_error cause;
    if (!write_again(store, aside, &cause))
        return fb_fail(error, FB_IO,
                       "%s: it has been %s, and the store cannot be written out again: %s",
                       name.text, fate, cause.message);
    fb_warn(warnings, "store-rewritten", name.text, 0,
            "it was %s under the running server, which has written the store out again%s%s", fate,
            *aside ? "; what was there is kept as " : "", aside);
    return true;
}

static bool leads_to_database(const struct store *store, const char *path)
{
    return leads_to_file(path, &store->files.parts[STORE_DATABASE]);
}

/* A folder that was moved whole has lost nothing, but the next start will not find it. SQLite's
 * name for the file is absolute, so a host may change its working folder. */
static void warn_if_moved(struct store *store, const struct fb_warning_sink *warnings)
{
    bool is_moved = !leads_to_database(store, sqlite3_db_filename(store->db, "main"));
    if (is_moved && !store->was_moved)
        fb_warn(warnings, "store-moved", store->file, 0,
                "its folder has been moved, and saving goes on in the new place; before the next "
                "start, move the folder back or name the new place as the state folder");
    store->was_moved = is_moved;
}

bool fbi_store_check_files(struct store *store, const struct fb_warning_sink *warnings,
                           struct fb_error *error)
{
    struct store_files found = find_files(store);
    if (!check_contents(store, &found, error))
        return false;
    enum store_part lost = first_lost(store, &found);
    if (lost != STORE_PARTS)
        return recover(store, &found, lost, warnings, error);
    warn_if_moved(store, warnings);

    /* If there can be no new connection, the old one is tried again. */
    struct fb_error ignored;
    if (store->has_failed && leads_to_database(store, store->file))
        fbi_store_reopen_writer(store, &ignored);
    return true;
}

void fbi_store_note_commit(struct store *store, bool succeeded)
{
    struct store_files found = find_files(store);
    note_own_writes(store, &found);
    store->has_failed = !succeeded;
}

void fbi_store_empty_log(struct store *store)
{
    if (store->files.parts[STORE_LOG].st_size == 0)
        return;
    fbi_store_merge_log(store);
    fbi_store_note_commit(store, true);
}
