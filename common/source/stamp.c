#include "common/source/stamp.h"

#include <linux/magic.h>
#include <sys/statvfs.h>
#include <sys/vfs.h>

#define SECOND INT64_C(1000000000)

/* The kernel dates a change by its last timer tick, which is up to 10 ms behind, and before it
 * copies the data. A file system with whole seconds needs more. */
#define FINE_MARGIN (SECOND / 10)
#define COARSE_MARGIN (2 * SECOND)

enum { ZFS_MAGIC = 0x2FC12FC1 };

static uint64_t nanoseconds(struct timespec time)
{
    return (uint64_t)time.tv_sec * SECOND + (uint64_t)time.tv_nsec;
}

struct stamp fbi_stamp_of(const struct stat *status)
{
    return (struct stamp){status->st_ino, (uint64_t)status->st_size, nanoseconds(status->st_mtim),
                          nanoseconds(status->st_ctim)};
}

bool fbi_stamps_equal(const struct stamp *a, const struct stamp *b)
{
    return a->inode == b->inode && a->size == b->size && a->modified == b->modified &&
           a->changed == b->changed;
}

/* FAT, SquashFS and many FUSE drivers make a ctime up, and a network's comes from another clock.
 * overlayfs passes on the ctime of a layer, which may be any of those. */
enum ctimes fbi_stamp_ctimes(int file)
{
    struct statfs system;
    if (fstatfs(file, &system) != 0)
        return CTIMES_MADE_UP;
    switch ((uint32_t)system.f_type) {
    case BTRFS_SUPER_MAGIC:
    case EXT4_SUPER_MAGIC:
    case F2FS_SUPER_MAGIC:
    case TMPFS_MAGIC:
    case XFS_SUPER_MAGIC:
    case ZFS_MAGIC:
        return system.f_flags & ST_RDONLY ? CTIMES_TRUE_IF_FINE : CTIMES_TRUE;
    default:
        return CTIMES_MADE_UP;
    }
}

enum stamp_trust fbi_stamp_trust(int file, const struct stat *status, int64_t now)
{
    if (!is_true_ctime(fbi_stamp_ctimes(file), status))
        return STAMP_UNRELIABLE;
    int64_t age = (int64_t)((uint64_t)now - nanoseconds(status->st_ctim));
    return age < (status->st_ctim.tv_nsec ? FINE_MARGIN : COARSE_MARGIN) ? STAMP_TOO_NEW
                                                                         : STAMP_TRUSTED;
}
