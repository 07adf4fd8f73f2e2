#include "server/config/paths.h"

#include "common/base/file.h"
#include "common/base/hash.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

bool holds_archetypes(const char *folder, const char *inner)
{
    char file[2 * PATH_MAX];
    snprintf(file, sizeof file, "%s/%s/archetypes", folder, inner);
    return access(file, F_OK) == 0;
}

/* The XDG specification says to ignore a relative path. */
static const char *absolute_path_in(const char *variable)
{
    const char *path = getenv(variable);
    return path && path[0] == '/' ? path : NULL;
}

/* Every world but the installed one gets its own state folder, so that one world's changes never
 * land on another's maps. `whole` is the world's absolute path, or NULL for the installed one. */
static bool name_state(const char *whole, char state[PATH_MAX], struct fb_error *error)
{
    const char *xdg = absolute_path_in("XDG_STATE_HOME"), *home = absolute_path_in("HOME");
    if (!xdg && !home)
        return true;
    char world[64] = "";
    if (whole)
        snprintf(world, sizeof world, "/worlds/%.32s-%08" PRIx32, strrchr(whole, '/') + 1,
                 (uint32_t)XXH3_64bits(whole, strlen(whole)));
    int length = snprintf(state, PATH_MAX, "%s%s/firebreak%s", xdg ? xdg : home,
                          xdg ? "" : "/.local/state", world);
    return length < PATH_MAX ||
           fb_fail(error, FB_INVALID, "$%s is too long", xdg ? "XDG_STATE_HOME" : "HOME");
}

bool xdg_state_folder(const char *world_path, char state[PATH_MAX], char alias[PATH_MAX],
                      struct fb_error *error)
{
    char real[PATH_MAX], installed[PATH_MAX];
    bool is_own = realpath(world_path, real) && realpath(INSTALLED_WORLD, installed) &&
                  strcmp(real, installed) != 0;
    char *given = is_own ? fbi_absolute_path(world_path) : NULL;
    bool ok = name_state(is_own ? real : NULL, state, error) &&
              (!given || strcmp(given, real) == 0 || name_state(given, alias, error));
    free(given);
    if (ok && *alias && realpath(alias, real))
        memcpy(state, real, sizeof real);
    return ok;
}
