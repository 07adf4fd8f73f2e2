#include "server/lab/mimalloc_backend.h"

#include "common/base/util.h"

#include <dlfcn.h>
#include <stdlib.h>

bool mimalloc_load(struct mimalloc *mimalloc, struct fb_error *error)
{
    /* It is never unloaded, because it has left destructors with the threads that used it. */
    void *library = dlopen("libmimalloc.so.2", RTLD_NOW | RTLD_LOCAL | RTLD_NODELETE);
    if (!library)
        return fb_fail(error, FB_NOT_FOUND, "%s", dlerror());
    *(void **)&mimalloc->malloc = dlsym(library, "mi_malloc");
    *(void **)&mimalloc->zalloc = dlsym(library, "mi_zalloc");
    *(void **)&mimalloc->zalloc_aligned = dlsym(library, "mi_zalloc_aligned");
    *(void **)&mimalloc->free = dlsym(library, "mi_free");
    dlclose(library);
    return true;
}

static bool create(void **state, const struct fb_heap_options *options UNUSED,
                   struct fb_error *error)
{
    struct mimalloc loaded, *mimalloc;
    if (!mimalloc_load(&loaded, error))
        return false;
    if (!(*state = mimalloc = malloc(sizeof *mimalloc)))
        return fb_fail_memory(error);
    *mimalloc = loaded;
    return true;
}

static size_t alloc(void *state, struct fb_group *group UNUSED, struct fb_layout layout,
                    void **memory, size_t count)
{
    const struct mimalloc mimalloc = *(struct mimalloc *)state;
    size_t made = 0;
    if (layout.alignment <= sizeof(void *))
        while (made < count && (memory[made] = mimalloc.zalloc(layout.size)))
            made++;
    else
        while (made < count &&
               (memory[made] = mimalloc.zalloc_aligned(layout.size, layout.alignment)))
            made++;
    return made;
}

static void free_many(void *state, void *const *memory, size_t count,
                      struct fb_layout layout UNUSED)
{
    const struct mimalloc mimalloc = *(struct mimalloc *)state;
    for (size_t i = 0; i < count; i++)
        mimalloc.free(memory[i]);
}

const struct fb_backend mimalloc_backend = {
    .name = "mimalloc", .alloc = alloc, .free = free_many, .create = create, .destroy = free};
