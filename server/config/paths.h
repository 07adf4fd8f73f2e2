/* paths.h - recognising a world's folder, and where an installed program keeps a world's state. */
#ifndef SERVER_CONFIG_PATHS_H
#define SERVER_CONFIG_PATHS_H

#include <firebreak/error.h>

#include <limits.h>

/* Whether the file `folder`/`inner`/archetypes exists. */
bool holds_archetypes(const char *folder, const char *inner);

/* Sets `state` to the world's folder under $XDG_STATE_HOME, or else under $HOME. With neither it
 * leaves `state` as it is. Fails with FB_INVALID if the path is too long.
 *
 * If `world_path` has a symbolic link in it, `alias` is set too. Once the caller has made that a
 * link to the state folder, the state stays with the path, wherever a deploy points it. */
bool xdg_state_folder(const char *world_path, char state[PATH_MAX], char alias[PATH_MAX],
                      struct fb_error *error);

#endif
