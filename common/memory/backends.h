/* backends.h - the built-in backends, one file each. README.md compares them. */
#ifndef COMMON_MEMORY_BACKENDS_H
#define COMMON_MEMORY_BACKENDS_H

#include <firebreak/backend.h>

extern const struct fb_backend fbi_pool_backend;
extern const struct fb_backend fbi_calloc_backend;
extern const struct fb_backend fbi_jemalloc_backend;

#endif
