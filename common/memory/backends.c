/* The table of built-in backends, and the default settings. */
#include "common/memory/backends.h"

#include <firebreak/settings.h>

#include "common/base/util.h"

#include <string.h>

/* -------------------------------------------------------------------------------------------------
 * The built-in backends, one file each. */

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
        if (name && strcmp(backend->name, name) == 0)
            break;
    return backend;
}

static void list_choices(const struct fb_registry *registry, struct fb_buffer *out)
{
    const struct fb_backend *backend;
    for (size_t i = 0; (backend = fb_registry_at(registry, i)); i++)
        fb_buffer_printf(out, "%s%s", i > 0 ? ", " : "", backend->name);
}

const struct fb_backend *fb_registry_find(const struct fb_registry *registry, const char *name,
                                          struct fb_error *error)
{
    const struct fb_backend *backend = find(registry, name);
    if (backend)
        return backend;

    struct fb_buffer choices = {0};
    list_choices(registry, &choices);
    fb_fail(error, FB_NOT_FOUND, "there is no backend `%s`; the choices are %s", name ? name : "",
            fb_buffer_text(&choices));
    fb_buffer_free(&choices);
    return NULL;
}

bool fbi_backend_check(const struct fb_backend *backend, struct fb_error *error)
{
    if (backend)
        return (backend->alloc && backend->free) ||
               fb_fail(error, FB_INVALID, "a backend needs `alloc` and `free`");

    struct fb_buffer choices = {0};
    list_choices(&(struct fb_registry){0}, &choices);
    fb_fail(error, FB_INVALID,
            "no backend was given; is its name misspelt? The built-in ones are %s",
            fb_buffer_text(&choices));
    fb_buffer_free(&choices);
    return false;
}

bool fb_registry_add(struct fb_registry *registry, const struct fb_backend *backend,
                     struct fb_error *error)
{
    if (!fbi_backend_check(backend, error))
        return false;
    if (!backend->name || !*backend->name)
        return fb_fail(error, FB_INVALID, "a backend needs a name");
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

/* -------------------------------------------------------------------------------------------------
 * The default settings. */

struct fb_allocator_settings fb_allocator_defaults(void)
{
    return (struct fb_allocator_settings){
        .backend = fb_backend_at(0), .heap = fb_heap_defaults(), .release_after = 10000};
}
