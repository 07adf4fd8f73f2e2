/* cache.h - the source that tries a map's compiled copy before its file. Any thread.
 *
 * Each map file has one copy, named by a hash of where the file and its archetypes are. An edit
 * replaces the copy, so the cache grows only with the number of maps. In checked blocks it holds:
 *
 *     | struct copy_head | the archetypes' path, the map's file, padding | the compiled map |
 *
 * A copy is written in place, with no lock and no sync. One that is unfinished, because its writer
 * is still at work or was killed, fails its checksums like any other damaged one. */
#ifndef COMMON_SOURCE_CACHE_H
#define COMMON_SOURCE_CACHE_H

#include <firebreak/cache.h>

#include "common/compiled/compiled.h"
#include "common/source/files.h"
#include "common/source/stamp.h"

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

/* Opens a copy to read, or returns -1. Only fbi_cache_close_copy() may close it. */
int fbi_cache_open_copy(int folder, const char *name);

/* `is_genuine` tells that it has read as a copy. If not, it may be a link to a store's file. */
void fbi_cache_close_copy(const struct file_source *files, int copy, bool is_genuine);

/* Returns the map from its copy, or NULL with no error set if it has no good one. The context's
 * name must be set. `*head` is then as the copy has it, and `*is_stamp_old` tells whether the copy
 * should be written again, so that later loads need not hash the text. */
struct map *fbi_cache_read(const struct file_source *files, const struct map_request *request,
                           const struct read_context *context, struct copy_head *head,
                           bool *is_stamp_old);

#endif
