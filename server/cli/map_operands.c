#include "server/cli/map_operands.h"

#include <firebreak/map.h>

#include "common/base/array.h"
#include "server/base/name.h"
#include "server/config/config.h"

#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

struct reading {
    const struct fb_folder *folder;
    struct fb_map_list all; /* Listed only if it is needed, as that opens every file. */
    ARRAY(char *) paths;
    bool has_folder;
};

static bool add(struct reading *reading, const char *path, struct fb_error *error)
{
    char *copy = strdup(path);
    if (copy && array_push(&reading->paths, copy))
        return true;
    free(copy);
    return fb_fail_memory(error);
}

/* What follows `folder` in `path`, or NULL if it does not lie there. */
static const char *within(const char *path, const char *folder)
{
    size_t length = strcmp(folder, "/") == 0 ? 0 : strlen(folder);
    return strncmp(path, folder, length) == 0 && (path[length] == '/' || !path[length])
               ? path + length
               : NULL;
}

/* A name within the maps' folder is taken as a file's, and any other as a map path. */
static bool to_map_path(const struct fb_folder *folder, const char *name, char path[FB_MAX_PATH])
{
    char maps[PATH_MAX], file[PATH_MAX];
    const char *rest = within(name, fb_folder_maps(folder));
    if (!rest && realpath(fb_folder_maps(folder), maps) && realpath(name, file))
        rest = within(file, maps);
    return fb_path_resolve("/", rest ? rest : name, path);
}

static void cut_line_number(char *name)
{
    size_t length = strlen(name);
    length -= length > 0 && name[length - 1] == ':';
    size_t digits = length;
    while (digits > 0 && strchr("0123456789", name[digits - 1]))
        digits--;
    name[digits > 0 && digits < length && name[digits - 1] == ':' ? digits - 1 : length] = '\0';
}

/* Adds the maps in the folder `path`, or the map that is shown as that. */
static bool add_listed(struct reading *reading, const char *path, struct fb_error *error)
{
    if (!reading->all.paths && !fb_folder_list(reading->folder, &reading->all, error))
        return false;
    for (size_t i = 0; i < reading->all.count; i++) {
        const char *map = reading->all.paths[i];
        bool is_inside = within(map, path) != NULL;
        reading->has_folder |= is_inside;
        if ((is_inside || name_is_shown_as(map, path)) && !add(reading, map, error))
            return false;
    }
    return true;
}

static bool add_operand(struct reading *reading, const char *operand, struct fb_error *error)
{
    char name[PATH_MAX], path[FB_MAX_PATH];
    snprintf(name, sizeof name, "%s", operand);
    cut_line_number(name);
    if (!*name || fb_folder_has(reading->folder, operand) ||
        !to_map_path(reading->folder, name, path))
        return add(reading, operand, error);
    if (fb_folder_has(reading->folder, path))
        return add(reading, path, error);
    size_t before = reading->paths.count;
    return add_listed(reading, path, error) &&
           (reading->paths.count > before || add(reading, path, error));
}

static int by_path(const void *left, const void *right)
{
    return strcmp(*(char *const *)left, *(char *const *)right);
}

static void drop_repeats(struct reading *reading)
{
    array_sort(&reading->paths, by_path);
    char **paths = reading->paths.items;
    size_t kept = 0;
    for (size_t i = 0; i < reading->paths.count; i++) {
        if (kept > 0 && strcmp(paths[kept - 1], paths[i]) == 0)
            free(paths[i]);
        else
            paths[kept++] = paths[i];
    }
    array_truncate(&reading->paths, kept);
}

bool map_operands_read(struct map_operands *result, const struct fb_folder *folder,
                       char *const *operands, size_t count, struct fb_error *error)
{
    struct reading reading = {.folder = folder};
    bool ok = true;
    for (size_t i = 0; ok && i < count; i++)
        ok = add_operand(&reading, operands[i], error);
    if (reading.has_folder)
        drop_repeats(&reading);
    fb_map_list_free(&reading.all);
    *result = (struct map_operands){{reading.paths.items, reading.paths.count}, reading.has_folder};
    return ok;
}

static bool is_at(const char *map, const char *path)
{
    char resolved[FB_MAX_PATH];
    return fb_path_resolve("/", map, resolved) &&
           (within(resolved, path) || name_is_shown_as(resolved, path));
}

static bool has_map_at(const struct fb_map_list *maps, const char *path)
{
    for (size_t i = 0; i < maps->count; i++)
        if (is_at(maps->paths[i], path))
            return true;
    return false;
}

static bool exclude(struct fb_map_list *maps, const struct reading *reading, const char *name,
                    struct fb_error *error)
{
    char path[FB_MAX_PATH];
    bool is_path = *name && to_map_path(reading->folder, name, path);
    if (!is_path || !has_map_at(&reading->all, path)) {
        struct fb_buffer advice = {0};
        if (is_path)
            config_suggest_map(reading->folder, path, true, &advice);
        fb_fail(error, FB_INVALID, "--exclude `%s`: the world has no maps there%s", name,
                fb_buffer_text(&advice));
        fb_buffer_free(&advice);
        return false;
    }

    size_t kept = 0;
    for (size_t i = 0; i < maps->count; i++) {
        if (is_at(maps->paths[i], path))
            free(maps->paths[i]);
        else
            maps->paths[kept++] = maps->paths[i];
    }
    maps->count = kept;
    return true;
}

bool map_operands_exclude(struct fb_map_list *maps, const struct fb_folder *folder,
                          const char *const *names, size_t count, struct fb_error *error)
{
    struct reading reading = {.folder = folder};
    bool ok = count == 0 || fb_folder_list(folder, &reading.all, error);
    for (size_t i = 0; ok && i < count; i++)
        ok = exclude(maps, &reading, names[i], error);
    fb_map_list_free(&reading.all);
    return ok && (count == 0 || maps->count > 0 ||
                  fb_fail(error, FB_INVALID, "`--exclude` leaves no map to check"));
}
