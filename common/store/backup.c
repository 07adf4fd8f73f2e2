/* Making a backup of a store, and putting one in a store's place. */
#include <firebreak/store.h>

#include "common/base/file.h"
#include "common/base/util.h"
#include "common/store/connection.h"
#include "common/store/draft.h"
#include "common/store/state.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

/* -------------------------------------------------------------------------------------------------
 * A copy of a store that has no name until it is whole, so that a copy which fails or is
 * killed leaves nothing behind. */

/* SQLite opens files only by name, so it reaches the draft through a VFS of one file. Nobody else
 * can see that file, so it needs no locks and no journal. */
struct draft_vfs {
    sqlite3_vfs vfs;
    char name[32];
    int descriptor;
    int cause; /* The errno of what failed, or 0. */
};

struct draft_file {
    sqlite3_file file;
    struct draft_vfs *owner;
};

static struct draft_vfs *owner_of(sqlite3_file *file)
{
    return CONTAINER_OF(file, struct draft_file, file)->owner;
}

static int result_of(sqlite3_file *file, bool succeeded)
{
    if (succeeded)
        return SQLITE_OK;
    owner_of(file)->cause = errno;
    return SQLITE_IOERR;
}

static int read_at(sqlite3_file *file, void *bytes, int count, sqlite3_int64 offset)
{
    ssize_t got = pread(owner_of(file)->descriptor, bytes, (size_t)count, offset);
    if (got < 0 || got == count)
        return result_of(file, got == count);
    memset((char *)bytes + got, 0, (size_t)(count - got));
    return SQLITE_IOERR_SHORT_READ;
}

static int write_at(sqlite3_file *file, const void *bytes, int count, sqlite3_int64 offset)
{
    for (ssize_t done = 0, written; done < count; done += written) {
        written = pwrite(owner_of(file)->descriptor, (const char *)bytes + done,
                         (size_t)(count - done), offset + done);
        if (written < 0)
            return result_of(file, false);
    }
    return SQLITE_OK;
}

static int truncate_to(sqlite3_file *file, sqlite3_int64 size)
{
    return result_of(file, ftruncate(owner_of(file)->descriptor, size) == 0);
}

static int measure(sqlite3_file *file, sqlite3_int64 *size)
{
    *size = lseek(owner_of(file)->descriptor, 0, SEEK_END);
    return result_of(file, *size >= 0);
}

static int do_nothing(sqlite3_file *file UNUSED)
{
    return SQLITE_OK;
}

static int do_nothing_with(sqlite3_file *file UNUSED, int flags UNUSED)
{
    return SQLITE_OK;
}

static int know_no_control(sqlite3_file *file UNUSED, int control UNUSED, void *argument UNUSED)
{
    return SQLITE_NOTFOUND;
}

static int find_no_file(sqlite3_vfs *vfs UNUSED, const char *name UNUSED, int flags UNUSED,
                        int *found)
{
    *found = false;
    return SQLITE_OK;
}

static int keep_name(sqlite3_vfs *vfs UNUSED, const char *name, int size, char *out)
{
    snprintf(out, (size_t)size, "%s", name);
    return SQLITE_OK;
}

static int open_file(sqlite3_vfs *vfs, const char *name UNUSED, sqlite3_file *file, int flags,
                     int *granted)
{
    static const sqlite3_io_methods methods = {
        .iVersion = 1,
        .xClose = do_nothing,
        .xRead = read_at,
        .xWrite = write_at,
        .xTruncate = truncate_to,
        .xSync = do_nothing_with,
        .xFileSize = measure,
        .xLock = do_nothing_with,
        .xUnlock = do_nothing_with,
        .xFileControl = know_no_control,
        .xSectorSize = do_nothing,
        .xDeviceCharacteristics = do_nothing,
    };
    if (!(flags & SQLITE_OPEN_MAIN_DB))
        return SQLITE_CANTOPEN;
    *CONTAINER_OF(file, struct draft_file, file) =
        (struct draft_file){{&methods}, CONTAINER_OF(vfs, struct draft_vfs, vfs)};
    if (granted)
        *granted = flags;
    return SQLITE_OK;
}

static int copy_through(const char *vfs, struct store *store)
{
    sqlite3 *target;
    int result = sqlite3_open_v2("draft", &target, SQLITE_OPEN_READWRITE, vfs);
    if (result == SQLITE_OK)
        result = sqlite3_exec(target, "PRAGMA journal_mode = OFF", NULL, NULL, NULL);
    if (result == SQLITE_OK) {
        /* All in one step, which is one transaction. A server's commits go on beside it. */
        sqlite3_backup *backup = sqlite3_backup_init(target, "main", store->db, "main");
        result = backup ? sqlite3_backup_step(backup, -1) : sqlite3_errcode(target);
        sqlite3_backup_finish(backup);
    }
    sqlite3_close(target);
    return result;
}

