/* folder.h - a world's archetypes, and which source each map path has. */
#ifndef COMMON_SOURCE_FOLDER_H
#define COMMON_SOURCE_FOLDER_H

#include <firebreak/folder.h>

#include "common/object/treasures.h"
#include "common/source/assets.h"
#include "common/source/files.h"
#include "common/source/host.h"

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
