/* stamp.h - telling from a file's status that it has not changed, without reading it. Any thread.
 *
 * A program can keep a file's size and put back its mtime, but it cannot choose its ctime. */
#ifndef COMMON_SOURCE_STAMP_H
#define COMMON_SOURCE_STAMP_H

#include <stdbool.h>
#include <stdint.h>
#include <sys/stat.h>

/* The device is left out, because its number can change when the machine restarts. */
struct stamp {
    uint64_t inode, size;
    uint64_t modified, changed; /* In nanoseconds. */
};

/* What a file system's ctimes are worth. */
enum ctimes {
    CTIMES_MADE_UP,
    CTIMES_TRUE,
    CTIMES_TRUE_IF_FINE, /* It may be an image, whose maker chose times in whole seconds. */
};

enum stamp_trust {
    STAMP_TRUSTED,
    STAMP_TOO_NEW,    /* A further edit could still get the same ctime. */
    STAMP_UNRELIABLE, /* The file system is not known to keep a ctime by this machine's clock. */
};

struct stamp fbi_stamp_of(const struct stat *status);
bool fbi_stamps_equal(const struct stamp *a, const struct stamp *b);

/* Of the file system that `file` is on. */
enum ctimes fbi_stamp_ctimes(int file);

static inline bool is_true_ctime(enum ctimes ctimes, const struct stat *status)
{
    return ctimes == CTIMES_TRUE || (ctimes == CTIMES_TRUE_IF_FINE && status->st_ctim.tv_nsec != 0);
}

/* Whether any edit of `file` after the wall time `now`, in nanoseconds, would change its stamp. */
enum stamp_trust fbi_stamp_trust(int file, const struct stat *status, int64_t now);

#endif
