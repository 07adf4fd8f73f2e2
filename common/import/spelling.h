/* spelling.h - which map one of Crossfire's file names means.
 *
 * Such a name may have `_` or `@` for each `/` of the map path. A path may have those characters
 * too, so the name is looked up among the maps that the world has. */
#ifndef COMMON_IMPORT_SPELLING_H
#define COMMON_IMPORT_SPELLING_H

#include "common/import/importer.h"

/* Fills the importer's `published`, which the caller frees. Call it before any name is resolved. */
bool fbi_spelling_list_maps(struct importer *importer);

/* Returns how many maps `name` may mean, and if that is one, sets `path` to it. Of several, those
 * with the size and the name of `like` are preferred, unless that is NULL. */
size_t fbi_spelling_resolve(struct importer *importer, const char *name, char separator,
                            const struct fb_map *like, char path[FB_MAX_PATH]);

#endif
