/* setup.h - preparing a world for a benchmark: opening it, and choosing and changing its maps. */
#ifndef SERVER_LAB_SETUP_H
#define SERVER_LAB_SETUP_H

#include <firebreak/site.h>

#include "server/config/config.h"

/* Opens a world as the server does at start-up, but with no hooks. Returns NULL on failure. */
struct fb_world *setup_open_world(const struct config *config, const struct fb_folder *folder,
                                  struct fb_error *error);

/* Holds a map and waits until it is loaded. Returns NULL if it cannot be. */
struct fb_site *setup_hold(struct fb_world *world, const char *path, struct fb_error *error);

/* The path of the largest map file that loads, borrowed from `maps`. Returns NULL on failure. */
const char *setup_largest_map(const struct fb_folder *folder, const struct fb_map_list *maps,
                              struct fb_error *error);

/* The archetype of an item that players can pick up and drop. */
const struct fb_archetype *setup_item(const struct fb_world *world);

/* Drops that item on `squares` squares, spread evenly over the map. */
void setup_change_squares(struct fb_world *world, struct fb_map *map, int squares);

#endif
