/* The guard, which makes any backend visible to ASan and Valgrind.
 *
 * Neither tool sees inside a pool or jemalloc. While one of them is watching, the heap sends its
 * calls through the guard, and each allocation gets what malloc() would give it:
 *
 *     | the caller's bytes | red zone ... leak token |
 *
 * The red zone is off limits, which catches overruns. Freed memory is off limits and waits in a
 * quarantine before the backend may reuse it, which catches use after free. The token is a
 * malloc(1) whose address is stored inverted, so nothing points to it: an allocation that is never
 * freed is reported as a leak, with the stack that made it, even if it is part of a cycle. */
#include "common/memory/memory.h"

#include <pthread.h>
#include <stdlib.h>
#include <string.h>

#ifdef HAVE_VALGRIND_MEMCHECK_H
#include <valgrind/memcheck.h>
#else
#define VALGRIND_GET_VBITS(memory, bits, size) ((void)(memory), (void)(bits), 0)
#define VALGRIND_MAKE_MEM_NOACCESS(memory, size) ((void)(memory), (void)(size))
#define VALGRIND_MAKE_MEM_DEFINED(memory, size) ((void)(memory), (void)(size))
#define VALGRIND_MALLOCLIKE_BLOCK(memory, size, red_zone, zeroed) ((void)0)
#define VALGRIND_FREELIKE_BLOCK(memory, red_zone) ((void)0)
#endif

/* These symbols are weak, and so NULL unless the program is linked with ASan. A host that is built
 * with ASan thus gets its reports even from a library that was built without it. */
__attribute__((weak)) void __asan_poison_memory_region(const volatile void *memory, size_t size);
__attribute__((weak)) void __asan_unpoison_memory_region(const volatile void *memory, size_t size);

enum {
    RED_ZONE = 16,
    /* Twice the objects of the largest published map, so that a pointer into a map that has just
     * left is caught, and not mistaken for one into the next map. */
    QUARANTINE_SLOTS = 65536,
};

struct quarantined {
    void *memory;
    struct fb_layout layout;
};

struct guard {
    const struct fb_backend *backend;
    void *state;
    pthread_mutex_t lock;
    size_t oldest;
    struct quarantined quarantine[QUARANTINE_SLOTS];
};

/* Only Memcheck answers this request. Valgrind's profilers should see the code that really runs. */
static bool is_under_memcheck(void)
{
    char byte = 0, bits;
    return VALGRIND_GET_VBITS(&byte, &bits, 1) == 1;
}

bool fbi_guard_is_needed(void)
{
    return __asan_poison_memory_region || is_under_memcheck();
}

bool fbi_guard_is_needed_for(const struct fb_backend *backend)
{
    /* Valgrind puts its own calloc() in place of any library's. ASan replaces only glibc's. */
    bool is_watched =
        backend->uses_malloc || (is_under_memcheck() && fbi_backend_is_library(backend));
    return fbi_guard_is_needed() && !is_watched;
}

static void forbid(void *memory, size_t size)
{
    if (__asan_poison_memory_region)
        __asan_poison_memory_region(memory, size);
    VALGRIND_MAKE_MEM_NOACCESS(memory, size);
}

static void allow(void *memory, size_t size)
{
    if (__asan_unpoison_memory_region)
        __asan_unpoison_memory_region(memory, size);
    VALGRIND_MAKE_MEM_DEFINED(memory, size);
}

static struct fb_layout with_red_zone(struct fb_layout layout)
{
    return (struct fb_layout){(uint32_t)round_up(layout.size, RED_ZONE) + RED_ZONE,
                              MAX(layout.alignment, (uint32_t)RED_ZONE)};
}

static uintptr_t *token_of(void *memory, struct fb_layout padded)
{
    return (uintptr_t *)(void *)((char *)memory + padded.size) - 1;
}

static void leave_quarantine(struct guard *guard, struct quarantined item)
{
    if (!item.memory)
        return;
    /* A backend may write to what it gets back, or unmap it for somebody else to use. */
    allow(item.memory, item.layout.size);
    guard->backend->free(guard->state, &item.memory, 1, item.layout);
}

/* Puts `item` in quarantine, in place of the entry that has waited longest, which is freed. */
static void enter_quarantine(struct guard *guard, struct quarantined item)
{
    pthread_mutex_lock(&guard->lock);
    struct quarantined oldest = guard->quarantine[guard->oldest];
    guard->quarantine[guard->oldest] = item;
    guard->oldest = (guard->oldest + 1) % QUARANTINE_SLOTS;
    pthread_mutex_unlock(&guard->lock);
    leave_quarantine(guard, oldest);
}

size_t fbi_guard_alloc(void *state, struct fb_group *group, struct fb_layout layout, void **memory,
                       size_t count)
{
    struct guard *guard = state;
    struct fb_layout padded = with_red_zone(layout);
    size_t made = guard->backend->alloc(guard->state, group, padded, memory, count);
    /* NOLINTBEGIN(clang-analyzer-unix.Malloc): hiding the token is the point. */
    for (size_t i = 0; i < made; i++) {
        *token_of(memory[i], padded) = ~(uintptr_t)malloc(1);
        forbid((char *)memory[i] + layout.size, padded.size - layout.size);
        VALGRIND_MALLOCLIKE_BLOCK(memory[i], layout.size, 0, true);
    }
    return made;
    /* NOLINTEND(clang-analyzer-unix.Malloc) */
}

void fbi_guard_free(void *state, void *const *memory, size_t count, struct fb_layout layout)
{
    struct fb_layout padded = with_red_zone(layout);
    for (size_t i = 0; i < count; i++) {
        /* A second free of the same memory frees the token twice, which both tools report. */
        uintptr_t *token = token_of(memory[i], padded);
        allow(token, sizeof *token);
        free((void *)~*token); /* NOLINT(performance-no-int-to-ptr) */
        VALGRIND_FREELIKE_BLOCK(memory[i], 0);
        forbid(memory[i], padded.size);
        enter_quarantine(state, (struct quarantined){memory[i], padded});
    }
}

void fbi_guard_report_double_free(void)
{
    /* Neither tool has a call that reports a double free, so this commits one. `volatile` stops the
     * compiler from removing it. */
    void *volatile token = malloc(1);
    free(token);
    free(token); /* NOLINT(clang-analyzer-unix.Malloc) */
}

void fbi_guard_drain(struct guard *guard)
{
    for (size_t i = 0; i < QUARANTINE_SLOTS; i++)
        enter_quarantine(guard, (struct quarantined){0});
}

void fbi_guard_notice(struct guard *guard, enum thread_event event)
{
    if (event == FORK_BEGINS)
        pthread_mutex_lock(&guard->lock);
    if (event == FORK_ENDS)
        pthread_mutex_unlock(&guard->lock);
}

struct guard *fbi_guard_create(const struct fb_backend *backend, void *state)
{
    struct guard *guard = calloc(1, sizeof *guard);
    if (!guard)
        return NULL;
    guard->backend = backend;
    guard->state = state;
    pthread_mutex_init(&guard->lock, NULL);
    return guard;
}

void fbi_guard_destroy(struct guard *guard)
{
    fbi_guard_drain(guard);
    pthread_mutex_destroy(&guard->lock);
    free(guard);
}
