/* The files that come with a world's maps: archetypes, artifacts, animations, treasure lists and
 * pictures. Each kind is either collected into one file beside the archetypes, or spread over an
 * arch tree. */
#include "common/source/source.h"

#include <firebreak/assets.h>
#include <firebreak/treasure.h>

#include "common/base/array.h"
#include "common/object/archetype.h"

#include <dirent.h>
#include <errno.h>
#include <fnmatch.h>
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

    /* Or NULL. The walk of a tree also lists the files of this kind, each path with its NUL, so
     * that reading them next needs no second walk. */
    const struct file_names *next;
    struct fb_buffer *next_paths;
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

static bool is_wanted(const struct file_names *names, const char *name)
{
    /* Comparing the last letter rules out most names without the cost of fnmatch(). */
    for (size_t i = 0; names && i < COUNT_OF(names->loose) && names->loose[i]; i++)
        if (strchr(names->loose[i], '\0')[-1] == strchr(name, '\0')[-1] &&
            fnmatch(names->loose[i], name, 0) == 0)
            return true;
    return false;
}

/* A tree is walked by hand because fts, if it follows links, asks for the status of every file.
 * Most are pictures, and that took longer than reading the archetypes. */

/* A file or a subfolder that the walk has a use for. */
struct tree_entry {
    char *path;
    bool is_folder;
};

typedef ARRAY(struct tree_entry) entry_array;

/* A folder that is being walked, and those that lead to it. */
struct open_folder {
    const char *path;
    const struct open_folder *parent;
    struct stat status;
};

static bool is_passed_over(const char *name)
{
    return name[0] == '.' || strcmp(name, "dev") == 0 || strcmp(name, "trashbin") == 0;
}

/* Links are followed, since a tree is often put together from several checkouts. */
static bool is_folder(DIR *listing, const struct dirent *entry)
{
    struct stat status;
    if (entry->d_type != DT_LNK && entry->d_type != DT_UNKNOWN)
        return entry->d_type == DT_DIR;
    return fstatat(dirfd(listing), entry->d_name, &status, 0) == 0 && S_ISDIR(status.st_mode);
}

static bool list_entries(const struct asset_search *search, DIR *listing, const char *folder,
                         entry_array *entries)
{
    for (struct dirent *found; errno = 0, (found = readdir(listing));) {
        const char *name = found->d_name;
        if (is_passed_over(name))
            continue;
        struct tree_entry entry = {.is_folder = is_folder(listing, found)};
        if (!entry.is_folder && !is_wanted(search->names, name) && !is_wanted(search->next, name))
            continue;
        entry.path = malloc(strlen(folder) + sizeof "/" + strlen(name));
        if (!entry.path || !array_push(entries, entry)) {
            free(entry.path);
            return fb_fail_memory(search->error);
        }
        stpcpy(stpcpy(stpcpy(entry.path, folder), "/"), name);
    }
    return errno == 0 || fb_fail_errno(search->error, folder);
}

/* A link back to a folder that is being walked counts as an empty folder. */
static bool list_folder(const struct asset_search *search, struct open_folder *folder,
                        entry_array *entries)
{
    DIR *listing = opendir(folder->path);
    if (!listing)
        return fb_fail_errno(search->error, folder->path);
    bool ok =
        fstat(dirfd(listing), &folder->status) == 0 || fb_fail_errno(search->error, folder->path);
    const struct open_folder *same = folder->parent;
    while (same && !is_same_file(&same->status, &folder->status))
        same = same->parent;
    ok = ok && (same || list_entries(search, listing, folder->path, entries));
    closedir(listing);
    return ok;
}

static int files_first(const void *left, const void *right)
{
    const struct tree_entry *a = left, *b = right;
    return a->is_folder != b->is_folder ? a->is_folder - b->is_folder : strcmp(a->path, b->path);
}

