/* page_cache.h - taking a file out of the kernel's page cache, which needs no privilege. */
#ifndef SERVER_LAB_PAGE_CACHE_H
#define SERVER_LAB_PAGE_CACHE_H

#include <firebreak/error.h>

/* The file's inode and its folders stay cached. Fails if some of its pages stay too, as they do on
 * tmpfs. A file that does not exist is not a failure. */
bool page_cache_evict(const char *path, struct fb_error *error);

#endif
