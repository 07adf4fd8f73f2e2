/* overlay.h - objects that an imported overlay adds to a map's first state.
 *
 * They lie under the stored squares as the source's own objects do, so a reset brings them back. */
#ifndef COMMON_LOAD_OVERLAY_H
#define COMMON_LOAD_OVERLAY_H

#include "common/load/load.h"

/* Adds the overlay that the store has for `load->map`, if any. */
bool fbi_overlay_load(struct load *load);

#endif
