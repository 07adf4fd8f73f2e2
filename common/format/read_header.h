/* read_header.h - a map's header, from `arch map` to its `end`. */
#ifndef COMMON_FORMAT_READ_HEADER_H
#define COMMON_FORMAT_READ_HEADER_H

#include "common/format/format.h"
#include "common/map/builder.h"

/* Both have `builder` make the empty map that the header describes. `path` is its map path. The
 * first goes on with the reader's current input; the second reads a text that holds nothing else.
 * The builder may have a map even after a failure. */
bool fbi_read_header(const struct read_context *context, const char *path, struct builder *builder);
bool fbi_read_header_text(const struct read_context *context, const char *path, struct span text,
                          struct builder *builder);

#endif
