/* Making a backup of a store, and putting one in a store's place. */
#include <firebreak/store.h>

#include "common/base/file.h"
#include "common/store/connection.h"
#include "common/store/state.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <fnmatch.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

/* -------------------------------------------------------------------------------------------------
 * Drafts: copies of a store under a temporary name. */

#define DRAFT_PREFIX "firebreak-draft-"

static bool is_draft_name(const char *name)
{
    return fnmatch(DRAFT_PREFIX "??????.tmp", name, 0) == 0;
}

/* A backup under such a name would be removed as a dead run's draft. */
static bool check_not_draft(const char *file, struct fb_error *error)
{
    return !is_draft_name(basename(file)) ||
           fb_fail(error, FB_INVALID,
                   "%s: a file of that name is taken for an unfinished copy; give it another name",
                   file);
}

/* The lock is on a byte far past the end, because on an SMB share a lock also stops writes through
 * other descriptors, such as SQLite's. */
static bool lock_draft(int descriptor, int command)
{
    struct flock range = {.l_type = F_WRLCK, .l_start = INT64_C(1) << 60, .l_len = 1};
    return fcntl(descriptor, command, &range) == 0;
}

/* A run locks its draft, so a draft whose lock can be taken was left by a run that died. One that
 * cannot be opened may belong to another user's run, and stays. */
void fbi_drafts_clear(const char *file)
{
    char name[PATH_MAX];
    DIR *folder = opendir(fbi_folder_of(file, name));
    if (!folder)
        return;
    for (const struct dirent *entry; (entry = readdir(folder));) {
        int draft = is_draft_name(entry->d_name)
                        ? openat(dirfd(folder), entry->d_name, O_RDWR | O_CLOEXEC | O_NOFOLLOW)
                        : -1;
        if (draft < 0)
            continue;
        if (lock_draft(draft, F_OFD_SETLK))
            unlinkat(dirfd(folder), entry->d_name, 0);
        close(draft);
    }
    closedir(folder);
}

static bool create_draft(struct draft *draft, struct fb_error *error)
{
    char given[PATH_MAX], folder[PATH_MAX];
    if (strlen(draft->file) >= PATH_MAX - 32)
        return fb_fail(error, FB_INVALID, "the copy's path is too long");
    if (!realpath(fbi_folder_of(draft->file, given), folder))
        return fb_fail_errno(error, draft->file);
    fbi_drafts_clear(draft->file);

    /* Until the draft is locked, another run may remove it. */
    for (struct stat status;; close(draft->descriptor)) {
        snprintf(draft->name, sizeof draft->name, "%s/" DRAFT_PREFIX "XXXXXX.tmp", folder);
        draft->descriptor = mkostemps(draft->name, strlen(".tmp"), O_CLOEXEC);
        if (draft->descriptor < 0)
            return fb_fail_errno(error, draft->file);
        lock_draft(draft->descriptor, F_OFD_SETLKW);
        if (stat(draft->name, &status) == 0 || errno != ENOENT)
            break;
    }

    /* SQLite opens it again to write, whatever the umask. */
    fchmod(draft->descriptor, 0600);
    return true;
}

/* Nobody else uses the draft, so it needs no journal and none of SQLite's locks. Root may be
 * writing in a folder of the server's user, who must not be able to swap the draft for a link. */
