/* importer.h - what the steps of one import share. */
#ifndef COMMON_IMPORT_IMPORTER_H
#define COMMON_IMPORT_IMPORTER_H

#include <firebreak/import.h>

#include "common/update/offline.h"

/* A step that returns false has set `error`, and ends the import. */
struct importer {
    const struct fb_import_options *options;
    struct fb_import_census *census;
    struct fb_error *error;
    struct offline offline; /* Its store is the writer, in a transaction, once files are checked. */
    struct fb_map_list published; /* The world's maps, in the order that spelling.c needs. */
};

/* The map at `path` as its source gives it, or NULL with the cause in `error`. */
struct map *fbi_importer_publish(struct importer *importer, const char *path,
                                 struct fb_error *error);

/* Lists `file` as not taken, and why. It returns true, because the import goes on. */
bool fbi_importer_leave_out(struct importer *importer, const char *file, const char *format, ...)
    FB_PRINTF(3, 4);

#endif
