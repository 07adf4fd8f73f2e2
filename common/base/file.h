/* file.h - reading a whole file into a buffer, and finding its folder. Any thread. */
#ifndef COMMON_BASE_FILE_H
#define COMMON_BASE_FILE_H

#include <firebreak/buffer.h>

#include <limits.h>

/* Appends all that is left in `file`. Returns false, with errno set, on failure; with EFBIG if the
 * buffer would pass `limit`. */
bool fbi_read_all(int file, struct fb_buffer *out, size_t limit);

/* Like fbi_read_all(), but opens the file. The error names the file. */
bool fbi_read_file(const char *path, struct fb_buffer *out, size_t limit, struct fb_error *error);

/* Writes the folder that holds `path` to `folder`, and returns that. */
const char *fbi_folder_of(const char *path, char folder[PATH_MAX]);

/* `path` as it is from the current folder, with no link followed and no final slash. The caller
 * frees it. Returns NULL, with errno set, on failure. */
char *fbi_absolute_path(const char *path);

#endif
