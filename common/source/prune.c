/* Removing the cache's copies that no load can use again. */
#include "common/source/cache.h"

#include "common/source/folder.h"

#include <dirent.h>
#include <errno.h>
#include <stdio.h>
#include <unistd.h>

/* A file with no head yet may be one that another process is about to write. */
enum { UNFINISHED_SECONDS = 60 };

static bool is_named_as_copy(const char *name)
{
    return strspn(name, "0123456789abcdef") == COPY_NAME_DIGITS &&
           strcmp(name + COPY_NAME_DIGITS, COPY_SUFFIX) == 0;
}

/* A file that this user may not see could still be there for another. */
static bool is_gone(const char *path)
{
    return access(path, F_OK) != 0 && (errno == ENOENT || errno == ENOTDIR);
}

/* The checksums are not tested, because their seed is known only to the copy's own world. */
static bool is_useless(int copy, const struct stat *status)
{
    struct {
        struct copy_head head;
        char origin[2 * PATH_MAX + FB_MAX_PATH];
    } start = {0};

    /* Two NULs are left at the end, whatever is read. */
    ssize_t got = pread(copy, &start, sizeof start - 2, 0);
    if (got <= (ssize_t)sizeof start.head)
        return got >= 0 && time(NULL) - status->st_mtime > UNFINISHED_SECONDS;
    return memcmp(start.head.magic, COPY_MAGIC, sizeof COPY_MAGIC) != 0 || is_gone(start.origin) ||
           is_gone(strchr(start.origin, '\0') + 1);
}

static void consider(const struct file_source *files, int folder, const char *name,
                     struct fb_cache_size *size)
{
    int copy = fbi_cache_open_copy(folder, name);
    if (copy < 0)
        return;
    struct stat status;
    if (fstat(copy, &status) == 0 && S_ISREG(status.st_mode)) {
        if (is_useless(copy, &status) && unlinkat(folder, name, 0) == 0) {
            size->removed++;
        } else {
            size->copies++;
            size->bytes += (uint64_t)status.st_blocks * S_BLKSIZE;
        }
    }
    fbi_cache_close_copy(files, copy, false);
}

bool fb_folder_prune_cache(const struct fb_folder *folder, struct fb_cache_size *size,
                           struct fb_error *error)
{
    *size = (struct fb_cache_size){0};
    const struct cache *cache = folder->files.cache;
    if (!cache)
        return fb_fail(error, FB_INVALID, "the folder has no cache");
    DIR *entries = opendir(cache->folder);
    if (!entries)
        return errno == ENOENT || fb_fail_errno(error, cache->folder);

    for (const struct dirent *entry; (entry = readdir(entries));)
        if (is_named_as_copy(entry->d_name))
            consider(&folder->files, dirfd(entries), entry->d_name, size);
    closedir(entries);
    return true;
}