static bool read_or_note(const struct asset_search *search, const char *path)
{
    if (!search->next_paths || is_wanted(search->names, strrchr(path, '/') + 1))
        return read_file(search, path);
    fb_buffer_append(search->next_paths, path, strlen(path) + 1);
    return !search->next_paths->failed || fb_fail_memory(search->error);
}

static bool read_tree(const struct asset_search *search, const char *path,
                      const struct open_folder *parent)
{
    struct open_folder folder = {.path = path, .parent = parent};
    entry_array entries = {0};
    bool ok = list_folder(search, &folder, &entries);
    array_sort(&entries, files_first);
    for (size_t i = 0; i < entries.count; i++) {
        struct tree_entry entry = entries.items[i];
        ok = ok && (entry.is_folder ? read_tree(search, entry.path, &folder)
                                    : read_or_note(search, entry.path));
        free(entry.path);
    }
    array_free(&entries);
    return ok;
}

static bool read_assets(const struct asset_search *search, const struct assets *assets)
{
    if (assets->is_tree)
        return read_tree(search, assets->path, NULL);
    return search->names == &file_names[FB_ASSET_ARCHETYPES] ? read_file(search, assets->path)
                                                             : read_beside(search, assets->path);
}

bool fb_folder_read_assets(const struct fb_folder *folder, enum fb_asset asset,
                           fb_asset_reader *read, void *context, struct fb_error *error)
{
    struct asset_search search = {.files = &folder->files,
                                  .names = &file_names[asset],
                                  .read = read,
                                  .context = context,
                                  .error = error};
    return read_assets(&search, &folder->assets);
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

/* Calls `parse_arc` for each file of archetypes, and then `parse_next` for each file of the kind
 * `next`. */
static bool parse_archetypes_and(const struct fb_folder *folder, asset_parser *parse_arc,
                                 enum fb_asset next, asset_parser *parse_next, void *into,
                                 const struct fb_warning_sink *warnings, struct fb_error *error)
{
    struct asset_parse parse = {{.warnings = warnings, .error = error}, parse_arc, into};
    struct fb_buffer paths = {0};
    struct asset_search search = {&folder->files, &file_names[FB_ASSET_ARCHETYPES],
                                  parse_file,     &parse,
                                  error,          &file_names[next],
                                  &paths};
    bool ok = read_assets(&search, &folder->assets);

    parse.parse = parse_next;
    EACH_PATH (path, &paths)
        ok = ok && read_file(&search, path);
    ok = ok &&
         (folder->assets.is_tree || fb_folder_read_assets(folder, next, parse_file, &parse, error));
    fb_buffer_free(&paths);
    fbi_reader_destroy(parse.context.reader);
    return ok;
}

static bool parse_archetypes(const struct read_context *context, int file, void *into)
{
    struct fb_folder *folder = into;
    return fbi_read_archetypes(context, file, folder->archetypes, folder->assets.is_tree);
}

/* Maps may lie among the archetypes, so a file named `artifacts` is skipped if it is a map. */
static bool parse_artifacts(const struct read_context *context, int file, void *into)
{
    struct fb_folder *folder = into;
    if (fbi_read_is_map(context->reader, file))
        return true;
    if (lseek(file, 0, SEEK_SET) != 0)
        return fb_fail_errno(context->error, context->name);
    return fbi_read_artifacts(context, file, folder->archetypes);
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
    if (!parse_archetypes_and(folder, parse_archetypes, FB_ASSET_ARTIFACTS, parse_artifacts, folder,
                              warnings, error))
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
        parse_archetypes_and(folder, parse_anim_blocks, FB_ASSET_ANIMATIONS, parse_animations, set,
                             warnings, error))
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
    struct asset_parse parse = {
        {.warnings = warnings, .error = error}, parse_treasures, &treasures};
    bool ok = fb_folder_read_assets(folder, FB_ASSET_TREASURES, parse_file, &parse, error);
    fbi_reader_destroy(parse.context.reader);
    if (!ok) {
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
