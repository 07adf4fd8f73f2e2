/* reader.h - what the readers of headers, objects and archetypes share. A reader is for one read at
 * a time, on one thread. reader.c defines the functions, except where a section says otherwise. */
#ifndef COMMON_FORMAT_READER_H
#define COMMON_FORMAT_READER_H

#include "common/base/array.h"
#include "common/format/format.h"
#include "common/format/lines.h"
#include "common/format/memo.h"
#include "common/map/builder.h"

/* In stored objects this line stands for FB_OBJECT_PLACED. As a comment it cannot clash with any
 * key, and the text stays valid for Crossfire. */
#define PLACED_MARK "#placed"

struct reader {
    struct key_index keys;
    struct fb_buffer text;          /* A header or a text block, while it is being put together. */
    ARRAY(struct setting) settings; /* Those of one kind, while it is being made. */
    struct memo memo;
    struct lines lines;
};

/* Warns of the line that was read last. */
#define READ_WARN(context, code, ...)                                                            \
    fb_warn((context)->warnings, code, (context)->name, lines_number(&(context)->reader->lines), \
            __VA_ARGS__)

/* Ends a read, and frees any extra memory that a large input needed. */
void fbi_reader_finish(struct reader *reader);

/* A quicker fbi_reader_finish(), for a read that has used no memo and no settings. */
void fbi_reader_finish_text(struct reader *reader);

/* Makes a setting of a line whose key is `key`. Warns and returns false if the line cannot be a
 * key, or its value is not the number that it should be; the setting is usable even so. */
bool fbi_read_setting(const struct read_context *context, enum fb_key key,
                      const struct field *field, struct setting *setting);

/* -------------------------------------------------------------------------------------------------
 * read_header.c: a map's header, from `arch map` to its `end`. */

/* These have `builder` make the empty map that the header describes. `path` is its map path.
 * fbi_read_header() goes on with the reader's current input, and fbi_read_header_text() reads a
 * text that holds only a header. The builder may have a map even after a failure. */
bool fbi_read_header(const struct read_context *context, const char *path, struct builder *builder);
bool fbi_read_header_text(const struct read_context *context, const char *path, struct span text,
                          struct builder *builder);

#endif
