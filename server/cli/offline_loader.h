/* offline_loader.h - loading maps without running a server, for `cat` and `check`. */
#ifndef SERVER_CLI_OFFLINE_LOADER_H
#define SERVER_CLI_OFFLINE_LOADER_H

#include <firebreak/loader.h>

#include "server/config/config.h"

struct offline_loader {
    struct fb_folder *folder;
    struct fb_heap *heap;
    struct fb_loader *loader;
};

/* `options` needs no folder and no heap. Close the loader even if this fails. */
bool offline_loader_open(struct offline_loader *offline, const struct config *config,
                         struct fb_loader_options options, bool warn_of_archetypes,
                         struct fb_error *error);
void offline_loader_close(struct offline_loader *offline);

/* Loads a map for the caller to free. If there is no such map, the error suggests the nearest. */
struct fb_map *offline_loader_load(const struct offline_loader *offline, const char *path,
                                   struct fb_error *error);

#endif
