/* folder.h - opening a map's file. */
#ifndef COMMON_WORLD_FOLDER_H
#define COMMON_WORLD_FOLDER_H

#include <firebreak/folder.h>

#include <limits.h>

/* Opens the file of a resolved map path, and sets `name` to what messages should call it. Only a
 * regular file within the folder will do. Returns -1 on failure. */
int fbi_folder_open_map(const struct fb_folder *folder, const char *path, char name[PATH_MAX],
                        struct fb_error *error);

#endif
