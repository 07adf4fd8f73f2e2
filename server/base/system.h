/* system.h - the few things that the program asks of Linux directly. */
#ifndef SERVER_BASE_SYSTEM_H
#define SERVER_BASE_SYSTEM_H

#include <firebreak/buffer.h>

#include <pthread.h>

/* The process's resident memory, or 0 if /proc cannot tell. */
size_t system_resident_bytes(void);
size_t system_peak_resident_bytes(void);

/* Lets the process open as many files as it is allowed to, and returns that number. */
size_t system_raise_file_limit(void);

/* Starts a thread that leaves signals to the main one. */
bool system_start_thread(pthread_t *thread, const char *name, void *(*run)(void *), void *argument);

/* Blocks until all is written. Returns false, with errno set, if the file will take no more. */
bool system_write_all(int file, const void *bytes, size_t count);

/* Appends all that is left in `file`. Returns false, with errno set, on failure; with EFBIG if the
 * buffer would pass `limit`. */
bool system_read_all(int file, struct fb_buffer *out, size_t limit);

/* Like system_read_all(), but opens the file. The error names the file. */
bool system_read_file(const char *path, struct fb_buffer *out, size_t limit,
                      struct fb_error *error);

#endif
