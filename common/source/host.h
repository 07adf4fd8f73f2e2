/* host.h - a source that the host added. Its functions build maps through firebreak/source.h. */
#ifndef COMMON_SOURCE_HOST_H
#define COMMON_SOURCE_HOST_H

#include <firebreak/source.h>

#include "common/source/source.h"

struct host_source {
    struct source source;
    struct fb_source host;
    struct host_source *next; /* In its folder's list. */
    char prefix[];            /* A resolved map path. */
};

/* The caller frees the result with free(). Returns NULL if memory ran out. */
struct host_source *fbi_host_source_create(const char *prefix, const struct fb_source *host);

#endif