static bool fill_draft(const struct draft *draft, struct store *store, struct fb_error *error)
{
    sqlite3 *target;
    int cause = 0;
    int result = sqlite3_open_v2(draft->name, &target, SQLITE_OPEN_READWRITE | SQLITE_OPEN_NOFOLLOW,
                                 "unix-none");
    if (result == SQLITE_OK)
        result = sqlite3_exec(target, "PRAGMA journal_mode = OFF; PRAGMA synchronous = OFF", NULL,
                              NULL, NULL);
    if (result == SQLITE_OK) {
        /* All in one step, which is one transaction. A server's commits go on beside it. */
        sqlite3_backup *backup = sqlite3_backup_init(target, "main", store->db, "main");
        result = backup ? sqlite3_backup_step(backup, -1) : sqlite3_errcode(target);
        sqlite3_backup_finish(backup);
        sqlite3_file_control(target, "main", SQLITE_FCNTL_LAST_ERRNO, &cause);
    }
    sqlite3_close(target);
    if (result == SQLITE_DONE)
        return true;
    errno = result == SQLITE_FULL ? ENOSPC : cause;
    return errno ? fb_fail_errno(error, draft->file)
                 : fb_fail(error, result == SQLITE_NOMEM ? FB_NO_MEMORY : FB_IO,
                           "%s: it cannot be copied to %s: %s", store->file, draft->file,
                           sqlite3_errstr(result));
}

bool fbi_draft_write(struct draft *draft, struct store *store, const char *file,
                     struct fb_error *error)
{
    static const char versions[] = {NO_LOG, NO_LOG};
    *draft = (struct draft){.file = file, .descriptor = -1};
    return create_draft(draft, error) && fill_draft(draft, store, error) &&
           ((pwrite(draft->descriptor, versions, sizeof versions, LOG_VERSION_AT) > 0 &&
             fsync(draft->descriptor) == 0) ||
            fb_fail_errno(error, file));
}

bool fbi_draft_publish(struct draft *draft, struct fb_error *error)
{
    draft->is_in_place = rename(draft->name, draft->file) == 0;
    return draft->is_in_place ? fbi_sync_folder_of(draft->file, error)
                              : fb_fail_errno(error, draft->file);
}

void fbi_draft_close(struct draft *draft)
{
    if (draft->descriptor < 0)
        return;
    if (!draft->is_in_place)
        unlink(draft->name);
    close(draft->descriptor);
}

/* -------------------------------------------------------------------------------------------------
 * Copying a store while a server may be writing to it. */

/* Only an empty file or an earlier backup may be replaced. The header tells a backup from a store
 * that is in use, because only the store has a log. */
