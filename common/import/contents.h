/* contents.h - reading one of the files that Crossfire saves characters and maps in. */
#ifndef COMMON_IMPORT_CONTENTS_H
#define COMMON_IMPORT_CONTENTS_H

#include "common/import/importer.h"
#include "common/import/listing.h"

struct saved_place {
    char *map; /* As Crossfire spells it, or NULL. */
    int x, y;
};

/* It owns all that it points to. What a type of file does not have is zero. */
struct contents {
    uint64_t hash;
    struct map *map;           /* A private map or an overlay, without tails. */
    struct fb_object *objects; /* Unique items with their positions, or a character's body. */

    /* The rest is a character's. */
    char *password;
    struct saved_place place, bed;
    int64_t age; /* Of the file, in seconds. */
};

/* Sets `text` to the file's bytes, and `contents` to their hash and age. Free both even after a
 * failure. */
bool fbi_contents_fetch(struct importer *importer, const struct saved_file *file,
                        struct fb_buffer *text, struct contents *contents);

/* Fills in the rest, and spoils `text`. Crossfire has rolled all treasure, so no object is left
 * with a list to roll. `warnings` may be NULL. */
bool fbi_contents_parse(struct importer *importer, const struct saved_file *file,
                        struct fb_buffer *text, const struct fb_warning_sink *warnings,
                        struct contents *contents);
void fbi_contents_free(struct importer *importer, struct contents *contents);

#endif
