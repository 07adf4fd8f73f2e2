/* The state folder: making it, locking it, and finding the store in it. */
#include "common/store/connection.h"
#include "common/store/read.h"
#include "common/store/salvage.h"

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
static struct store *connect_if_sound(const char *file, struct fb_error *error)
{
    struct store *probe = fbi_store_connect(file, false, error);
    bool sound =
        probe ? fbi_store_check(probe, NULL, error) : is_missing(file) && create(file, error);
    fbi_store_close(probe);
    return sound ? fbi_store_connect(file, true, error) : NULL;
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

    struct store *store = connect_if_sound(file, error);
    if (!store && error->status == FB_DAMAGED) {
        struct fb_error cause = *error;
        if (fbi_store_salvage(file, cause.message + strlen(file) + strlen(": "), warnings, error))
            store = connect_if_sound(file, error);
    }
    if (!store) {
        close(lock);
        return NULL;
    }

    struct stat status = {0};
    fstatat(lock, STORE_FILE_NAME, &status, 0);
    store->lock = lock;
    store->inode = status.st_ino;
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
