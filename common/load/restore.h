/* restore.h - laying a map's stored squares over what its source gave. */
#ifndef COMMON_LOAD_RESTORE_H
#define COMMON_LOAD_RESTORE_H

#include "common/load/load.h"

/* Applies those that are stored under `path` to `load->map`, which has no tails yet. With
 * `must_merge`, it may be called again for another path. After a failure the caller frees the map.
 */
bool fbi_restore(struct load *load, const char *path);

#endif
