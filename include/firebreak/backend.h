/* backend.h - what an allocator provides in order to stand behind a heap.
 *
 * The heap does the counting and talks to ASan and Valgrind, so a backend only manages memory. Its
 * methods are called from any thread, several at once, except `create` and `destroy`. Any thread
 * may call the functions here, but a registry must not be read while it is added to. */
#ifndef FIREBREAK_BACKEND_H
#define FIREBREAK_BACKEND_H

#include <firebreak/heap.h>

#ifdef __cplusplus
extern "C" {
#endif

struct fb_backend {
    const char *name;

    /* True if each allocation is one call of the C library's allocator, which ASan and Valgrind
     * watch without help. */
    bool uses_malloc;

    /* Fills `memory` with up to `count` zeroed allocations, and returns how many it made. Fewer
     * than `count` means that memory ran out. */
    size_t (*alloc)(void *state, struct fb_group *group, struct fb_layout layout, void **memory,
                    size_t count);
    void (*free)(void *state, void *const *memory, size_t count, struct fb_layout layout);

    /* The rest may be NULL. Each implements the function of similar name in heap.h. `measure` and
     * `classes` set only the figures that the heap cannot count itself. Those that `measure` leaves
     * alone stay FB_UNKNOWN_BYTES. */
    bool (*create)(void **state, const struct fb_heap_options *options, struct fb_error *error);
    void (*destroy)(void *state);
    struct fb_group *(*open_group)(void *state); /* NULL if memory ran out. */
    void (*close_group)(void *state, struct fb_group *group);
    void (*warm)(void *state, size_t bytes);
    void (*release)(void *state);
    void (*measure)(void *state, struct fb_heap_stats *stats);
    void (*classes)(void *state, struct fb_class_stats classes[FB_SIZE_CLASSES]);
    void (*inspect)(void *state, struct fb_heap_stats *stats, struct fb_buffer *details);
};

/* The built-in backends: pool, calloc, and jemalloc unless the library was built without it.
 * fb_backend_at() returns NULL past the last. fb_backend_find() is fb_registry_find() with an empty
 * registry, and without the error. */
size_t fb_backend_count(void);
const struct fb_backend *fb_backend_at(size_t index);
const struct fb_backend *fb_backend_find(const char *name);

#define FB_MAX_REGISTERED 16

/* The backends that a host offers by name: the built-in ones, and then its own. All zeroes is a
 * registry of the built-in ones alone. It owns nothing, so it needs no freeing. */
struct fb_registry {
    const struct fb_backend *added[FB_MAX_REGISTERED];
    size_t count;
};

/* `backend` must outlive the registry. Fails with FB_INVALID, and changes nothing, if it lacks a
 * name, `alloc` or `free`, if its name is taken, or if the registry is full. */
bool fb_registry_add(struct fb_registry *registry, const struct fb_backend *backend,
                     struct fb_error *error);

/* Returns NULL past the end. */
const struct fb_backend *fb_registry_at(const struct fb_registry *registry, size_t index);

/* Finds a backend of the registry by its name, in any case. Failing that, it opens a shared
 * library: "mimalloc", "tcmalloc", or any that `name` is the path of. Such a library must have a
 * calloc() and a free() of its own, which any thread may call. The program's malloc() does not
 * change.
 *
 * A backend lasts as long as the process. Each call with a path makes a new one, which takes a page
 * of memory; add it to the registry to have later calls find it.
 *
 * Returns NULL on failure. An unknown name is FB_NOT_FOUND and lists the choices, as is a library
 * that cannot be opened. A library that is no allocator is FB_INVALID. */
const struct fb_backend *fb_registry_find(const struct fb_registry *registry, const char *name,
                                          struct fb_error *error);

/* The file name of the library whose calloc() this process calls, such as "libc.so.6". Linking
 * jemalloc ahead of the C library, or preloading it, silently turns one backend into the other. */
const char *fb_calloc_provider(void);

#ifdef __cplusplus
}
#endif

#endif
