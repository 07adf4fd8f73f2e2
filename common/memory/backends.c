/* The backends by name, and the default settings. */
#include "common/memory/memory.h"

#include "common/base/config_table.h"
#include "common/base/text.h"

#include <string.h>

static const struct fb_backend *const built_in[] = {
    &fbi_pool_backend,
    &fbi_calloc_backend,
#ifdef HAVE_JEMALLOC
    &fbi_jemalloc_backend,
#endif
};

/* These may not be installed, so fb_backend_at() does not give them. */
static const struct fb_backend *const libraries[] = {&fbi_mimalloc_backend, &fbi_tcmalloc_backend};

const struct fb_backend *fb_registry_at(const struct fb_registry *registry, size_t index)
{
    if (index < COUNT_OF(built_in))
        return built_in[index];
    index -= COUNT_OF(built_in);
    return index < registry->count ? registry->added[index] : NULL;
}

static const struct fb_backend *find_listed(const struct fb_registry *registry, const char *name,
                                            int (*compare)(const char *, const char *))
{
    const struct fb_backend *backend;
    for (size_t i = 0; (backend = fb_registry_at(registry, i)); i++)
        if (compare(backend->name, name) == 0)
            break;
    return backend;
}

static void add_choice(const char *name, struct suggestion *nearest, struct fb_buffer *choices)
{
    fbi_suggestion_consider(nearest, name);
    fb_buffer_printf(choices, "%s%s", choices->length > 0 ? ", " : "", name);
}

static void refuse_name(const struct fb_registry *registry, const char *name,
                        struct fb_error *error)
{
    struct suggestion nearest = {.wanted = name};
    struct fb_buffer choices = {0};
    for (size_t i = 0; i < COUNT_OF(built_in); i++)
        add_choice(built_in[i]->name, &nearest, &choices);
    for (size_t i = 0; i < COUNT_OF(libraries); i++)
        add_choice(libraries[i]->name, &nearest, &choices);
    fb_buffer_puts(&choices, ", the path of a library");
    for (size_t i = 0; i < registry->count; i++)
        add_choice(registry->added[i]->name, &nearest, &choices);

    if (strcasecmp(name, "jemalloc") == 0)
        fb_fail(error, FB_NOT_FOUND, "this program was built without jemalloc; the choices are %s",
                fb_buffer_text(&choices));
    else if (strcasecmp(name, "glibc") == 0 || strcasecmp(name, "malloc") == 0)
        fb_fail(error, FB_NOT_FOUND, "unknown backend `%s`; glibc's allocator is `calloc`", name);
    else if (nearest.distance > 1)
        fb_fail(error, FB_NOT_FOUND, "unknown backend `%s`; the choices are %s", name,
                fb_buffer_text(&choices));
    else
        fb_fail(error, FB_NOT_FOUND,
                "unknown backend `%s`; did you mean `%s`? If not, the choices are %s", name,
                nearest.best, fb_buffer_text(&choices));
    fb_buffer_free(&choices);
}

const struct fb_backend *fb_registry_find(const struct fb_registry *registry, const char *name,
                                          struct fb_error *error)
{
    /* A host's backend may differ from another only in case, and then the case decides. */
    name = name ? name : "";
    const struct fb_backend *backend = find_listed(registry, name, strcmp);
    if (backend)
        return backend;
    if (fbi_config_names_library(name))
        return fbi_library_at(name, error);
    if ((backend = find_listed(registry, name, strcasecmp)))
        return backend;
    for (size_t i = 0; i < COUNT_OF(libraries); i++)
        if (strcasecmp(libraries[i]->name, name) == 0)
            return fbi_library_check(libraries[i], error) ? libraries[i] : NULL;
    refuse_name(registry, name, error);
    return NULL;
}

bool fbi_backend_check(const struct fb_backend *backend, struct fb_error *error)
{
    if (backend)
        return (backend->alloc && backend->free) ||
               fb_fail(error, FB_INVALID, "a backend needs `alloc` and `free`");

    struct fb_buffer choices = {0};
    for (size_t i = 0; i < COUNT_OF(built_in); i++)
        fb_buffer_printf(&choices, "%s%s", i > 0 ? ", " : "", built_in[i]->name);
    fb_fail(error, FB_INVALID,
            "no backend was given; is its name misspelt? The built-in ones are %s",
            fb_buffer_text(&choices));
    fb_buffer_free(&choices);
    return false;
}

bool fbi_backends_match(const struct fb_backend *a, const struct fb_backend *b)
{
    return a == b || (fbi_backend_is_library(a) && fbi_backend_is_library(b) &&
                      strcmp(a->name, b->name) == 0);
}

bool fb_registry_add(struct fb_registry *registry, const struct fb_backend *backend,
                     struct fb_error *error)
{
    if (!fbi_backend_check(backend, error))
        return false;
    if (!backend->name || !*backend->name)
        return fb_fail(error, FB_INVALID, "a backend needs a name");
    if (find_listed(registry, backend->name, strcmp))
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
    return fb_registry_find(&(struct fb_registry){0}, name, &(struct fb_error){0});
}

struct fb_heap_options fb_heap_defaults(void)
{
    /* server/lab/README.md has the measurements behind these. */
    return (struct fb_heap_options){
        .reserve = 3 * MIB, .block_size = 16 * KIB, .batch = 8, .high = 64};
}

struct fb_allocator_settings fb_allocator_defaults(void)
{
    return (struct fb_allocator_settings){
        .backend = fb_backend_at(0), .heap = fb_heap_defaults(), .release_after = 10000};
}
