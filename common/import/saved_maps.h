/* saved_maps.h - putting what Crossfire saved of a map into the store.
 *
 * A saved square replaces the published one. But if the store's own players have changed it, theirs
 * stays, and it only gains the items that Crossfire's players brought and loses those they took. */
#ifndef COMMON_IMPORT_SAVED_MAPS_H
#define COMMON_IMPORT_SAVED_MAPS_H

#include "common/import/contents.h"

/* Takes the objects out of `contents`, and stores the result. It spoils `published`, which is the
 * map as its source gives it. */
bool fbi_saved_map_import(struct importer *importer, const struct saved_file *file,
                          struct contents *contents, struct map *published);

#endif
