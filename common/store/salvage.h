/* salvage.h - finding damage to a store's structure, and saving the rows that can still be read. */
#ifndef COMMON_STORE_SALVAGE_H
#define COMMON_STORE_SALVAGE_H

#include "common/store/store.h"

/* Reads the whole of the store's structure. Fails with FB_DAMAGED, having told `findings` why. */
bool fbi_store_check(struct store *store, const struct fb_warning_sink *findings,
                     struct fb_error *error);

/* Replaces a damaged store, which nobody has open. On failure it is left as it was. */
bool fbi_store_salvage(const char *file, const char *cause, const struct fb_warning_sink *warnings,
                       struct fb_error *error);

#endif
