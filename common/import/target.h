/* target.h - a map that is being imported into: loading it, and storing the squares that changed.
 */
#ifndef COMMON_IMPORT_TARGET_H
#define COMMON_IMPORT_TARGET_H

#include "common/import/importer.h"
#include "common/load/load.h"

/* Neither map has tails or treasure. */
struct target {
    struct map *published; /* As its source gives it. */
    struct load stored;    /* Its `map` is as the store has it. */
};

/* The map at `path` as its source gives it, or NULL with the cause in `error`. */
struct map *fbi_target_publish(struct importer *importer, const char *path, struct fb_error *error);

/* Takes ownership of `published`. Close the target even after a failure. */
bool fbi_target_open(struct importer *importer, struct map *published, struct target *target);

/* Stores the squares of the stored map that have MARK_CHANGED. */
bool fbi_target_save(struct importer *importer, const struct target *target);
void fbi_target_close(struct target *target);

#endif
