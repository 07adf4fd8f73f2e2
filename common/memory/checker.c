#include "common/memory/checker.h"

#include "common/base/util.h"

#include <pthread.h>
#include <stdlib.h>
#include <string.h>

#ifdef HAVE_VALGRIND_MEMCHECK_H
#include <valgrind/memcheck.h>
#else
#define RUNNING_ON_VALGRIND 0
#define VALGRIND_MAKE_MEM_NOACCESS(memory, size) ((void)(memory), (void)(size))
#define VALGRIND_MAKE_MEM_DEFINED(memory, size) ((void)(memory), (void)(size))
#define VALGRIND_MALLOCLIKE_BLOCK(memory, size, red_zone, zeroed) ((void)0)
#define VALGRIND_FREELIKE_BLOCK(memory, red_zone) ((void)0)
#endif

/* These are weak, and so NULL unless the program is linked with ASan. A host that is gets its
 * reports from a library that was built without it. */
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

struct checker {
    const struct fb_backend *backend;
    void *state;
    pthread_mutex_t lock;
    size_t oldest;
    struct quarantined quarantine[QUARANTINE_SLOTS];
};

bool fbi_checker_is_watching(void)
{
    return __asan_poison_memory_region || RUNNING_ON_VALGRIND;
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

static void leave_quarantine(struct checker *checker, struct quarantined item)
{
    if (!item.memory)
        return;
    /* A backend may write to what it gets back, or unmap it for somebody else to use. */
    allow(item.memory, item.layout.size);
    checker->backend->free(checker->state, &item.memory, 1, item.layout);
}

/* Puts `item` in the place of the one that has waited longest. */
static void enter_quarantine(struct checker *checker, struct quarantined item)
{
    pthread_mutex_lock(&checker->lock);
    struct quarantined oldest = checker->quarantine[checker->oldest];
    checker->quarantine[checker->oldest] = item;
    checker->oldest = (checker->oldest + 1) % QUARANTINE_SLOTS;
    pthread_mutex_unlock(&checker->lock);
    leave_quarantine(checker, oldest);
}

size_t fbi_checker_alloc(void *state, struct fb_group *group, struct fb_layout layout,
                         void **memory, size_t count)
{
    struct checker *checker = state;
    struct fb_layout padded = with_red_zone(layout);
    size_t made = checker->backend->alloc(checker->state, group, padded, memory, count);
    /* NOLINTBEGIN(clang-analyzer-unix.Malloc): hiding the token is the point. */
    for (size_t i = 0; i < made; i++) {
        *token_of(memory[i], padded) = ~(uintptr_t)malloc(1);
        forbid((char *)memory[i] + layout.size, padded.size - layout.size);
        VALGRIND_MALLOCLIKE_BLOCK(memory[i], layout.size, 0, true);
    }
    return made;
    /* NOLINTEND(clang-analyzer-unix.Malloc) */
}

void fbi_checker_free(void *state, void *const *memory, size_t count, struct fb_layout layout)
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

void fbi_checker_report_double_free(void)
{
    /* The tools have no call for this, so they are shown one. `volatile` keeps the compiler out. */
    void *volatile token = malloc(1);
    free(token);
    free(token); /* NOLINT(clang-analyzer-unix.Malloc) */
}

void fbi_checker_drain(struct checker *checker)
{
    for (size_t i = 0; i < QUARANTINE_SLOTS; i++)
        enter_quarantine(checker, (struct quarantined){0});
}

struct checker *fbi_checker_create(const struct fb_backend *backend, void *state)
{
    struct checker *checker = calloc(1, sizeof *checker);
    if (!checker)
        return NULL;
    checker->backend = backend;
    checker->state = state;
    pthread_mutex_init(&checker->lock, NULL);
    return checker;
}

void fbi_checker_destroy(struct checker *checker)
{
    fbi_checker_drain(checker);
    pthread_mutex_destroy(&checker->lock);
    free(checker);
}
