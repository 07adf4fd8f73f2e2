/* spelling.h - which map one of Crossfire's file names means.
 *
 * Such a name has another character for each `/` of the map path. A path may have that character
 * too, so the name is compared with each map that the world has. */
#ifndef COMMON_IMPORT_SPELLING_H
#define COMMON_IMPORT_SPELLING_H

#include "common/import/importer.h"

/* Returns how many maps `name` may mean, and if that is one, sets `path` to it. Of several, those
 * with the size and the name of `like` are preferred, unless that is NULL. */
size_t fbi_spelling_resolve(struct importer *importer, const char *name, char separator,
                            const struct fb_map *like, char path[FB_MAX_PATH]);

#endif
