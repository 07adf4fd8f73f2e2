/* folder.h - a world's folder: its archetypes, and which source each map path has. */
#ifndef COMMON_SOURCE_FOLDER_H
#define COMMON_SOURCE_FOLDER_H

#include <firebreak/assets.h>
#include <firebreak/folder.h>

#include "common/object/treasures.h"
#include "common/source/source.h"

/* -------------------------------------------------------------------------------------------------
 * Where a world's archetypes are, and so where the files that come with them are. */

struct assets {
    char path[PATH_MAX]; /* Of the file of archetypes, or of the tree. */
    bool is_tree;
};

/* `archetypes` is as for fb_folder_open_with_archetypes(), and `world` is the world's folder.
 * Returns false if the path is too long, or if `archetypes` names nothing. */
bool fbi_assets_locate(struct assets *assets, const char *world, const char *archetypes,
                       struct fb_error *error);

/* Does the work of fb_folder_read_assets(). `files` keeps it away from the store. */
bool fbi_assets_read(const struct assets *assets, const struct file_source *files,
                     enum fb_asset asset, fb_asset_reader *read, void *context,
                     struct fb_error *error);

/* -------------------------------------------------------------------------------------------------
 * A world's archetypes, and which source each map path has. */

struct fb_folder {
    struct fb_archetypes *archetypes;
    struct treasures *treasures; /* Or NULL. */
    struct assets assets;
    struct file_source files;
    struct host_source *added; /* A list. */
};

/* The source of a resolved map path. It is never NULL, and lasts as long as the folder. */
const struct source *fbi_folder_source(const struct fb_folder *folder, const char *path);

#endif
