/* cache.h - the cache of compiled maps. Any thread. */
#ifndef COMMON_SOURCE_CACHE_H
#define COMMON_SOURCE_CACHE_H

#include <firebreak/cache.h>

#include "common/compiled/compiled.h"
#include "common/source/source.h"

#include <stdbool.h>
#include <stdint.h>
#include <sys/stat.h>

/* -------------------------------------------------------------------------------------------------
 * Telling from a file's status that it has not changed, without reading it. Any thread.
 *
 * A program can keep a file's size and put back its mtime, but it cannot choose its ctime. */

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

/* Whether any edit of `file` after the wall time `now`, in nanoseconds, would change its stamp. */
enum stamp_trust fbi_stamp_trust(int file, const struct stat *status, int64_t now);

/* -------------------------------------------------------------------------------------------------
 * The source that tries a map's compiled copy before its file. Any thread.
 *
 * Each map file has one copy, named by a hash of where the file and its archetypes are. An edit
 * replaces the copy, so the cache grows only with the number of maps. In checked blocks it holds:
 *
 *     | struct copy_head | the archetypes' path, the map's file, padding | the compiled map |
 *
 * A copy is written in place, with no lock and no sync. One that is unfinished, because its writer
 * is still at work or was killed, fails its checksums like any other damaged one. */

/* These two never change, so that any release can prune the copies of any other. */
#define COPY_MAGIC "fb-copy"
#define COPY_SUFFIX ".fbc"

enum { COPY_NAME_DIGITS = 16, COPY_NAME_SIZE = COPY_NAME_DIGITS + sizeof COPY_SUFFIX };

/* Nor does this, for the same reason. */
struct copy_head {
    char magic[sizeof COPY_MAGIC];
    uint32_t origin_bytes; /* Of the two paths that follow, with their NULs and the padding. */
    uint32_t trust;        /* An enum stamp_trust. */
    struct stamp stamp;
    uint64_t source_hash;
};

struct cache {
    uint64_t world_hash;  /* Of `archetypes` and `maps`. */
    uint64_t fingerprint; /* Of the archetypes and the program. */
    _Atomic uint64_t hits, misses, written;
    char *folder, *archetypes, *maps; /* Absolute paths. */
    int folder_fd; /* Leads to the folder, if that was there at the last miss. Never -1. */

    /* The file system of the maps' folder. That is held open, so no other can get its number. */
    dev_t device;
    enum ctimes ctimes;
};

/* Accepts NULL. */
void fbi_cache_free(struct cache *cache);

/* Sets `name` to that of the copy of the map at `path`. Returns the seed of its blocks. */
uint64_t fbi_cache_locate(const struct cache *cache, const char *path, char name[COPY_NAME_SIZE]);

#endif
