#include "common/source/folder.h"

#include "common/base/containers.h"
#include "common/map/map.h"
#include "common/object/archetype.h"
#include "common/source/cache.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

struct archetype_reading {
    struct fb_folder *folder;
    struct read_context context;
};

static bool read_archetype_file(void *context, const char *name, int file,
                                struct fb_error *error UNUSED)
{
    struct archetype_reading *reading = context;
    reading->context.name = name;
    return fbi_read_archetypes(&reading->context, file, reading->folder->archetypes,
                               reading->folder->assets.is_tree);
}

/* Maps may lie among the archetypes, and one may have this file's name. */
static bool read_artifact_file(void *context, const char *name, int file, struct fb_error *error)
{
    struct archetype_reading *reading = context;
    if (fbi_read_is_map(reading->context.reader, file))
        return true;
    if (lseek(file, 0, SEEK_SET) != 0)
        return fb_fail_errno(error, name);
    reading->context.name = name;
    return fbi_read_artifacts(&reading->context, file, reading->folder->archetypes);
}

static bool read_archetypes(struct fb_folder *folder, const struct fb_warning_sink *warnings,
                            struct fb_error *error)
{
    struct archetype_reading reading = {
        folder, {.reader = fbi_reader_create(), .warnings = warnings, .error = error}};
    folder->archetypes = fbi_archetypes_create();
    bool ok = reading.context.reader && folder->archetypes
                  ? fb_folder_read_assets(folder, FB_ASSET_ARCHETYPES, read_archetype_file,
                                          &reading, error)
                  : fb_fail_memory(error);
    ok = ok &&
         fb_folder_read_assets(folder, FB_ASSET_ARTIFACTS, read_artifact_file, &reading, error);
    fbi_reader_destroy(reading.context.reader);
    if (ok && fb_archetypes_count(folder->archetypes) == 1)
        return fb_fail(error, FB_NOT_FOUND,
                       "%s: it holds neither the file `archetypes` nor archetypes in *.arc files",
                       folder->assets.path);
    return ok;
}

static bool open_folder(struct fb_folder *folder, const char *path, const char *archetypes,
                        const struct fb_warning_sink *warnings, struct fb_error *error)
{
    size_t length = strlen(path);
    while (length > 1 && path[length - 1] == '/')
        length--;
    if (length + sizeof "/maps" > sizeof folder->files.folder)
        return fb_fail(error, FB_INVALID, "the world folder's path is too long");
    memcpy(folder->files.folder, path, length);
    if (!fbi_assets_locate(&folder->assets, path, archetypes, error) ||
        !read_archetypes(folder, warnings, error))
        return false;

    memcpy(folder->files.folder + length, "/maps", sizeof "/maps");
    folder->files.folder_fd = open(folder->files.folder, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    if (folder->files.folder_fd < 0 && (errno == ENOENT || errno == ENOTDIR)) {
        folder->files.folder[length] = '\0';
        folder->files.folder_fd = open(folder->files.folder, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    }
    return folder->files.folder_fd >= 0 || fb_fail_errno(error, folder->files.folder);
}

struct fb_folder *fb_folder_open(const char *path, const struct fb_warning_sink *warnings,
                                 struct fb_error *error)
{
    return fb_folder_open_excluding(path, NULL, warnings, error);
}

struct fb_folder *fb_folder_open_excluding(const char *path, const char *state,
                                           const struct fb_warning_sink *warnings,
                                           struct fb_error *error)
{
    return fb_folder_open_with_archetypes(path, NULL, state, warnings, error);
}

struct fb_folder *fb_folder_open_with_archetypes(const char *path, const char *archetypes,
                                                 const char *state,
                                                 const struct fb_warning_sink *warnings,
                                                 struct fb_error *error)
{
    struct fb_folder *folder = calloc(1, sizeof *folder);
    if (!folder) {
        fb_fail_memory(error);
        return NULL;
    }
    fbi_files_init(&folder->files);
    folder->files.exclusions = fbi_exclusions_create(state);
    if (folder->files.exclusions ? open_folder(folder, path, archetypes, warnings, error)
                                 : fb_fail_memory(error))
        return folder;
    fb_folder_close(folder);
    return NULL;
}

void fb_folder_close(struct fb_folder *folder)
{
    if (!folder)
        return;
    if (folder->files.folder_fd >= 0)
        close(folder->files.folder_fd);
    struct host_source *source, *next;
    LL_FOREACH_SAFE (folder->added, source, next)
        free(source);
    fbi_cache_free(folder->files.cache);
    fbi_exclusions_destroy(folder->files.exclusions);
    fbi_treasures_free(folder->treasures);
    fb_archetypes_free(folder->archetypes);
    free(folder);
}

const struct fb_archetypes *fb_folder_archetypes(const struct fb_folder *folder)
{
    return folder->archetypes;
}

const char *fb_folder_archetypes_path(const struct fb_folder *folder)
{
    return folder->assets.path;
}

bool fb_folder_read_assets(const struct fb_folder *folder, enum fb_asset asset,
                           fb_asset_reader *read, void *context, struct fb_error *error)
{
    return fbi_assets_read(&folder->assets, &folder->files, asset, read, context, error);
}

const char *fb_folder_maps(const struct fb_folder *folder)
{
    return folder->files.folder;
}

bool fb_folder_add_source(struct fb_folder *folder, const char *prefix,
                          const struct fb_source *source, struct fb_error *error)
{
    char resolved[FB_MAX_PATH];
    if (prefix[0] != '/' || !fb_path_resolve("/", prefix, resolved))
        return fb_fail(error, FB_INVALID,
                       "a source's prefix must begin with `/` and be at most %d bytes long",
                       FB_MAX_PATH - 1);
    if (!source->build)
        return fb_fail(error, FB_INVALID, "the source for %s has no `build` function", resolved);
    struct host_source *added;
    LL_FOREACH (folder->added, added)
        if (strcmp(added->prefix, resolved) == 0)
            return fb_fail(error, FB_INVALID, "%s has a source already", resolved);

    added = fbi_host_source_create(resolved, source);
    if (!added)
        return fb_fail_memory(error);
    LL_PREPEND(folder->added, added);
    return true;
}

const struct source *fbi_folder_source(const struct fb_folder *folder, const char *path)
{
    const struct host_source *best = NULL, *added;
    LL_FOREACH (folder->added, added)
        if (fbi_path_is_under(path, added->prefix) &&
            (!best || fbi_path_is_under(added->prefix, best->prefix)))
            best = added;
    return best ? &best->source : &folder->files.source;
}

bool fb_folder_has(const struct fb_folder *folder, const char *map_path)
{
    char path[FB_MAX_PATH];
    if (!fb_path_resolve("/", map_path, path))
        return false;
    const struct source *source = fbi_folder_source(folder, path);
    if (source->has(source, path))
        return true;
    const char *original = fb_path_split_private(path, NULL);
    source = original ? fbi_folder_source(folder, original) : NULL;
    return source && source->has(source, original);
}
