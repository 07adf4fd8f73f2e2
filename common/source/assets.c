/* The files that come with a world's maps: archetypes, artifacts, animations, treasure lists and
 * pictures. Each kind is either collected into one file beside the archetypes, or spread over an
 * arch tree. */
#include "common/source/source.h"

#include <firebreak/assets.h>
#include <firebreak/treasure.h>

#include "common/object/archetype.h"

#include <errno.h>
#include <fnmatch.h>
#include <fts.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

/* -------------------------------------------------------------------------------------------------
 * Finding the files of one kind. */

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

struct asset_search {
    const struct file_source *files;
    const struct file_names *names;
    fb_asset_reader *read;
    void *context;
    struct fb_error *error;
};

static bool read_file(const struct asset_search *search, const char *name)
{
    int file = fbi_files_open(search->files, name, search->error);
    if (file < 0)
        return false;
    bool ok = search->read(search->context, name, file, search->error);
    close(file);
    return ok;
}

/* Whether the world lacks the collected file `name`. Maps may lie beside the archetypes and have
 * any name, so a map or a folder of that name does not count. */
static bool is_absent(const struct asset_search *search, const char *name)
{
    struct fb_error error;
    int file = fbi_files_open(search->files, name, &error);
    if (file < 0)
        return error.status == FB_NOT_FOUND;
    char start[sizeof "arch map"] = "";
    bool is_map = read(file, start, sizeof start - 1) > 0 && strcmp(start, "arch map") == 0;
    close(file);
    return is_map;
}

