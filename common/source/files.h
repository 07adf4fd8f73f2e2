/* files.h - the source of published maps: the files in one folder.
 *
 * The folder is held open. If its name comes to lead elsewhere, as when a deploy switches a link,
 * every map still comes from the one that the archetypes belong to. */
#ifndef COMMON_SOURCE_FILES_H
#define COMMON_SOURCE_FILES_H

#include "common/source/exclusions.h"
#include "common/source/source.h"

struct file_source {
    struct source source;
    int folder_fd; /* Or -1. */
    struct exclusions *exclusions;
    struct cache *cache; /* Or NULL. With one, `source.make` is the cache's. */
    char folder[PATH_MAX - FB_MAX_PATH];
};

/* Makes a source with no folder. The caller then sets its other fields, and frees them. */
void fbi_files_init(struct file_source *files);

/* A path that leads to the folder now: its name if that still does, and else `moved`. Returns NULL,
 * with errno set, if it has been deleted or cannot be found. */
const char *fbi_files_find_folder(const struct file_source *files, char moved[PATH_MAX]);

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

#endif
