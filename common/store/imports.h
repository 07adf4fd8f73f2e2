/* imports.h - what an import adds to the store besides squares and players: the record of the files
 * that it took, and overlays. */
#ifndef COMMON_STORE_IMPORTS_H
#define COMMON_STORE_IMPORTS_H

#include <firebreak/buffer.h>

#include "common/store/store.h"

#include <stdint.h>

enum import_record { IMPORTED_NEVER, IMPORTED_SAME, IMPORTED_OTHER };

/* These three are for the writer. `file` is relative to the folder that is imported. */
bool fbi_store_find_import(struct store *store, const char *file, uint64_t hash,
                           enum import_record *record, struct fb_error *error);
bool fbi_store_record_import(struct store *store, const char *file, uint64_t hash,
                             struct fb_error *error);
bool fbi_store_write_overlay(struct store *store, const char *path, const char *objects,
                             struct fb_error *error);

/* Appends the objects of the map's overlay, if it has one that is not damaged. */
bool fbi_store_read_overlay(struct store *store, const char *path, struct fb_buffer *objects,
                            bool *is_damaged, struct fb_error *error);

/* Visits the path of each map that has an overlay. `visit` returns false if memory ran out. */
bool fbi_store_read_overlaid(struct store *store, bool (*visit)(void *context, const char *path),
                             void *context, struct fb_error *error);

#endif
