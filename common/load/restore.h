/* restore.h - laying a map's stored squares over what its source gave. */
#ifndef COMMON_LOAD_RESTORE_H
#define COMMON_LOAD_RESTORE_H

#include "common/load/load.h"

/* Applies them to `load->map`, which has no tails yet. After a failure the caller frees the map. */
bool fbi_restore(struct load *load);

#endif
