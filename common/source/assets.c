/* Finding and reading the files that come with a world's maps: archetypes, animations and
 * treasure lists. */
#include <firebreak/assets.h>
#include <firebreak/treasure.h>

#include "common/base/util.h"
#include "common/format/format.h"
#include "common/source/folder.h"

#include <errno.h>
#include <fnmatch.h>
#include <fts.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

/* -------------------------------------------------------------------------------------------------
 * Where a world's archetypes are, and so where the files that come with them are. */

static const struct file_names {
    const char *collected;
    const char *packed;   /* What replaces the `.arc` of a packed file such as crossfire.arc. */
    const char *loose[2]; /* Patterns for the files of a tree. */
} file_names[] = {
    [FB_ASSET_ARCHETYPES] = {"archetypes", ".arc", {"*.arc"}},
    [FB_ASSET_TREASURES] = {"treasures", ".trs", {"*.trs"}},
    [FB_ASSET_ANIMATIONS] = {"animations", ".face", {"*.face"}},
    [FB_ASSET_PICTURES] = {"crossfire.0", ".tar", {"*.base.*.png", "*.tar"}},
    [FB_ASSET_ARTIFACTS] = {"artifacts", ".artifacts", {"artifacts", "*.artifacts"}},
};

struct reading {
    const struct file_source *files;
    const struct file_names *names;
    fb_asset_reader *read;
    void *context;
    struct fb_error *error;
};

bool fbi_assets_locate(struct assets *assets, const char *world, const char *archetypes,
                       struct fb_error *error)
{
    const char *given = archetypes ? archetypes : world;
    size_t length = strlen(given);
    while (length > 1 && given[length - 1] == '/')
        length--;
    if (length + sizeof "/archetypes" > sizeof assets->path)
        return fb_fail(error, FB_INVALID, "the path of the archetypes is too long");
    snprintf(assets->path, sizeof assets->path, "%.*s/archetypes", (int)length, given);

    struct stat status;
    if (!archetypes || (stat(assets->path, &status) == 0 && !S_ISDIR(status.st_mode)))
        return true;
    assets->path[length] = '\0';
    if (stat(assets->path, &status) != 0)
        return fb_fail_errno(error, assets->path);
    assets->is_tree = S_ISDIR(status.st_mode);
    return true;
}

static bool read_file(const struct reading *reading, const char *name)
{
    int file = fbi_files_open(reading->files, name, reading->error);
    if (file < 0)
        return false;
    bool ok = reading->read(reading->context, name, file, reading->error);
    close(file);
    return ok;
}

/* Maps may lie beside the archetypes, and a map or a folder of them may have any name. */
static bool is_absent(const struct reading *reading, const char *name)
{
    struct fb_error error;
    int file = fbi_files_open(reading->files, name, &error);
    if (file < 0)
        return error.status == FB_NOT_FOUND;
    char start[sizeof "arch map"] = "";
    bool is_map = read(file, start, sizeof start - 1) > 0 && strcmp(start, "arch map") == 0;
    close(file);
    return is_map;
}

static bool read_beside(const struct reading *reading, const char *archetypes)
{
    char name[PATH_MAX + sizeof "crossfire.0"];
    if (fnmatch("*.arc", archetypes, 0) == 0) {
        int stem = (int)(strrchr(archetypes, '.') - archetypes);
        snprintf(name, sizeof name, "%.*s%s", stem, archetypes, reading->names->packed);
        if (access(name, F_OK) == 0)
            return read_file(reading, name);
    }
    const char *slash = strrchr(archetypes, '/');
    snprintf(name, sizeof name, "%.*s%s", slash ? (int)(slash - archetypes) + 1 : 0, archetypes,
             reading->names->collected);
    return is_absent(reading, name) || read_file(reading, name);
}

static bool is_folder(const FTSENT *entry)
{
    return entry->fts_info == FTS_D || entry->fts_info == FTS_DC;
}

static int files_first(const FTSENT **left, const FTSENT **right)
{
    int order = is_folder(*left) - is_folder(*right);
    return order ? order : strcmp((*left)->fts_name, (*right)->fts_name);
}

static bool is_passed_over(const FTSENT *entry)
{
    const char *name = entry->fts_name;
    return entry->fts_level > FTS_ROOTLEVEL &&
           (name[0] == '.' || strcmp(name, "dev") == 0 || strcmp(name, "trashbin") == 0);
}

static bool is_wanted(const struct file_names *names, const char *name)
{
    for (size_t i = 0; i < COUNT_OF(names->loose) && names->loose[i]; i++)
        if (fnmatch(names->loose[i], name, 0) == 0)
            return true;
    return false;
}

