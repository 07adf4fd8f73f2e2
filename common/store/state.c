/* The state folder: making it, locking it, and finding the store in it. */
#include "common/store/connection.h"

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

/* Makes the folders that lead to `file`. They are private, as the store holds password hashes. */
static bool make_folders(char *file, struct fb_error *error)
{
    bool ok = true;
    for (char *slash = strchr(file + 1, '/'); ok && slash; slash = strchr(slash + 1, '/')) {
        *slash = '\0';
        ok = mkdir(file, 0700) == 0 || errno == EEXIST || fb_fail_errno(error, file);
        *slash = '/';
    }
    return ok;
}

/* The kernel drops the lock however the process ends, so there is never a stale one to clear. */
static int lock_folder(const char *folder, struct fb_error *error)
{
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

struct store *fbi_store_open_writer(const char *folder, const struct fb_warning_sink *warnings,
                                    struct fb_error *error)
{
    char file[PATH_MAX];
    if (!name_file(folder, file, error) || !make_folders(file, error))
        return NULL;
    int lock = lock_folder(folder, error);
    if (lock < 0)
        return NULL;

    (void)warnings;
    struct store *store = fbi_store_connect(file, true, error);
    if (store)
        store->lock = lock;
    else
        close(lock);
    return store;
}

struct store *fbi_store_open_reader(const char *folder, struct fb_error *error)
{
    char file[PATH_MAX];
    return name_file(folder, file, error) ? fbi_store_connect(file, false, error) : NULL;
}
