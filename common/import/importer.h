/* importer.h - what the steps of one import share. */
#ifndef COMMON_IMPORT_IMPORTER_H
#define COMMON_IMPORT_IMPORTER_H

#include <firebreak/import.h>

#include "common/format/format.h"
#include "common/store/store.h"

/* A step that returns false has set `error`, and ends the import. */
struct importer {
    const struct fb_import_options *options;
    struct fb_import_census *census;
    struct fb_error *error;
    struct heap_table heaps;
    struct reader *reader;
    struct store *store;          /* The writer, in a transaction. NULL while files are checked. */
    struct fb_map_list published; /* The world's maps, in the order that spelling.c needs. */
};

/* For reading `name`, with no warnings. */
struct read_context fbi_importer_context(struct importer *importer, const char *name);

/* Lists `file` as not taken, and why. It returns true, because the import goes on. */
bool fbi_importer_leave_out(struct importer *importer, const char *file, const char *format, ...)
    FB_PRINTF(3, 4);

#endif