static bool read_entries(const struct reading *reading, FTS *tree, const char *root)
{
    for (FTSENT *entry; (entry = fts_read(tree));) {
        if (is_passed_over(entry)) {
            fts_set(tree, entry, FTS_SKIP);
        } else if (entry->fts_info == FTS_DNR || entry->fts_info == FTS_ERR) {
            errno = entry->fts_errno;
            return fb_fail_errno(reading->error, entry->fts_path);
        } else if (!is_folder(entry) && entry->fts_info != FTS_DP &&
                   is_wanted(reading->names, entry->fts_name) &&
                   !read_file(reading, entry->fts_path)) {
            return false;
        }
    }
    return errno == 0 || fb_fail_errno(reading->error, root);
}

/* Links are followed, since a tree is often put together from several checkouts. */
static bool read_tree(const struct reading *reading, const char *root)
{
    FTS *tree = fts_open((char *[]){(char *)root, NULL}, FTS_LOGICAL | FTS_NOCHDIR, files_first);
    if (!tree)
        return fb_fail_errno(reading->error, root);
    bool ok = read_entries(reading, tree, root);
    fts_close(tree);
    return ok;
}

bool fbi_assets_read(const struct assets *assets, const struct file_source *files,
                     enum fb_asset asset, fb_asset_reader *read, void *context,
                     struct fb_error *error)
{
    struct reading reading = {files, &file_names[asset], read, context, error};
    if (assets->is_tree)
        return read_tree(&reading, assets->path);
    return asset == FB_ASSET_ARCHETYPES ? read_file(&reading, assets->path)
                                        : read_beside(&reading, assets->path);
}

/* -------------------------------------------------------------------------------------------------
 * Reading the animations that come with a world's archetypes. */

struct animation_reading {
    struct read_context context;
    struct fb_animations *animations;
};

static bool read_archetypes(void *context, const char *name, int file,
                            struct fb_error *error UNUSED)
{
    struct animation_reading *reading = context;
    reading->context.name = name;
    return fbi_read_archetype_animations(&reading->context, file, reading->animations);
}

static bool read_animations(void *context, const char *name, int file,
                            struct fb_error *error UNUSED)
{
    struct animation_reading *reading = context;
    reading->context.name = name;
    return fbi_read_animations(&reading->context, file, reading->animations);
}

struct fb_animations *fb_animations_read(const struct fb_folder *folder,
                                         const struct fb_warning_sink *warnings,
                                         struct fb_error *error)
{
    struct animation_reading reading = {
        {.reader = fbi_reader_create(), .warnings = warnings, .error = error},
        fbi_animations_create()};
    bool ok = (reading.context.reader && reading.animations) || fb_fail_memory(error);
    ok = ok &&
         fb_folder_read_assets(folder, FB_ASSET_ARCHETYPES, read_archetypes, &reading, error) &&
         fb_folder_read_assets(folder, FB_ASSET_ANIMATIONS, read_animations, &reading, error);
    fbi_reader_destroy(reading.context.reader);
    if (ok)
        return reading.animations;
    fb_animations_free(reading.animations);
    return NULL;
}

/* -------------------------------------------------------------------------------------------------
 * Reading a folder's treasure lists. */

struct treasure_reading {
    struct read_context context;
    struct treasures *treasures; /* NULL until there has been a file. */
};

static bool read_treasure_file(void *context, const char *name, int file, struct fb_error *error)
{
    struct treasure_reading *reading = context;
    if (!reading->treasures) {
        reading->treasures = fbi_treasures_create();
        reading->context.reader = fbi_reader_create();
    }
    if (!reading->treasures || !reading->context.reader)
        return fb_fail_memory(error);
    reading->context.name = name;
    reading->context.error = error;
    return fbi_read_treasures(&reading->context, file, reading->treasures);
}

bool fb_folder_read_treasures(struct fb_folder *folder, const struct fb_warning_sink *warnings,
                              struct fb_error *error)
{
    if (folder->treasures)
        return fb_fail(error, FB_INVALID, "the treasure lists have been read already");
    struct treasure_reading reading = {.context.warnings = warnings};
    bool ok =
        fb_folder_read_assets(folder, FB_ASSET_TREASURES, read_treasure_file, &reading, error);
    fbi_reader_destroy(reading.context.reader);
    if (!ok) {
        fbi_treasures_free(reading.treasures);
        return false;
    }
    if (reading.treasures)
        fbi_treasures_link(reading.treasures, folder->archetypes, warnings);
    folder->treasures = reading.treasures;
    return true;
}

bool fb_folder_has_treasure(const struct fb_folder *folder, const char *list)
{
    return folder->treasures && fbi_treasures_find(folder->treasures, list);
}
