/* cache.h - the cache of compiled maps. The folder owns it, and any thread may use it.
 *
 * Each map file has one copy, named by a hash of where the file and its archetypes are. An edit
 * replaces the copy, so the cache grows only with the number of maps. In checked blocks it holds:
 *
 *     | struct copy_head | the archetypes' path, the map's file, padding | the compiled map |
 *
 * A copy is written in place, with no lock and no sync. A copy that is unfinished, because its
 * writer is still at work or was killed, fails its checksums like any other damaged copy. A bad
 * copy is never an error: the load parses the text instead. */
#ifndef COMMON_SOURCE_CACHE_H
#define COMMON_SOURCE_CACHE_H

#include <firebreak/cache.h>

#include "common/compiled/compiled.h"
#include "common/source/source.h"

/* A *stamp* is the part of a file's status that shows, without reading the file, that it has not
 * changed. A program can keep a file's size and put back its mtime, but cannot choose its ctime.
 * The device is left out, because its number can change when the machine restarts. */
struct stamp {
    uint64_t inode, size;
    uint64_t modified, changed; /* In nanoseconds. */
};

/* Whether a file system's ctimes can be trusted. */
enum ctimes {
    CTIMES_MADE_UP,
    CTIMES_TRUE,
    CTIMES_TRUE_IF_FINE, /* It is read-only, so whole seconds may be an image's made-up times. */
};

enum stamp_trust {
    STAMP_TRUSTED,
    STAMP_TOO_NEW,    /* A further edit could still get the same ctime. */
    STAMP_UNRELIABLE, /* The file system is not known to keep a ctime by this machine's clock. */
};

struct stamp fbi_stamp_of(const struct stat *status);

/* Whether any edit of `file` after the wall time `now`, in nanoseconds, would change its stamp. */
enum stamp_trust fbi_stamp_trust(int file, const struct stat *status, int64_t now);

/* The magic, the suffix and struct copy_head never change, so that any release can prune the copies
 * of any other. */
#define COPY_MAGIC "fb-copy"
#define COPY_SUFFIX ".fbc"

enum { COPY_NAME_DIGITS = 16, COPY_NAME_SIZE = COPY_NAME_DIGITS + sizeof COPY_SUFFIX };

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
    _Atomic size_t draft_bytes;       /* Of all wanted copies. */
    _Atomic bool is_unwritable;       /* The last write failed. */
    char *folder, *archetypes, *maps; /* Absolute paths. */
    int folder_fd; /* Open on the folder as of the last miss, or on `/` if there was none yet. */

    /* The file system of the maps' folder. That folder is held open, so no other file system can be
     * given the same device number. */
    dev_t device;
    enum ctimes ctimes;
};

/* Accepts NULL. */
void fbi_cache_free(struct cache *cache);

/* Sets `name` to that of the copy of the map at `path`. Returns the seed of its blocks. */
uint64_t fbi_cache_locate(const struct cache *cache, const char *path, char name[COPY_NAME_SIZE]);

/* A copy that a load wants written. If the load parsed the map, it usually has a draft, so that the
 * text is not parsed again. Without one, its map is compiled from the file. */
struct wanted_copy {
    struct cache *cache;
    bool has_draft;
    struct draft draft; /* Its content begins with the head and the paths. */
    size_t counted;     /* Its part of the cache's `draft_bytes`. */
    char path[];
};

/* A read's `uncompiled` is a list of pointers to wanted copies, and owns them. */
static inline size_t wanted_count(const struct fb_buffer *list)
{
    return list->length / sizeof(struct wanted_copy *);
}

static inline struct wanted_copy *wanted_at(const struct fb_buffer *list, size_t index)
{
    return ((struct wanted_copy **)(void *)list->data)[index];
}

/* Writes the copy, and frees its draft. */
enum fb_compiled fbi_wanted_write(const struct fb_folder *folder, struct wanted_copy *wanted,
                                  struct fb_error *error);

/* What a world or a loader says of FB_COMPILED_UNWRITABLE, with the cause. */
#define UNWRITABLE_WARNING \
    "cannot write the cache: %s; maps load from their text, which is only slower"

/* Frees the copies and the list, which is left empty. */
void fbi_wanted_free_all(struct fb_buffer *list);

#endif
