/* From an exit to the parameters of the level behind it. */
#include <firebreak/dungeon.h>
#include <firebreak/lifetime.h>

#include "common/dungeon/parameters.h"

#include <stdio.h>
#include <string.h>

/* The last step of a path, without the numbers at its end: "/scorn/mostrai2" gives "mostrai". */
static void name_after(const char *path, char *name, size_t size)
{
    size_t length = 0, kept = 0;
    for (const char *at = strrchr(path, '/') + 1; *at && length + 1 < size; at++) {
        bool is_letter = (*at >= 'a' && *at <= 'z') || (*at >= 'A' && *at <= 'Z');
        if (is_letter || (*at >= '0' && *at <= '9') || *at == '_')
            name[length++] = *at;
        kept = is_letter ? length : kept;
    }
    name[kept] = '\0';
    if (kept == 0)
        snprintf(name, size, "level");
}

/* Makes a path of the parameters absolute. */
static bool resolve(const char *from, char path[FB_MAX_PATH], struct fb_error *error)
{
    char resolved[FB_MAX_PATH];
    if (!fb_path_resolve(from, path, resolved))
        return fb_fail(error, FB_INVALID, "the path `%.80s` is too long", path);
    stpcpy(path, resolved);
    return true;
}

bool fb_dungeon_describe(const char *message, const char *path, int x, int y,
                         struct fb_dungeon_level *level, struct fb_error *error)
{
    *level = (struct fb_dungeon_level){0};
    struct parameters parameters;
    if (!fbi_parameters_read(message ? message : "", &parameters, error))
        return false;
    parameters.version = GENERATOR_VERSION;
    parameters.origin = (struct map_square){.x = x, .y = y};
    if (!fb_path_resolve("/", path, parameters.origin.path) || strchr(path, '\n'))
        return fb_fail(error, FB_INVALID, "no exit could lead back to a map with this path");
    if (!parameters.entrance.path[0])
        parameters.entrance = parameters.origin;

    /* The final map is shared, even if the dungeon is entered from a player's own map. */
    const char *original = fb_path_split_private(parameters.origin.path, NULL);
    if (!resolve(path, parameters.entrance.path, error) ||
        (parameters.final_map[0] &&
         !resolve(original ? original : path, parameters.final_map, error)))
        return false;

    name_after(parameters.final_map[0] ? parameters.final_map : parameters.entrance.path,
               level->name, sizeof level->name);
    fbi_parameters_write(&parameters, &level->parameters);
    if (!level->parameters.failed)
        return true;
    fb_buffer_free(&level->parameters);
    return fb_fail_memory(error);
}
