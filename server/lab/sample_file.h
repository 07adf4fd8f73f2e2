/* sample_file.h - samples from a file: a column of numbers, or what a benchmark printed with
 * --json. */
#ifndef SERVER_LAB_SAMPLE_FILE_H
#define SERVER_LAB_SAMPLE_FILE_H

#include <firebreak/error.h>

#include <jansson.h>

/* Returns an object for the caller to free, with a list of at least one `sets`. Each has `samples`,
 * the file's name as its `label`, and the `subject` and `map` that it measured, which may be empty.
 * A benchmark's file also gives its `series` and `unit`, and the whole `measurement`.
 *
 * Whatever is wrong with the file, the result is NULL and the status FB_INVALID. */
json_t *sample_file_read(const char *path, struct fb_error *error);

/* The set that measured the same thing, borrowed from `file`, or NULL. */
json_t *sample_file_find(const json_t *file, const char *map, const char *subject);

#endif
