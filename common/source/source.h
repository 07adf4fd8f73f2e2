/* source.h - a world's folder, and the sources that give each map its first state.
 *
 * A map's path decides its source: the map's file, a function that the host added, or the dungeon
 * generator. The folder owns its sources, archetypes and cache. They do not change once a world or
 * a loader is open on it, so any thread may use them. A map that a source returns is the
 * caller's. */
#ifndef COMMON_SOURCE_SOURCE_H
#define COMMON_SOURCE_SOURCE_H

#include <firebreak/folder.h>
#include <firebreak/source.h>

#include "common/base/store_files.h"
#include "common/format/format.h"
#include "common/object/treasures.h"

#include <limits.h>
#include <pthread.h>

/* All that a map's first state may depend on. Paths are resolved map paths. */
struct map_request {
    const char *path;
    const char *original;   /* The map to make. It differs from `path` only for a private copy. */
    const char *parameters; /* A level's, or NULL. */
    uint64_t seed;          /* A source that uses the seed sets the map's `used_seed`. */
};

/* The methods of a source. Each kind of source embeds this struct. */
struct source {
    bool (*has)(const struct source *source, const char *path);

    /* Returns the map with its `source_hash` set but no tails yet, or NULL with nothing left
     * allocated. It first writes what messages should call the map to `name`, which is where
     * `context->name` points. */
    struct map *(*make)(const struct source *source, const struct map_request *request,
                        char name[PATH_MAX], const struct read_context *context);
};

/* The files of a store that this process has open. They change only under the lock of the list. */
struct exclusion {
    struct store_files files;
    struct exclusion *next;
};

/* The store files that a folder must never open; common/base/store_files.h says why. */
struct exclusions {
    pthread_mutex_t lock;
    struct exclusion *open_stores;

    /* A store that the host named as it opened the folder, and its files as they were then. */
    char state[PATH_MAX];
    struct store_files named;
};

/* The source of published maps: the files in one folder. The folder is held open. If its name comes
 * to lead elsewhere, as when a deploy switches a link, maps still come from the folder that the
 * archetypes were read for. */
struct file_source {
    struct source source;
    int folder_fd; /* Or -1. */
    struct exclusions *exclusions;
    struct cache *cache; /* Or NULL. With one, `source.make` is the cache's. */
    char folder[PATH_MAX - FB_MAX_PATH];
};

/* A source that the host added; see host.c. */
struct host_source {
    struct source source;
    struct fb_source host;
    struct host_source *next; /* In its folder's list. */
    char prefix[];            /* A resolved map path. */
};

/* Where a world's archetypes are. The files that come with them lie in the same place. */
struct assets {
    char path[PATH_MAX]; /* Of the file of archetypes, or of the tree. */
    bool is_tree;
};

struct fb_folder {
    struct fb_archetypes *archetypes;
    struct treasures *treasures; /* Or NULL. */
    struct assets assets;
    struct file_source files;
    struct host_source *added; /* A list. */
};

/* -------------------------------------------------------------------------------------------------
 * source.c: choosing a map's source, and the source of published maps. */

/* The source of a resolved map path. It is never NULL, and lasts as long as the folder. */
const struct source *fbi_folder_source(const struct fb_folder *folder, const char *path);

/* The seed of the map at `path` after it has reset `resets` times. Stores depend on the result, so
 * it must never change. */
uint64_t fbi_map_seed(uint64_t store_seed, const char *path, int64_t resets);

/* Makes a level, a private copy or an ordinary map, and sets its lifetime. Its result and `name`
 * are as for a source's `make`. The request's `original` is ignored. */
struct map *fbi_make_map(const struct fb_folder *folder, struct map_request request,
                         char name[PATH_MAX], const struct read_context *context);

/* Makes a source with no folder. The caller then sets its other fields, and frees them. */
void fbi_files_init(struct file_source *files);

/* Returns a path that leads to the folder now. That is its name, unless it has been moved, and then
 * its new name is written to `moved`. Returns NULL, with errno set, if it cannot be found. */
const char *fbi_files_find_folder(const struct file_source *files, char moved[PATH_MAX]);

/* These open a regular file for the caller to close, or return -1. They never open a store's file.
 * fbi_files_open_map() opens the file of a resolved map path, which must lie within the folder, and
 * writes the file's full name to `name`. */
int fbi_files_open(const struct file_source *files, const char *name, struct fb_error *error);
int fbi_files_open_map(const struct file_source *files, const char *path, char name[PATH_MAX],
                       struct fb_error *error);

/* Writes the full name of a map's file to `name`. */
void fbi_files_name_map(const struct file_source *files, const char *path, char name[PATH_MAX]);

/* The status of the file that fbi_files_open_map() would open. Returns false if there is none. */
bool fbi_files_stat_map(const struct file_source *files, const char *path, struct stat *status);

/* The source's `make`, which parses the map's text. */
struct map *fbi_files_read_map(const struct source *source, const struct map_request *request,
                               char name[PATH_MAX], const struct read_context *context);

/* The same, but `parse` is called in place of fbi_read_map(), unless it is NULL. */
typedef struct map *map_parser(const struct file_source *files, const struct map_request *request,
                               int file, const struct read_context *context);
struct map *fbi_files_parse_map(const struct file_source *files, const struct map_request *request,
                                char name[PATH_MAX], const struct read_context *context,
                                map_parser *parse);

/* Reads only the header of a map's file, and returns a map with no objects, or NULL. The context
 * needs no name and no archetypes. */
struct map *fbi_files_read_header(const struct file_source *files, const char *path,
                                  const struct read_context *context);

/* -------------------------------------------------------------------------------------------------
 * folder.c: keeping a folder away from the store. */

/* The list borrows `exclusion` until it is removed. */
void fbi_exclusions_add(struct exclusions *list, struct exclusion *exclusion);
void fbi_exclusions_remove(struct exclusions *list, struct exclusion *exclusion);

bool fbi_exclusions_include(struct exclusions *list, const struct stat *file);

/* -------------------------------------------------------------------------------------------------
 * assets.c: the files that come with the maps. */

/* Sets the folder's `assets` and `archetypes`. `world` is the world's folder, and `archetypes` is
 * as for fb_folder_open_with_archetypes(). After a failure the folder is only fit to be closed. */
bool fbi_folder_read_archetypes(struct fb_folder *folder, const char *world, const char *archetypes,
                                const struct fb_warning_sink *warnings, struct fb_error *error);

/* -------------------------------------------------------------------------------------------------
 * dungeon.c: the source of random dungeons' levels. */

/* `text` is the parameters from fb_dungeon_describe(), in this release or an earlier one. Returns
 * as a source's `make` does. */
struct map *fbi_dungeon_make(const struct file_source *files, const char *path, uint64_t seed,
                             const char *text, const struct read_context *context);

#endif
