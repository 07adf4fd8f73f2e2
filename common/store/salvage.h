/* salvage.h - finding damage to a store, and saving the rows that can still be read. */
#ifndef COMMON_STORE_SALVAGE_H
#define COMMON_STORE_SALVAGE_H

#include <firebreak/store.h>

#include "common/store/store.h"

/* Reads the whole of the store's structure. Fails with FB_DAMAGED, having told `findings` why. */
bool fbi_store_check(struct store *store, const struct fb_warning_sink *findings,
                     struct fb_error *error);

/* The same, and checks every row, as fb_store_verify() does. If `folder` is NULL, no square counts
 * as orphaned. */
bool fbi_store_verify(struct store *store, const struct fb_folder *folder,
                      const struct fb_warning_sink *findings, struct fb_store_census *census,
                      struct fb_error *error);

/* Replaces a damaged store, which nobody has open. On failure it is left as it was. */
bool fbi_store_salvage(const char *file, const char *cause, const struct fb_warning_sink *warnings,
                       struct fb_error *error);

#endif
