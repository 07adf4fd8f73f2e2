/* desk.h - a world's folder and a heap, for subcommands that load maps without serving them. */
#ifndef SERVER_CLI_DESK_H
#define SERVER_CLI_DESK_H

#include <firebreak/loader.h>

#include "server/config/config.h"

struct desk {
    struct fb_folder *folder;
    struct fb_heap *heap;
    struct fb_loader *loader;
};

/* `options` needs no folder and no heap. Close the desk even if this fails. */
bool desk_open(struct desk *desk, const struct config *config, struct fb_loader_options options,
               struct fb_error *error);
void desk_close(struct desk *desk);

/* Loads a map that somebody named. If there is none, the error suggests one. */
struct fb_map *desk_load(const struct desk *desk, const char *path, struct fb_error *error);

#endif
