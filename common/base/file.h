/* file.h - reading a whole file into a buffer. Any thread. */
#ifndef COMMON_BASE_FILE_H
#define COMMON_BASE_FILE_H

#include <firebreak/buffer.h>

/* Appends all that is left in `file`. Returns false, with errno set, on failure; with EFBIG if the
 * buffer would pass `limit`. */
bool fbi_read_all(int file, struct fb_buffer *out, size_t limit);

/* Like fbi_read_all(), but opens the file. The error names the file. */
bool fbi_read_file(const char *path, struct fb_buffer *out, size_t limit, struct fb_error *error);

#endif
