/* The files of Crossfire's local data folder: what each one is, and which map it means. */
#include "common/base/util.h"
#include "common/import/import.h"

#include <dirent.h>
#include <errno.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

/* -------------------------------------------------------------------------------------------------
 * Which map one of Crossfire's file names means. */

static int fold(char byte)
{
    return byte == '_' || byte == '@' ? '/' : (unsigned char)byte;
}

/* In this order a name is equal to every path that it may mean, whichever its separator. */
static int compare_folded(const char *a, const char *b)
{
    for (; *a && fold(*a) == fold(*b); a++)
        b++;
    return fold(*a) - fold(*b);
}

static int by_folded_path(const void *left, const void *right)
{
    return compare_folded(*(char *const *)left, *(char *const *)right);
}

bool fbi_spelling_list_maps(struct importer *importer)
{
    struct fb_map_list *maps = &importer->published;
    if (!fb_folder_list(importer->options->folder, maps, importer->error))
        return false;
    if (maps->count > 1)
        qsort(maps->paths, maps->count, sizeof *maps->paths, by_folded_path);
    return true;
}

/* The index of the first path that does not come before `name`. */
static size_t lower_bound(const struct fb_map_list *maps, const char *name)
{
    size_t low = 0;
    for (size_t high = maps->count; low < high;) {
        size_t middle = low + (high - low) / 2;
        if (compare_folded(maps->paths[middle], name) < 0)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

static bool is_spelt(const char *path, const char *name, char separator)
{
    for (; *path && *name == (*path == '/' ? separator : *path); path++)
        name++;
    return !*path && !*name;
}

/* A map without a name goes by its path. */
static const char *own_name(const struct fb_map *map)
{
    return strcmp(map->name, map->path) == 0 ? "" : map->name;
}

static bool resembles(struct importer *importer, const char *path, const struct fb_map *like)
{
    struct fb_error ignored;
    struct map *map = fbi_importer_publish(importer, path, &ignored);
    bool same = map && map->public.width == like->width && map->public.height == like->height &&
                strcmp(own_name(&map->public), own_name(like)) == 0;
    fbi_map_free(map);
    return same;
}

static size_t search(struct importer *importer, const char *name, char separator,
                     const struct fb_map *like, char path[FB_MAX_PATH])
{
    size_t count = 0;
    const struct fb_map_list *maps = &importer->published;
    for (size_t i = lower_bound(maps, name);
         i < maps->count && compare_folded(maps->paths[i], name) == 0; i++) {
        const char *each = maps->paths[i];
        if (is_spelt(each, name, separator) && (!like || resembles(importer, each, like)))
            count += fb_path_resolve("/", each, path);
    }
    return count;
}

/* The list lacks a host's own maps, and files that are too broken to pass for maps. */
static bool has_plain_reading(const struct importer *importer, const char *name, char separator,
                              char path[FB_MAX_PATH])
{
    char plain[FB_MAX_PATH];
    if (strlen(name) >= sizeof plain)
        return false;
    stpcpy(plain, name);
    for (char *each = plain; (each = strchr(each, separator)); each++)
        *each = '/';
    return fb_path_resolve("/", plain, path) && strcmp(plain, path) == 0 &&
           !fb_path_split_private(path, NULL) && fb_folder_has(importer->options->folder, path);
}

size_t fbi_spelling_resolve(struct importer *importer, const char *name, char separator,
                            const struct fb_map *like, char path[FB_MAX_PATH])
{
    size_t count = search(importer, name, separator, NULL, path);
    if (count == 0)
        return has_plain_reading(importer, name, separator, path);
    return count > 1 && like && search(importer, name, separator, like, path) == 1 ? 1 : count;
}

/* -------------------------------------------------------------------------------------------------
 * The files of Crossfire's local data folder, and what each one is by its name. */

#define UNIQUE_SUFFIX ".v00"

struct listing {
    saved_files *files;
    struct fb_error *error;
    bool found_state;
    size_t name_at;
    char path[PATH_MAX]; /* Of the entry that is being visited. */
    const char *owner;
};

/* `type` is the entry's S_IFMT bits, after any link. */
typedef bool entry_visitor(struct listing *listing, const char *name, mode_t type);

static bool add(struct listing *listing, struct saved_file file)
{
    file.path = strdup(listing->path);
    file.owner = listing->owner ? strdup(listing->owner) : NULL;
    file.name_at = listing->name_at;
    if (file.path && (file.owner || !listing->owner) && (file.map || !file.separator) &&
        array_push(listing->files, file))
        return true;
    free(file.path);
    free(file.owner);
    free(file.map);
    return fb_fail_memory(listing->error);
}

static bool add_other(struct listing *listing, const char *reason)
{
    return add(listing, (struct saved_file){.type = SAVED_OTHER, .reason = reason});
}

/* `name` is the map path without its first separator. */
static bool add_map(struct listing *listing, enum saved_type type, char separator, const char *name,
                    size_t length)
{
    struct saved_file file = {.type = type, .separator = separator};
    if (asprintf(&file.map, "%c%.*s", separator, (int)length, name) < 0)
        file.map = NULL;
    return add(listing, file);
}

static bool visit_entry(struct listing *listing, const char *name, entry_visitor *visit)
{
    size_t length = strlen(listing->path);
    if (length + 1 + strlen(name) >= sizeof listing->path)
        return fb_fail(listing->error, FB_IO, "%.200s: a path in it is too long", listing->path);
    stpcpy(stpcpy(listing->path + length, "/"), name);
    struct stat status;
    bool ok;
    if (stat(listing->path, &status) == 0)
        ok = visit(listing, name, status.st_mode & S_IFMT);
    else if (errno == ENOENT || errno == ELOOP)
        ok = add_other(listing, "it is a link that leads nowhere");
    else
        ok = fb_fail_errno(listing->error, listing->path);
    listing->path[length] = '\0';
    return ok;
}

static bool visit_folder(struct listing *listing, entry_visitor *visit)
{
    struct dirent **entries;
    int count = scandir(listing->path, &entries, NULL, NULL);
    if (count < 0)
        return fb_fail_errno(listing->error, listing->path);
    bool ok = true;
    for (int i = 0; i < count; i++) {
        const char *name = entries[i]->d_name;
        if (ok && strcmp(name, ".") != 0 && strcmp(name, "..") != 0)
            ok = visit_entry(listing, name, visit);
        free(entries[i]);
    }
    free(entries);
    return ok;
}

static bool has_suffix(const char *name, const char *suffix)
{
    size_t length = strlen(name), wanted = strlen(suffix);
    return length > wanted && strcmp(name + length - wanted, suffix) == 0;
}

static bool visit_unique_items(struct listing *listing, const char *name, mode_t type)
{
    if (type != S_IFREG || !has_suffix(name, UNIQUE_SUFFIX))
        return add_other(listing, "it is not a file whose name ends in " UNIQUE_SUFFIX);
    return add_map(listing, SAVED_UNIQUE_ITEMS, '@', name, strlen(name) - strlen(UNIQUE_SUFFIX));
}

static bool visit_overlay(struct listing *listing, const char *name, mode_t type)
{
    struct stat status;
    if (*name == '.')
        return add_other(listing, "it is hidden");
    if (type == S_IFDIR && lstat(listing->path, &status) == 0 && S_ISDIR(status.st_mode))
        return visit_folder(listing, visit_overlay);
    if (type != S_IFREG)
        return add_other(listing, type == S_IFDIR ? "it is a link to a folder" : "it is no file");
    const char *map = listing->path + listing->name_at + strlen("maps/");
    return add_map(listing, SAVED_OVERLAY, '/', map, strlen(map));
}

static bool visit_possession(struct listing *listing, const char *name, mode_t type)
{
    size_t length = strlen(listing->owner);
    if (type == S_IFREG && strncmp(name, listing->owner, length) == 0 &&
        strcmp(name + length, ".pl") == 0)
        return add(listing, (struct saved_file){.type = SAVED_CHARACTER});
    if (type == S_IFREG && *name == '_')
        return add_map(listing, SAVED_PRIVATE_MAP, '_', name + 1, strlen(name + 1));
    return add_other(listing, "it is neither the character's file nor a map");
}

static bool visit_player(struct listing *listing, const char *name, mode_t type)
{
    if (type != S_IFDIR)
        return add_other(listing, "it is not a character's folder");
    listing->owner = name;
    bool ok = visit_folder(listing, visit_possession);
    listing->owner = NULL;
    return ok;
}

static bool visit_top(struct listing *listing, const char *name, mode_t type)
{
    static const struct {
        const char *name;
        entry_visitor *visit;
    } folders[] = {
        {"players", visit_player}, {"unique-items", visit_unique_items}, {"maps", visit_overlay}};

    /* A world's own folder has `maps` too, and each of those would be laid over itself. */
    if (strcmp(name, "archetypes") == 0)
        return fb_fail(listing->error, FB_INVALID,
                       "%s: this folder holds a world, and not a server's saved state",
                       listing->path);
    for (size_t i = 0; type == S_IFDIR && i < COUNT_OF(folders); i++) {
        if (strcmp(name, folders[i].name) == 0) {
            listing->found_state = true;
            return visit_folder(listing, folders[i].visit);
        }
    }
    if (type == S_IFREG && strcmp(name, "accounts") == 0)
        return add(listing, (struct saved_file){.type = SAVED_ACCOUNTS});
    return add_other(listing, strcmp(name, "template-maps") == 0 ? "there are no template maps here"
                                                                 : "Firebreak has no use for it");
}

static int compare(const void *left, const void *right)
{
    const struct saved_file *a = left, *b = right;
    return a->type != b->type ? (int)a->type - (int)b->type : strcmp(a->path, b->path);
}

bool fbi_saved_files_list(const char *folder, saved_files *files, struct fb_error *error)
{
    struct listing listing = {.files = files, .error = error};
    size_t length = strlen(folder);
    while (length > 1 && folder[length - 1] == '/')
        length--;
    if (length >= sizeof listing.path)
        return fb_fail(error, FB_INVALID, "the folder's path is too long");
    memcpy(listing.path, folder, length);
    listing.name_at = length + 1;
    if (!visit_folder(&listing, visit_top))
        return false;
    array_sort(files, compare);
    return listing.found_state ||
           fb_fail(error, FB_INVALID,
                   "%s: it has no folder `players`, `unique-items` or `maps`; give Crossfire's "
                   "local data folder, such as /var/games/crossfire",
                   folder);
}

void fbi_saved_files_free(saved_files *files)
{
    for (size_t i = 0; i < files->count; i++) {
        free(files->items[i].path);
        free(files->items[i].owner);
        free(files->items[i].map);
    }
    array_free(files);
}
