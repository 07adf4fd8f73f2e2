#include "common/memory/backends.h"

#include "common/base/util.h"

#include <string.h>

static const struct fb_backend *const built_in[] = {
    &fbi_pool_backend,
    &fbi_calloc_backend,
#ifdef HAVE_JEMALLOC
    &fbi_jemalloc_backend,
#endif
};

const struct fb_backend *fb_registry_at(const struct fb_registry *registry, size_t index)
{
    if (index < COUNT_OF(built_in))
        return built_in[index];
    index -= COUNT_OF(built_in);
    return index < registry->count ? registry->added[index] : NULL;
}

static const struct fb_backend *find(const struct fb_registry *registry, const char *name)
{
    const struct fb_backend *backend;
    for (size_t i = 0; (backend = fb_registry_at(registry, i)); i++)
        if (strcmp(backend->name, name) == 0)
            break;
    return backend;
}

const struct fb_backend *fb_registry_find(const struct fb_registry *registry, const char *name,
                                          struct fb_error *error)
{
    const struct fb_backend *backend = find(registry, name);
    if (backend)
        return backend;

    struct fb_buffer choices = {0};
    for (size_t i = 0; (backend = fb_registry_at(registry, i)); i++)
        fb_buffer_printf(&choices, "%s%s", i > 0 ? ", " : "", backend->name);
    fb_fail(error, FB_NOT_FOUND, "there is no backend `%s`; the choices are %s", name,
            fb_buffer_text(&choices));
    fb_buffer_free(&choices);
    return NULL;
}

bool fb_registry_add(struct fb_registry *registry, const struct fb_backend *backend,
                     struct fb_error *error)
{
    if (!backend->name || !*backend->name || !backend->alloc || !backend->free)
        return fb_fail(error, FB_INVALID, "a backend needs a name, `alloc` and `free`");
    if (find(registry, backend->name))
        return fb_fail(error, FB_INVALID, "there is already a backend `%s`", backend->name);
    if (registry->count == FB_MAX_REGISTERED)
        return fb_fail(error, FB_INVALID, "at most %d backends can be added", FB_MAX_REGISTERED);
    registry->added[registry->count++] = backend;
    return true;
}

size_t fb_backend_count(void)
{
    return COUNT_OF(built_in);
}

const struct fb_backend *fb_backend_at(size_t index)
{
    return fb_registry_at(&(struct fb_registry){0}, index);
}

const struct fb_backend *fb_backend_find(const char *name)
{
    return find(&(struct fb_registry){0}, name);
}
