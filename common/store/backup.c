/* Copying a store while a server may be writing to it. */
#include <firebreak/store.h>

#include "common/store/connection.h"
#include "common/store/salvage.h"

#include <fcntl.h>
#include <libgen.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

/* Bytes of SQLite's file header. A store in use keeps a log, and a backup does not. */
enum { HEADER_SIZE = 100, LOG_VERSION_AT = 18, NO_LOG = 1, APPLICATION_AT = 68 };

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

static bool copy(struct store *store, const char *draft, const char *file, struct fb_error *error)
{
    sqlite3 *target;
    int result = sqlite3_open_v2(draft, &target, SQLITE_OPEN_READWRITE, NULL);
    sqlite3_backup *backup =
        result == SQLITE_OK ? sqlite3_backup_init(target, "main", store->db, "main") : NULL;

    /* All in one step, which is one transaction. The server's commits go on beside it. */
    result = backup ? sqlite3_backup_step(backup, -1) : sqlite3_errcode(target);
    sqlite3_backup_finish(backup);
    if (result == SQLITE_DONE)
        result = sqlite3_exec(target, "PRAGMA journal_mode = DELETE", NULL, NULL, NULL);
    sqlite3_close(target);
    return result == SQLITE_OK || fb_fail(error, FB_IO, "%s: %s", file, sqlite3_errstr(result));
}

static void sync_folder_of(char *path)
{
    int folder = open(dirname(path), O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    if (folder >= 0) {
        fsync(folder);
        close(folder);
    }
}

static bool back_up(struct store *store, const char *file, struct fb_error *error)
{
    char draft[PATH_MAX];
    if (snprintf(draft, sizeof draft, "%s.XXXXXX", file) >= PATH_MAX - 16)
        return fb_fail(error, FB_INVALID, "the backup's path is too long");
    int descriptor = mkostemp(draft, O_CLOEXEC);
    if (descriptor < 0)
        return fb_fail_errno(error, file);

    bool ok = copy(store, draft, file, error) &&
              ((fsync(descriptor) == 0 && rename(draft, file) == 0) || fb_fail_errno(error, file));
    close(descriptor);
    if (ok)
        sync_folder_of(draft);
    else
        fbi_store_unlink(draft);
    return ok;
}

bool fb_store_backup(const char *state, const char *file, struct fb_error *error)
{
    /* A good backup must not be replaced by a copy of a damaged store. */
    struct store *store = may_replace(file, error) ? fbi_store_open_reader(state, error) : NULL;
    bool ok = store && fbi_store_check(store, NULL, error) && back_up(store, file, error);
    fbi_store_close(store);
    return ok;
}
