/* SQLite does not notice when its files are deleted or replaced: it goes on writing to the ones
 * that it has open, which no later start will find. But for the same reason the connection still
 * has the whole store, and can write it out again. */
#include "common/store/writer_files.h"

#include "common/base/file.h"
#include "common/store/connection.h"
#include "common/store/draft.h"
#include "common/store/salvage.h"
#include "common/store/state.h"

#include <fcntl.h>
#include <unistd.h>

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

/* A backup that was copied over the database says that it has no log. */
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
    /* Closing would mix what is left of the two. */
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
    struct stat locked, named;
    if (fstat(store->lock, &locked) == 0 && stat(state, &named) == 0 &&
        is_same_file(&locked, &named))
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
    struct stat named;
    return stat(path, &named) == 0 && is_same_file(&named, &store->files.parts[STORE_DATABASE]);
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
    struct store_files found = fbi_store_find_files(store);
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
    struct store_files found = fbi_store_find_files(store);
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
