/* assets.h - where a world's archetypes are, and so where the files that come with them are. */
#ifndef COMMON_SOURCE_ASSETS_H
#define COMMON_SOURCE_ASSETS_H

#include <firebreak/assets.h>

#include "common/source/files.h"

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

#endif
