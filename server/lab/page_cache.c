#include "server/lab/page_cache.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

/* A page that the kernel is busy with is passed over, so a first try may leave some. */
enum { TRIES = 20, PAUSE_US = 10000 };

/* The kernel tells the truth only to those who could write the file. For others this gives 0. */
static size_t pages_cached(int file, const char *path)
{
    struct stat status;
    if (fstat(file, &status) != 0 || (status.st_uid != geteuid() && access(path, W_OK) != 0))
        return 0;
    size_t size = (size_t)status.st_size, page = (size_t)getpagesize(), cached = 0;
    size_t pages = (size + page - 1) / page;
    void *memory = mmap(NULL, size, PROT_READ, MAP_SHARED, file, 0);
    if (memory == MAP_FAILED)
        return 0;
    unsigned char *states = malloc(pages);
    if (states && mincore(memory, size, states) == 0)
        for (size_t i = 0; i < pages; i++)
            cached += states[i] & 1;
    free(states);
    munmap(memory, size);
    return cached;
}

bool page_cache_evict(const char *path, struct fb_error *error)
{
    int file = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    if (file < 0)
        return errno == ENOENT || fb_fail_errno(error, path);

    /* A page that has yet to be written cannot be dropped. */
    fdatasync(file);
    bool is_out = false;
    for (int i = 0; i < TRIES && !is_out; i++) {
        posix_fadvise(file, 0, 0, POSIX_FADV_DONTNEED);
        is_out = pages_cached(file, path) == 0;
        if (!is_out)
            usleep(PAUSE_US);
    }
    close(file);
    return is_out || fb_fail(error, FB_IO,
                             "%s: it stays in memory, so no load of it is cold; the world and "
                             "$TMPDIR must be on a disk",
                             path);
}
