/* rename.h - giving everything that is stored for a map another map path. */
#ifndef COMMON_STORE_RENAME_H
#define COMMON_STORE_RENAME_H

#include <firebreak/map.h>

#include "common/store/store.h"

/* Both are resolved map paths, of one map or of a folder. */
struct renaming {
    char from[FB_MAX_PATH], to[FB_MAX_PATH];
};

/* Returns whether `path` is renamed, by itself or as a private copy, and then sets `target`. If
 * that would be too long, it is left empty. */
bool fbi_rename_path(const struct renaming *renaming, const char *path, char target[FB_MAX_PATH]);

/* Within a transaction. No target may have squares or bases. */
bool fbi_store_rename(struct store *store, const struct renaming *renaming, struct fb_error *error);

#endif
