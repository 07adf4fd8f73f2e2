#include "common/import/spelling.h"

#include <stdlib.h>
#include <string.h>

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
