/* line_finder.h - finds the line on which an object's key stands, for a finding about that key.
 * The readers remember only where an object begins, so this reads the file again. */
#ifndef SERVER_CLI_LINE_FINDER_H
#define SERVER_CLI_LINE_FINDER_H

#include <firebreak/archetype.h>
#include <firebreak/buffer.h>

#include "common/base/array.h"

/* Start from all zeroes. It keeps the file that it read last. */
struct line_finder {
    struct fb_buffer file, text;
    ARRAY(const char *) lines;
};

/* The first line after `start` that reads `key value`, where `value` may be empty. Returns `start`
 * if there is none. */
struct fb_file_line line_finder_find(struct line_finder *finder, struct fb_file_line start,
                                     const char *key, const char *value);

/* The first line after `start` that opens a `msg` with this text, or else `start`. */
struct fb_file_line line_finder_find_message(struct line_finder *finder, struct fb_file_line start,
                                             const char *message);
void line_finder_free(struct line_finder *finder);

#endif
