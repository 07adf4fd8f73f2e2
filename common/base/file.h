/* file.h - reading a whole file, and finding, making and syncing folders. Any thread. */
#ifndef COMMON_BASE_FILE_H
#define COMMON_BASE_FILE_H

#include <firebreak/buffer.h>

#include <limits.h>
#include <sys/types.h>

/* Appends all that is left in `file`. Returns false, with errno set, on failure; with EFBIG if the
 * buffer would pass `limit`. */
bool fbi_read_all(int file, struct fb_buffer *out, size_t limit);

/* Like fbi_read_all(), but opens the file. The error names the file. */
bool fbi_read_file(const char *path, struct fb_buffer *out, size_t limit, struct fb_error *error);

/* Writes the folder that holds `path` to `folder`, and returns `folder`. */
const char *fbi_folder_of(const char *path, char folder[PATH_MAX]);

/* Makes `path` absolute and drops any final slash, without following links. The caller frees the
 * result. Returns NULL, with errno set, on failure. */
char *fbi_absolute_path(const char *path);

/* Waits until the names in the folder that holds `path` would outlast a power cut. Syncing a file
 * does not do that for its name. The error names the folder. */
bool fbi_sync_folder_of(const char *path, struct fb_error *error);

/* Makes the folder and any missing parents, and syncs them so that they outlast a power cut. It
 * does nothing if the name exists. Parents get the mode 0700, since one of them is often the state
 * folder. If `give_away` is set and root calls this, each new folder goes to the owner of its
 * parent, where the file system allows that. */
bool fbi_make_folder(const char *path, mode_t mode, bool give_away, struct fb_error *error);

#endif
