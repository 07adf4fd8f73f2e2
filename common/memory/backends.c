#include "common/memory/backends.h"

#include "common/base/util.h"

#include <string.h>

const struct fb_backend *fb_backend_at(size_t index)
{
    static const struct fb_backend *const backends[] = {
        &fbi_pool_backend,
        &fbi_calloc_backend,
        &fbi_jemalloc_backend,
    };
    return index < COUNT_OF(backends) ? backends[index] : NULL;
}

const struct fb_backend *fb_backend_find(const char *name)
{
    const struct fb_backend *backend;
    for (size_t i = 0; (backend = fb_backend_at(i)); i++)
        if (strcmp(backend->name, name) == 0)
            break;
    return backend;
}
