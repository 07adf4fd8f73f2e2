/* make.h - a map's first state, whichever kind of map it is. Any thread. */
#ifndef COMMON_SOURCE_MAKE_H
#define COMMON_SOURCE_MAKE_H

#include <firebreak/folder.h>

#include "common/source/source.h"

/* The seed of the map at `path` after it has reset so many times. Stores depend on the result, so
 * it must never change. */
uint64_t fbi_map_seed(uint64_t store_seed, const char *path, int64_t resets);

/* Makes a level, a private copy or an ordinary map, and sets its lifetime. It is otherwise the same
 * as a source's `make`. The request's `original` is ignored. */
struct map *fbi_make_map(const struct fb_folder *folder, struct map_request request,
                         char name[PATH_MAX], const struct read_context *context);

#endif
