/* merge.h - putting what Crossfire saved of a map into the store.
 *
 * A saved square replaces the published one. But if the store's own players have changed it, theirs
 * stays, and it only gains the items that Crossfire's players brought and loses those they took. */
#ifndef COMMON_IMPORT_MERGE_H
#define COMMON_IMPORT_MERGE_H

#include "common/import/contents.h"
#include "common/import/target.h"

/* Takes the objects out of `contents`, and stores the result. It spoils the target. */
bool fbi_merge(struct importer *importer, const struct saved_file *file, struct contents *contents,
               struct target *target);

#endif