static bool read_beside(const struct asset_search *search, const char *archetypes)
{
    char name[PATH_MAX + sizeof "crossfire.0"];
    if (fnmatch("*.arc", archetypes, 0) == 0) {
        int stem = (int)(strrchr(archetypes, '.') - archetypes);
        snprintf(name, sizeof name, "%.*s%s", stem, archetypes, search->names->packed);
        if (access(name, F_OK) == 0)
            return read_file(search, name);
    }
    const char *slash = strrchr(archetypes, '/');
    snprintf(name, sizeof name, "%.*s%s", slash ? (int)(slash - archetypes) + 1 : 0, archetypes,
             search->names->collected);
    return is_absent(search, name) || read_file(search, name);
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

static bool read_entries(const struct asset_search *search, FTS *tree, const char *root)
{
    for (FTSENT *entry; (entry = fts_read(tree));) {
        if (is_passed_over(entry)) {
            fts_set(tree, entry, FTS_SKIP);
        } else if (entry->fts_info == FTS_DNR || entry->fts_info == FTS_ERR) {
            errno = entry->fts_errno;
            return fb_fail_errno(search->error, entry->fts_path);
        } else if (!is_folder(entry) && entry->fts_info != FTS_DP &&
                   is_wanted(search->names, entry->fts_name) &&
                   !read_file(search, entry->fts_path)) {
            return false;
        }
    }
    return errno == 0 || fb_fail_errno(search->error, root);
}

/* Links are followed, since a tree is often put together from several checkouts. */
static bool read_tree(const struct asset_search *search, const char *root)
{
    FTS *tree = fts_open((char *[]){(char *)root, NULL}, FTS_LOGICAL | FTS_NOCHDIR, files_first);
    if (!tree)
        return fb_fail_errno(search->error, root);
    bool ok = read_entries(search, tree, root);
    fts_close(tree);
    return ok;
}

bool fb_folder_read_assets(const struct fb_folder *folder, enum fb_asset asset,
                           fb_asset_reader *read, void *context, struct fb_error *error)
{
    const char *path = folder->assets.path;
    struct asset_search search = {&folder->files, &file_names[asset], read, context, error};
    if (folder->assets.is_tree)
        return read_tree(&search, path);
    return asset == FB_ASSET_ARCHETYPES ? read_file(&search, path) : read_beside(&search, path);
}

const char *fb_folder_archetypes_path(const struct fb_folder *folder)
{
    return folder->assets.path;
}

/* -------------------------------------------------------------------------------------------------
 * Parsing the archetypes, artifacts, animations and treasure lists. */

/* Parses one file, and adds what it defines to `into`. */
typedef bool asset_parser(const struct read_context *context, int file, void *into);

struct asset_parse {
    struct read_context context;
    asset_parser *parse;
    void *into;
};

static bool parse_file(void *context, const char *name, int file, struct fb_error *error)
{
    struct asset_parse *parse = context;
    if (!parse->context.reader && !(parse->context.reader = fbi_reader_create()))
        return fb_fail_memory(error);
    struct read_context named = parse->context;
    named.name = name;
    return parse->parse(&named, file, parse->into);
}

/* Calls `parser` for each of the folder's files of one kind. */
static bool parse_assets(const struct fb_folder *folder, enum fb_asset asset, asset_parser *parser,
                         void *into, const struct fb_warning_sink *warnings, struct fb_error *error)
{
    struct asset_parse parse = {{.warnings = warnings, .error = error}, parser, into};
    bool ok = fb_folder_read_assets(folder, asset, parse_file, &parse, error);
    fbi_reader_destroy(parse.context.reader);
    return ok;
}

static bool parse_archetypes(const struct read_context *context, int file, void *into)
{
    struct fb_folder *folder = into;
    return fbi_read_archetypes(context, file, folder->archetypes, folder->assets.is_tree);
}

/* Maps may lie among the archetypes, so a file named `artifacts` is skipped if it is a map. */
static bool parse_artifacts(const struct read_context *context, int file, void *archetypes)
{
    if (fbi_read_is_map(context->reader, file))
        return true;
    if (lseek(file, 0, SEEK_SET) != 0)
        return fb_fail_errno(context->error, context->name);
    return fbi_read_artifacts(context, file, archetypes);
}

static bool locate_archetypes(struct assets *assets, const char *world, const char *archetypes,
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

bool fbi_folder_read_archetypes(struct fb_folder *folder, const char *world, const char *archetypes,
                                const struct fb_warning_sink *warnings, struct fb_error *error)
{
    if (!locate_archetypes(&folder->assets, world, archetypes, error))
        return false;
    if (!(folder->archetypes = fbi_archetypes_create()))
        return fb_fail_memory(error);
    if (!parse_assets(folder, FB_ASSET_ARCHETYPES, parse_archetypes, folder, warnings, error) ||
        !parse_assets(folder, FB_ASSET_ARTIFACTS, parse_artifacts, folder->archetypes, warnings,
                      error))
        return false;

    /* Even an empty set has the blank archetype. */
    return fb_archetypes_count(folder->archetypes) > 1 ||
           fb_fail(error, FB_NOT_FOUND,
                   "%s: it holds neither the file `archetypes` nor archetypes in *.arc files",
                   folder->assets.path);
}

static bool parse_anim_blocks(const struct read_context *context, int file, void *animations)
{
    return fbi_read_archetype_animations(context, file, animations);
}

static bool parse_animations(const struct read_context *context, int file, void *animations)
{
    return fbi_read_animations(context, file, animations);
}

struct fb_animations *fb_animations_read(const struct fb_folder *folder,
                                         const struct fb_warning_sink *warnings,
                                         struct fb_error *error)
{
    struct fb_animations *set = fbi_animations_create();
    if ((set || fb_fail_memory(error)) &&
        parse_assets(folder, FB_ASSET_ARCHETYPES, parse_anim_blocks, set, warnings, error) &&
        parse_assets(folder, FB_ASSET_ANIMATIONS, parse_animations, set, warnings, error))
        return set;
    fb_animations_free(set);
    return NULL;
}

/* The set is made at the first file, so a world with no file of lists has no set. */
static bool parse_treasures(const struct read_context *context, int file, void *into)
{
    struct treasures **treasures = into;
    if (!*treasures && !(*treasures = fbi_treasures_create()))
        return fb_fail_memory(context->error);
    return fbi_read_treasures(context, file, *treasures);
}

bool fb_folder_read_treasures(struct fb_folder *folder, const struct fb_warning_sink *warnings,
                              struct fb_error *error)
{
    if (folder->treasures)
        return fb_fail(error, FB_INVALID, "the treasure lists have been read already");
    struct treasures *treasures = NULL;
    if (!parse_assets(folder, FB_ASSET_TREASURES, parse_treasures, &treasures, warnings, error)) {
        fbi_treasures_free(treasures);
        return false;
    }
    if (treasures)
        fbi_treasures_link(treasures, folder->archetypes, warnings);
    folder->treasures = treasures;
    return true;
}

bool fb_folder_has_treasure(const struct fb_folder *folder, const char *list)
{
    return folder->treasures && fbi_treasures_find(folder->treasures, list);
}
