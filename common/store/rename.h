/* rename.h - giving everything that is stored for a map another map path. */
#ifndef COMMON_STORE_RENAME_H
#define COMMON_STORE_RENAME_H

#include <firebreak/map.h>

#include "common/store/store.h"

struct renaming {
    char from[FB_MAX_PATH], to[FB_MAX_PATH]; /* Resolved map paths, of one map or of a folder. */
    const struct fb_folder *folder;          /* A map that it lacks at `to` keeps its old path. */
};

/* Returns whether `path` is renamed, by itself or as a private copy. It sets `target` then, and
 * also if only the folder's lack of that map stands in the way. Otherwise `target` is left empty.
 */
bool fbi_rename_path(const struct renaming *renaming, const char *path, char target[FB_MAX_PATH]);

/* Within a transaction. No target may have squares or bases. The paths by which strays and levels
 * name a map follow too. */
bool fbi_store_rename(struct store *store, const struct renaming *renaming, struct fb_error *error);

/* Within a transaction: moves only the squares, bases and rows aside of exactly one path. */
bool fbi_store_move_squares(struct store *store, const char *from, const char *to, bool *has_moved,
                            struct fb_error *error);

#endif
