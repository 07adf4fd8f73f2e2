/* dungeon.h - the source of random dungeons' levels: the generator, with a world's styles.
 * Any thread. */
#ifndef COMMON_SOURCE_DUNGEON_H
#define COMMON_SOURCE_DUNGEON_H

#include "common/source/files.h"

/* `text` is the parameters from fb_dungeon_describe(), in this release or an earlier one. Returns
 * as a source's `make` does. */
struct map *fbi_dungeon_make(const struct file_source *files, const char *path, uint64_t seed,
                             const char *text, const struct read_context *context);

#endif