static bool copy(const struct draft *draft, struct store *store, struct fb_error *error)
{
    struct draft_vfs own = {.vfs = *sqlite3_vfs_find(NULL), .descriptor = draft->descriptor};
    snprintf(own.name, sizeof own.name, "firebreak-draft-%d", draft->descriptor);
    own.vfs.zName = own.name;
    own.vfs.szOsFile = sizeof(struct draft_file);
    own.vfs.xOpen = open_file;
    own.vfs.xAccess = find_no_file;
    own.vfs.xFullPathname = keep_name;

    sqlite3_vfs_register(&own.vfs, false);
    int result = copy_through(own.name, store);
    sqlite3_vfs_unregister(&own.vfs);
    errno = own.cause;
    if (result == SQLITE_DONE)
        return true;
    return own.cause ? fb_fail_errno(error, draft->file)
                     : fb_fail(error, result == SQLITE_NOMEM ? FB_NO_MEMORY : FB_IO, "%s: %s",
                               store->file, sqlite3_errstr(result));
}

static bool create(struct draft *draft, struct fb_error *error)
{
    if (strlen(draft->file) >= PATH_MAX - 32)
        return fb_fail(error, FB_INVALID, "the copy's path is too long");
    char folder[PATH_MAX];
    draft->descriptor =
        open(fbi_folder_of(draft->file, folder), O_TMPFILE | O_RDWR | O_CLOEXEC, 0600);

    /* Backups often go to NFS or FAT, which have no files without names. */
    if (draft->descriptor < 0 && errno == EOPNOTSUPP) {
        snprintf(draft->name, sizeof draft->name, "%s.XXXXXX", draft->file);
        draft->descriptor = mkostemp(draft->name, O_CLOEXEC);
    }
    return draft->descriptor >= 0 || fb_fail_errno(error, draft->file);
}

bool fbi_draft_write(struct draft *draft, struct store *store, const char *file,
                     struct fb_error *error)
{
    static const char versions[] = {NO_LOG, NO_LOG};
    *draft = (struct draft){.file = file, .descriptor = -1};
    return create(draft, error) && copy(draft, store, error) &&
           ((pwrite(draft->descriptor, versions, sizeof versions, LOG_VERSION_AT) > 0 &&
             fsync(draft->descriptor) == 0) ||
            fb_fail_errno(error, file));
}

static bool link_as(const struct draft *draft, const char *name)
{
    char self[32];
    snprintf(self, sizeof self, "/proc/self/fd/%d", draft->descriptor);
    return linkat(AT_FDCWD, self, AT_FDCWD, name, AT_SYMLINK_FOLLOW) == 0;
}

static bool take_place(struct draft *draft)
{
    if (!*draft->name) {
        if (link_as(draft, draft->file))
            return true;

        /* A link replaces nothing, so the draft has another name for a moment. */
        struct stat status;
        if (errno != EEXIST || fstat(draft->descriptor, &status) != 0)
            return false;
        snprintf(draft->name, sizeof draft->name, "%s.%ju", draft->file, (uintmax_t)status.st_ino);
        if (!link_as(draft, draft->name)) {
            *draft->name = '\0';
            return false;
        }
    }
    return rename(draft->name, draft->file) == 0;
}

bool fbi_draft_publish(struct draft *draft, struct fb_error *error)
{
    if (!take_place(draft))
        return fb_fail_errno(error, draft->file);
    *draft->name = '\0';
    draft->is_in_place = true;
    return fbi_sync_folder_of(draft->file, error);
}

void fbi_draft_close(struct draft *draft)
{
    if (draft->descriptor < 0)
        return;
    if (*draft->name)
        unlink(draft->name);
    close(draft->descriptor);
}

/* -------------------------------------------------------------------------------------------------
 * Copying a store while a server may be writing to it. */

/* A store in use keeps a log, and a backup does not. */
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
    bool ok = store && fbi_check_outside_store(state, file, error) && may_replace(file, error) &&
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

/* The server's user is the folder's owner, unless that is root and the old store is another's. */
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

/* Once the draft is in place, `kept` is the old database's only name. There may have been none. */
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
    struct store *backup = fbi_check_outside_store(state, file, error)
                               ? open_backup(file, findings, &result->census, error)
                               : NULL;
    bool ok = backup && install(backup, state, result, error);
    fbi_store_close(backup);
    return ok;
}
