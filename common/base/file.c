/* Reading a whole file, and finding, making and syncing folders. */
#include "common/base/file.h"

#include <errno.h>
#include <fcntl.h>
#include <libgen.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

bool fbi_read_all(int file, struct fb_buffer *out, size_t limit)
{
    char chunk[32768];
    ssize_t got;
    while ((got = TEMP_FAILURE_RETRY(read(file, chunk, sizeof chunk))) > 0) {
        fb_buffer_append(out, chunk, (size_t)got);
        if (out->failed || out->length > limit) {
            errno = out->failed ? ENOMEM : EFBIG;
            return false;
        }
    }
    return got == 0;
}

bool fbi_read_file(const char *path, struct fb_buffer *out, size_t limit, struct fb_error *error)
{
    int file = open(path, O_RDONLY | O_CLOEXEC);
    bool ok = (file >= 0 && fbi_read_all(file, out, limit)) || fb_fail_errno(error, path);
    if (file >= 0)
        close(file);
    return ok;
}

const char *fbi_folder_of(const char *path, char folder[PATH_MAX])
{
    snprintf(folder, PATH_MAX, "%s", path);
    const char *found = dirname(folder);
    return memmove(folder, found, strlen(found) + 1);
}

char *fbi_absolute_path(const char *path)
{
    char *here = path[0] == '/' ? strdup("") : getcwd(NULL, 0), *whole = NULL;
    if (here && asprintf(&whole, "%s%s%s", here, *here ? "/" : "", path) < 0)
        whole = NULL;
    free(here);
    for (size_t length = whole ? strlen(whole) : 0; length > 1 && whole[length - 1] == '/';)
        whole[--length] = '\0';
    return whole;
}

bool fbi_sync_folder_of(const char *path, struct fb_error *error)
{
    char name[PATH_MAX], text[128];
    int folder = open(fbi_folder_of(path, name), O_RDONLY | O_DIRECTORY | O_CLOEXEC);

    /* A folder that may be written but not read cannot be opened, so the whole system is synced. */
    if (folder < 0 && errno == EACCES) {
        sync();
        return true;
    }

    /* EINVAL is from a file system that has no way to sync a folder. */
    bool ok = (folder >= 0 && (TEMP_FAILURE_RETRY(fsync(folder)) == 0 || errno == EINVAL)) ||
              fb_fail(error, FB_IO, "%s: the folder cannot be synced to the disk: %s", name,
                      strerror_r(errno, text, sizeof text));
    if (folder >= 0)
        close(folder);
    return ok;
}

static bool give_to_owner_of(const char *above, const char *path, struct fb_error *error)
{
    struct stat status;
    return geteuid() != 0 ||
           (stat(above, &status) == 0 && lchown(path, status.st_uid, status.st_gid) == 0) ||
           errno == EPERM || errno == EINVAL || fb_fail_errno(error, path);
}

bool fbi_make_folder(const char *path, mode_t mode, bool give_away, struct fb_error *error)
{
    char above[PATH_MAX];
    struct stat status;
    if (stat(path, &status) == 0)
        return true;
    if (errno != ENOENT)
        return fb_fail_errno(error, path);
    if (!fbi_make_folder(fbi_folder_of(path, above), 0700, give_away, error))
        return false;
    if (mkdir(path, mode) != 0)
        return errno == EEXIST || fb_fail_errno(error, path);
    if ((!give_away || give_to_owner_of(above, path, error)) && fbi_sync_folder_of(path, error))
        return true;

    /* The folder is removed, or the next attempt would find it and assume that it had been
     * synced. */
    rmdir(path);
    return false;
}
