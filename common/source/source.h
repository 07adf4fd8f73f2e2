/* source.h - where a map's first state comes from. Any thread. */
#ifndef COMMON_SOURCE_SOURCE_H
#define COMMON_SOURCE_SOURCE_H

#include <firebreak/folder.h>
#include <firebreak/source.h>

#include "common/base/store_files.h"
#include "common/format/format.h"

#include <limits.h>
#include <pthread.h>

/* -------------------------------------------------------------------------------------------------
 * Where a map's first state comes from: its file, or a source that the host added.
 * A source never changes, so any thread may use it. */

/* All that a map's first state may depend on. Paths are resolved map paths. */
struct map_request {
    const char *path;
    const char *original;   /* The map to make. It differs from `path` only for a private copy. */
    const char *parameters; /* A level's, or NULL. */
    uint64_t seed;          /* Whatever uses it sets the map's `used_seed`. */
};

/* Each kind of source embeds this. */
struct source {
    bool (*has)(const struct source *source, const char *path);

    /* Returns the map with its `source_hash` set but no tails yet, or NULL with nothing left
     * allocated. It first writes what messages should call the map to `name`, which is where
     * `context->name` points. */
    struct map *(*make)(const struct source *source, const struct map_request *request,
                        char name[PATH_MAX], const struct read_context *context);
};

/* -------------------------------------------------------------------------------------------------
 * The store files that a world's folder must never open. Any thread.
 * common/base/store_files.h says why. */

/* The files of a store that this process has open. They change only under the list's lock. */
struct exclusion {
    struct store_files files;
    struct exclusion *next;
};

struct exclusions {
    pthread_mutex_t lock;
    struct exclusion *open_stores;

    /* A store that the host named as it opened the folder, and its files as they were then. */
    char state[PATH_MAX];
    struct store_files named;
};

/* `state` may be NULL. Returns NULL if memory ran out. */
struct exclusions *fbi_exclusions_create(const char *state);
void fbi_exclusions_destroy(struct exclusions *list);

/* The list borrows `exclusion` until it is removed. */
void fbi_exclusions_add(struct exclusions *list, struct exclusion *exclusion);
void fbi_exclusions_remove(struct exclusions *list, struct exclusion *exclusion);

bool fbi_exclusions_include(struct exclusions *list, const struct stat *file);

/* -------------------------------------------------------------------------------------------------
 * The source of published maps: the files in one folder.
 *
 * The folder is held open. If its name comes to lead elsewhere, as when a deploy switches a link,
 * every map still comes from the one that the archetypes belong to. */

struct file_source {
    struct source source;
    int folder_fd; /* Or -1. */
    struct exclusions *exclusions;
    struct cache *cache; /* Or NULL. With one, `source.make` is the cache's. */
    char folder[PATH_MAX - FB_MAX_PATH];
};

/* Makes a source with no folder. The caller then sets its other fields, and frees them. */
void fbi_files_init(struct file_source *files);

/* Both open a regular file for the caller to close, or return -1. Neither opens a store's file. The
 * second opens the file of a resolved map path, which must lie within the folder, and writes its
 * full name to `name`. */
int fbi_files_open(const struct file_source *files, const char *name, struct fb_error *error);
int fbi_files_open_map(const struct file_source *files, const char *path, char name[PATH_MAX],
                       struct fb_error *error);

void fbi_files_name_map(const struct file_source *files, const char *path, char name[PATH_MAX]);

/* The status of the file that fbi_files_open_map() would open. Returns false if there is none. */
bool fbi_files_stat_map(const struct file_source *files, const char *path, struct stat *status);

/* The source's `make`, which parses the map's text. */
struct map *fbi_files_read_map(const struct source *source, const struct map_request *request,
                               char name[PATH_MAX], const struct read_context *context);

/* Returns the map of a resolved map path with no objects, or NULL. The context needs no name and no
 * archetypes. */
struct map *fbi_files_read_header(const struct file_source *files, const char *path,
                                  const struct read_context *context);

/* -------------------------------------------------------------------------------------------------
 * A source that the host added. Its functions build maps through firebreak/source.h. */

struct host_source {
    struct source source;
    struct fb_source host;
    struct host_source *next; /* In its folder's list. */
    char prefix[];            /* A resolved map path. */
};

/* The caller frees the result with free(). Returns NULL if memory ran out. */
struct host_source *fbi_host_source_create(const char *prefix, const struct fb_source *host);

/* -------------------------------------------------------------------------------------------------
 * The source of random dungeons' levels: the generator, with a world's styles.
 * Any thread. */

/* `text` is the parameters from fb_dungeon_describe(), in this release or an earlier one. Returns
 * as a source's `make` does. */
struct map *fbi_dungeon_make(const struct file_source *files, const char *path, uint64_t seed,
                             const char *text, const struct read_context *context);

/* -------------------------------------------------------------------------------------------------
 * A map's first state, whichever kind of map it is. Any thread. */

/* The seed of the map at `path` after it has reset so many times. Stores depend on the result, so
 * it must never change. */
uint64_t fbi_map_seed(uint64_t store_seed, const char *path, int64_t resets);

/* Makes a level, a private copy or an ordinary map, and sets its lifetime. It is otherwise the same
 * as a source's `make`. The request's `original` is ignored. */
struct map *fbi_make_map(const struct fb_folder *folder, struct map_request request,
                         char name[PATH_MAX], const struct read_context *context);

#endif
