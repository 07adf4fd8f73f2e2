/* listing.h - the files of Crossfire's local data folder, and what each one is by its name. */
#ifndef COMMON_IMPORT_LISTING_H
#define COMMON_IMPORT_LISTING_H

#include <firebreak/error.h>

#include "common/base/array.h"

/* In the order in which they must be imported. */
enum saved_type {
    SAVED_ACCOUNTS,
    SAVED_CHARACTER,
    SAVED_PRIVATE_MAP,
    SAVED_UNIQUE_ITEMS,
    SAVED_OVERLAY,
    SAVED_OTHER,
};

/* It owns its strings. */
struct saved_file {
    enum saved_type type;
    char *path;
    char *owner; /* The name of the player in whose folder it lies, or NULL. */
    char *map;   /* The map path, with `separator` for each `/`. NULL if it is no map's. */
    char separator;
    const char *reason; /* With SAVED_OTHER, why it is of no use. A constant. */
    size_t name_at;     /* From here on, `path` is relative to the folder. */
};

typedef ARRAY(struct saved_file) saved_files;

/* Sorts them by type and then by path. Fails if the folder has none of the places that Crossfire
 * saves to. Free the list even after a failure. */
bool fbi_saved_files_list(const char *folder, saved_files *files, struct fb_error *error);
void fbi_saved_files_free(saved_files *files);

#endif
