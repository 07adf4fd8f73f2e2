/* backends.h - the built-in backends, one file each. README.md compares them. */
#ifndef COMMON_MEMORY_BACKENDS_H
#define COMMON_MEMORY_BACKENDS_H

#include <firebreak/backend.h>

extern const struct fb_backend fbi_pool_backend;
extern const struct fb_backend fbi_calloc_backend;
extern const struct fb_backend fbi_jemalloc_backend;

/* Fails on NULL, which is what fb_backend_find() gives for a misspelt name, and on a backend that
 * lacks `alloc` or `free`. */
bool fbi_backend_check(const struct fb_backend *backend, struct fb_error *error);

#endif