static bool may_replace(const char *file, struct fb_error *error)
{
    int existing = open(file, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    if (existing < 0)
        return !fb_fail_errno(error, file) && error->status == FB_NOT_FOUND;

    char header[HEADER_SIZE];
    struct stat status;
    bool is_regular = fstat(existing, &status) == 0 && S_ISREG(status.st_mode);
    bool ok = is_regular &&
              (status.st_size == 0 || (read(existing, header, sizeof header) == sizeof header &&
                                       header[LOG_VERSION_AT] == NO_LOG &&
                                       memcmp(header + APPLICATION_AT, "FrBk", 4) == 0));
    close(existing);
    return ok ||
           fb_fail(error, FB_IO, "%s: it exists and is not a backup, so it is left alone", file);
}

static bool back_up(struct store *store, const char *file, struct fb_error *error)
{
    struct draft draft;
    bool ok = fbi_draft_write(&draft, store, file, error) && fbi_draft_publish(&draft, error);
    fbi_draft_close(&draft);
    return ok;
}

bool fb_store_backup(const char *state, const char *file, struct fb_error *error)
{
    /* A good backup must not be replaced by a copy of a damaged store. */
    struct store *store = fbi_store_open_reader(state, error);
    bool ok = store && fbi_check_outside_store(state, file, error) &&
              check_not_draft(file, error) && may_replace(file, error) &&
              fbi_store_check(store, NULL, error) && back_up(store, file, error);
    fbi_store_close(store);
    return ok;
}

/* -------------------------------------------------------------------------------------------------
 * Putting a backup in the place of a store. */

static struct store *open_backup(const char *file, const struct fb_warning_sink *findings,
                                 struct fb_store_census *census, struct fb_error *error)
{
    struct store *backup = fbi_store_connect(file, false, error);
    if (backup && fbi_store_verify(backup, NULL, findings, census, error) &&
        (census->damaged == 0 || fb_fail(error, FB_DAMAGED, "%s: it is damaged", file)))
        return backup;
    fbi_store_close(backup);
    return NULL;
}

/* Gives the draft to the server's user. That is the folder's owner, unless root owns the folder and
 * somebody else owns the old store. */
static bool give_to_server(const struct draft *draft, int lock, struct fb_error *error)
{
    struct stat folder, entry, old;
    if (fstat(lock, &folder) != 0)
        return fb_fail_errno(error, draft->file);
    bool has_old = fstatat(lock, STORE_FILE_NAME, &entry, AT_SYMLINK_NOFOLLOW) == 0 &&
                   stat(draft->file, &old) == 0;

    /* That user must not be able to have root replace any file by linking to it. */
    if (has_old && S_ISLNK(entry.st_mode) && entry.st_uid != geteuid() &&
        entry.st_uid != old.st_uid)
        return fb_fail(error, FB_IO, "%s: it has another owner than the link that leads to it",
                       draft->file);
    const struct stat *model = folder.st_uid == 0 && has_old ? &old : &folder;
    return geteuid() != 0 || fchown(draft->descriptor, model->st_uid, model->st_gid) == 0 ||
           fb_fail_errno(error, draft->file);
}

/* With its log merged the old store is one file, so a crash at any later step leaves it or the new
 * one whole. A store that is damaged or foreign is left as it is. */
static void merge_old_log(const char *database)
{
    struct fb_error ignored;
    if (fbi_store_files_at(AT_FDCWD, database).parts[STORE_LOG].st_size == 0)
        return;
    struct store *old = fbi_store_connect(database, false, &ignored);
    if (old && fbi_store_check(old, NULL, &ignored))
        fbi_store_merge_log(old);
    fbi_store_close(old);
}

/* Undoes a publish. It renames `kept` back, or removes the copy if there was no old store. */
static bool displace(const struct draft *draft, const char *kept)
{
    return rename(kept, draft->file) == 0 || (errno == ENOENT && unlink(draft->file) == 0);
}

static bool swap_in(struct draft *draft, struct fb_store_restoration *result,
                    struct fb_error *error)
{
    merge_old_log(draft->file);
    if (!fbi_state_keep_aside(draft->file, "replaced", result->kept, error))
        return false;
    unlink(fbi_store_part_name(draft->file, STORE_INDEX).text);
    if (fbi_draft_publish(draft, error))
        return true;
    if (!draft->is_in_place || displace(draft, result->kept)) {
        fbi_state_take_back(draft->file, result->kept);
        return false;
    }
    struct fb_error cause = *error;
    return fb_fail(error, FB_IO, "%s; the backup's copy is left as %s%s%s", cause.message,
                   draft->file, *result->kept ? ", and the old store as " : "", result->kept);
}

static bool install(struct store *backup, const char *state, struct fb_store_restoration *result,
                    struct fb_error *error)
{
    int lock = fbi_state_lock(state, geteuid() == 0 ? OWNER_OF_PARENT : OWNER_THIS_USER, error);
    if (lock < 0)
        return false;
    char database[PATH_MAX];
    fbi_store_locate(state, database);
    struct draft draft;
    bool ok = fbi_draft_write(&draft, backup, database, error) &&
              give_to_server(&draft, lock, error) && swap_in(&draft, result, error);
    fbi_draft_close(&draft);
    close(lock);
    return ok;
}

bool fb_store_restore(const char *state, const char *file, const struct fb_warning_sink *findings,
                      struct fb_store_restoration *result, struct fb_error *error)
{
    _Static_assert(sizeof result->kept >= PATH_MAX, "it holds any path");
    *result = (struct fb_store_restoration){0};
    struct store *backup =
        fbi_check_outside_store(state, file, error) && check_not_draft(file, error)
            ? open_backup(file, findings, &result->census, error)
            : NULL;
    bool ok = backup && install(backup, state, result, error);
    fbi_store_close(backup);
    return ok;
}
