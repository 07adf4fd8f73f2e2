/* backend NAME: registers a backend called `quota`, and fills a heap on the one that NAME selects.
 *
 * `quota` is the C library's allocator with a ceiling, as a host might want for a guest's maps. */
#include <firebreak/backend.h>

#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { QUOTA_BYTES = 4096, WANTED = 100 };

/* Several threads may call a backend at once. */
struct quota {
    atomic_size_t used;
};

static bool quota_create(void **state, const struct fb_heap_options *options,
                         struct fb_error *error)
{
    (void)options;
    *state = calloc(1, sizeof(struct quota));
    return *state || fb_fail_memory(error);
}

static void *take(struct quota *quota, struct fb_layout layout)
{
    /* aligned_alloc() wants a size that is a multiple of the alignment. */
    size_t size =
        ((size_t)layout.size + layout.alignment - 1) / layout.alignment * layout.alignment;
    bool fits = atomic_fetch_add(&quota->used, layout.size) + layout.size <= QUOTA_BYTES;
    void *memory = fits ? aligned_alloc(layout.alignment, size) : NULL;
    if (memory)
        return memset(memory, 0, size);
    atomic_fetch_sub(&quota->used, layout.size);
    return NULL;
}

static size_t quota_alloc(void *state, struct fb_group *group, struct fb_layout layout,
                          void **memory, size_t count)
{
    (void)group;
    size_t made = 0;
    while (made < count && (memory[made] = take(state, layout)))
        made++;
    return made;
}

static void quota_free(void *state, void *const *memory, size_t count, struct fb_layout layout)
{
    struct quota *quota = state;
    for (size_t i = 0; i < count; i++)
        free(memory[i]);
    atomic_fetch_sub(&quota->used, count * layout.size);
}

static const struct fb_backend quota_backend = {
    .name = "quota",
    .uses_malloc = true,
    .alloc = quota_alloc,
    .free = quota_free,
    .create = quota_create,
    .destroy = free,
};

static struct fb_heap *open_heap(const char *name, struct fb_error *error)
{
    struct fb_registry registry = {0};
    if (!fb_registry_add(&registry, &quota_backend, error))
        return NULL;
    const struct fb_backend *backend = fb_registry_find(&registry, name, error);
    struct fb_heap_options options = fb_heap_defaults();
    return backend ? fb_heap_create(backend, &options, error) : NULL;
}

int main(int argc, char **argv)
{
    if (argc != 2) {
        fputs("usage: backend NAME\n", stderr);
        return EXIT_FAILURE;
    }
    struct fb_error error;
    struct fb_heap *heap = open_heap(argv[1], &error);
    if (!heap) {
        fprintf(stderr, "backend: %s\n", error.message);
        return EXIT_FAILURE;
    }

    const struct fb_layout layout = {.size = 64, .alignment = 8};
    void *memory[WANTED];
    size_t made = 0;
    while (made < WANTED && (memory[made] = fb_heap_alloc(heap, NULL, layout)))
        made++;
    printf("%s gave %zu of %d\n", fb_heap_backend(heap)->name, made, WANTED);

    fb_heap_free_many(heap, memory, made, layout);
    fb_heap_destroy(heap);
    return EXIT_SUCCESS;
}
