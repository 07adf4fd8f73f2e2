/* format.h - Crossfire's text format, in and out. docs/maps.md describes it.
 *
 * Any thread may read, with a reader of its own. The caller owns what a read returns, and keeps the
 * `file` that it passes, which is left open. A failed read of a map or of objects leaves nothing
 * allocated. Errors name the file and the line. */
#ifndef COMMON_FORMAT_FORMAT_H
#define COMMON_FORMAT_FORMAT_H

#include <firebreak/buffer.h>
#include <firebreak/loader.h>

#include "common/map/map.h"
#include "common/map/profile.h"
#include "common/object/archetype.h"
#include "common/object/treasures.h"

/* Levels of objects within objects. The deepest published has 6. */
#define MAX_NESTING 100

/* -------------------------------------------------------------------------------------------------
 * reader.c: what every read needs. */

/* The working memory of a read, faulted in once and used again. One thread at a time. */
struct reader;

struct reader *fbi_reader_create(void);
void fbi_reader_destroy(struct reader *reader);

/* A header's name and tile paths as the file spells them. The map itself has them only as resolved
 * for one map path. */
struct header_spelling {
    bool has_name;
    char tiles[FB_EDGES][FB_MAX_PATH];
};

/* What a read needs to know. */
struct read_context {
    struct reader *reader;
    const char *name; /* What messages call the input. */
    const struct fb_warning_sink *warnings;
    struct fb_error *error;

    /* Not needed to read archetypes. */
    const struct fb_archetypes *archetypes;
    struct origin origin;
    const struct fb_line_observer *observer; /* Or NULL. */
    struct fb_load_profile *profile;         /* Or NULL. */
    struct header_spelling *spelling;        /* Or NULL. All zeroes, for the read to fill in. */
    file_order *order; /* Or NULL. The read of a map replaces its content. The caller frees it. */

    /* Or NULL. The cache adds to it the copies that it wants written; see common/source/cache.h. */
    struct fb_buffer *uncompiled;
};

/* -------------------------------------------------------------------------------------------------
 * read_archetypes.c, read_animations.c and read_treasures.c: the files that come with the maps. */

/* These add to `archetypes`. After a failure that set is only fit to be freed. */
bool fbi_read_archetypes(const struct read_context *context, int file,
                         struct fb_archetypes *archetypes, bool may_be_empty);
bool fbi_read_artifacts(const struct read_context *context, int file,
                        struct fb_archetypes *archetypes);

/* These add to `animations`. fbi_read_animations() reads the collected file or a tree's *.face, and
 * fbi_read_archetype_animations() reads the `anim` blocks within a file of archetypes. */
bool fbi_read_animations(const struct read_context *context, int file,
                         struct fb_animations *animations);
bool fbi_read_archetype_animations(const struct read_context *context, int file,
                                   struct fb_animations *animations);

/* Adds the file's treasure lists to a set that is not yet linked. After a failure the set has the
 * lists that came before the fault. docs/treasure.md describes the file. */
bool fbi_read_treasures(const struct read_context *context, int file, struct treasures *treasures);

/* -------------------------------------------------------------------------------------------------
 * read_header.c and read_objects.c: maps, and stored objects. */

/* Whether the first line that is neither blank nor a comment is `arch map`, or would be if the file
 * had the right encoding. */
bool fbi_read_is_map(struct reader *reader, int file);

/* Returns the map with every object linked, but no tails yet. `path` is its map path. */
struct map *fbi_read_map(const struct read_context *context, const char *path, int file);

/* The same from memory. It does not set `source_hash`. */
struct map *fbi_read_map_text(const struct read_context *context, const char *path,
                              struct span text);

/* Reads objects without a header, as the store keeps them. On success `*top` is the top of a list
 * that belongs to no map and no holder, or NULL if the text held no objects. */
bool fbi_read_objects(const struct read_context *context, struct span text, struct fb_object **top);

/* -------------------------------------------------------------------------------------------------
 * write.c: objects as text. */

/* Appends a list as the store keeps it, without tails or transient objects. If memory runs out,
 * `out->failed` is set. */
void fbi_write_objects(struct fb_buffer *out, struct fb_object *top);

/* These append the text that comes before one object's contents, and the text that comes after. */
void fbi_write_object_start(struct fb_buffer *out, const struct fb_object *object);
void fbi_write_object_end(struct fb_buffer *out);

#endif
