#include <firebreak/backend.h>

#include "common/memory/checker.h"
#include "common/memory/per_thread.h"
#include "common/memory/size_class.h"

#include <assert.h>
#include <stdlib.h>

/* Allocations and frees are each counted three ways. */
enum counter { EVENTS, BYTES, BY_CLASS, COUNTERS = BY_CLASS + FB_SIZE_CLASSES };
enum direction { ALLOCATED, FREED };

/* Each thread counts for itself, so that counting costs no locked instruction. */
struct tally {
    struct thread_record record;
    _Atomic uint64_t counters[2][COUNTERS];
};

struct fb_heap {
    /* The backend's own methods and state, or the checker's while a memory checker watches. */
    size_t (*alloc)(void *, struct fb_group *, struct fb_layout, void **, size_t);
    void (*free)(void *, void *const *, size_t, struct fb_layout);
    void *front;

    const struct fb_backend *backend;
    void *state;
    struct checker *checker;
    size_t reserve;
    atomic_size_t open_groups, peak_bytes;
    struct per_thread tallies;
    struct tally shared_tally; /* For a thread that found no memory for its own. */
};

struct fb_heap_options fb_heap_defaults(void)
{
    /* docs/performance.md has the measurements behind these. */
    return (struct fb_heap_options){
        .reserve = 3 * MIB, .block_size = 16 * KIB, .batch = 8, .high = 64};
}

static void destroy_backend(struct fb_heap *heap)
{
    if (heap->backend->destroy)
        heap->backend->destroy(heap->state);
}

static bool create_backend(struct fb_heap *heap, const struct fb_heap_options *options,
                           struct fb_error *error)
{
    const struct fb_backend *backend = heap->backend;
    if (backend->create && !backend->create(&heap->state, options, error))
        return false;

    heap->alloc = backend->alloc;
    heap->free = backend->free;
    heap->front = heap->state;
    if (backend->uses_malloc || !fbi_checker_is_watching())
        return true;

    heap->checker = fbi_checker_create(backend, heap->state);
    if (!heap->checker) {
        destroy_backend(heap);
        return fb_fail_memory(error);
    }
    heap->alloc = fbi_checker_alloc;
    heap->free = fbi_checker_free;
    heap->front = heap->checker;
    return true;
}

struct fb_heap *fb_heap_create(const struct fb_backend *backend,
                               const struct fb_heap_options *options, struct fb_error *error)
{
    struct fb_heap *heap = calloc(1, sizeof *heap);
    if (!heap || !fbi_per_thread_init(&heap->tallies, sizeof(struct tally), NULL)) {
        free(heap);
        fb_fail_memory(error);
        return NULL;
    }
    heap->backend = backend;
    heap->reserve = options->reserve;
    if (!create_backend(heap, options, error)) {
        fbi_per_thread_destroy(&heap->tallies);
        free(heap);
        return NULL;
    }
    return heap;
}

void fb_heap_destroy(struct fb_heap *heap)
{
    if (!heap)
        return;
    if (heap->checker)
        fbi_checker_destroy(heap->checker);
    destroy_backend(heap);
    fbi_per_thread_destroy(&heap->tallies);
    free(heap);
}

const struct fb_backend *fb_heap_backend(const struct fb_heap *heap)
{
    return heap->backend;
}

bool fb_group_open(struct fb_heap *heap, struct fb_group **group)
{
    *group = NULL;
    if (!heap->backend->open_group)
        return true;
    *group = heap->backend->open_group(heap->state);
    if (*group)
        heap->open_groups++;
    return *group != NULL;
}

void fb_group_close(struct fb_heap *heap, struct fb_group *group)
{
    if (!group)
        return;
    heap->backend->close_group(heap->state, group);
    heap->open_groups--;
}

static inline void add_alone(_Atomic uint64_t *counter, uint64_t amount)
{
    uint64_t sum = atomic_load_explicit(counter, memory_order_relaxed) + amount;
    atomic_store_explicit(counter, sum, memory_order_release);
}

/* The events are written last: once the last free shows, another thread may destroy the heap. */
static inline void tally_up(struct fb_heap *heap, enum direction direction, size_t count,
                            struct fb_layout layout)
{
    struct tally *tally = per_thread_mine(&heap->tallies);
    if (LIKELY(tally)) {
        add_alone(&tally->counters[direction][BY_CLASS + class_of(layout)], count);
        add_alone(&tally->counters[direction][BYTES], count * layout.size);
        add_alone(&tally->counters[direction][EVENTS], count);
    } else {
        heap->shared_tally.counters[direction][BY_CLASS + class_of(layout)] += count;
        heap->shared_tally.counters[direction][BYTES] += count * layout.size;
        heap->shared_tally.counters[direction][EVENTS] += count;
    }
}

static uint64_t total(struct fb_heap *heap, enum direction direction, size_t counter)
{
    uint64_t sum = heap->shared_tally.counters[direction][counter];
    for (struct thread_record *record = heap->tallies.records; record; record = record->next)
        sum += CONTAINER_OF(record, struct tally, record)->counters[direction][counter];
    return sum;
}

/* Frees are read first, so that one is never counted without its allocation. */
static size_t live(struct fb_heap *heap, size_t counter)
{
    uint64_t freed = total(heap, FREED, counter);
    return total(heap, ALLOCATED, counter) - freed;
}

bool fb_heap_alloc_many(struct fb_heap *heap, struct fb_group *group, struct fb_layout layout,
                        void **memory, size_t count)
{
    assert(layout.size > 0 && layout.alignment > 0 && layout.alignment <= FB_MAX_ALIGNMENT);
    size_t made = heap->alloc(heap->front, group, layout, memory, count);
    if (UNLIKELY(made < count)) {
        heap->free(heap->front, memory, made, layout);
        return false;
    }
    tally_up(heap, ALLOCATED, count, layout);
    return true;
}

void *fb_heap_alloc(struct fb_heap *heap, struct fb_group *group, struct fb_layout layout)
{
    void *memory;
    return fb_heap_alloc_many(heap, group, layout, &memory, 1) ? memory : NULL;
}

void fb_heap_free_many(struct fb_heap *heap, void *const *memory, size_t count,
                       struct fb_layout layout)
{
    heap->free(heap->front, memory, count, layout);
    tally_up(heap, FREED, count, layout);
}

void fb_heap_free(struct fb_heap *heap, void *memory, struct fb_layout layout)
{
    fb_heap_free_many(heap, &memory, 1, layout);
}

void fb_heap_warm(struct fb_heap *heap, unsigned threads)
{
    per_thread_mine(&heap->tallies);
    if (heap->backend->warm)
        heap->backend->warm(heap->state, heap->reserve / threads);
}

void fb_heap_release(struct fb_heap *heap)
{
    if (heap->checker)
        fbi_checker_drain(heap->checker);
    if (heap->backend->release)
        heap->backend->release(heap->state);
}

uint64_t fb_heap_free_count(struct fb_heap *heap)
{
    return total(heap, FREED, EVENTS);
}

bool fb_heap_is_empty(struct fb_heap *heap)
{
    return live(heap, EVENTS) == 0 && heap->open_groups == 0;
}

void fb_heap_note_peak(struct fb_heap *heap)
{
    size_t bytes = live(heap, BYTES), peak = heap->peak_bytes;
    while (bytes > peak && !atomic_compare_exchange_weak(&heap->peak_bytes, &peak, bytes))
        continue;
}

struct fb_heap_stats fb_heap_measure(struct fb_heap *heap)
{
    struct fb_heap_stats stats = {.live_count = live(heap, EVENTS),
                                  .live_bytes = live(heap, BYTES)};
    fb_heap_note_peak(heap);
    stats.allocations = total(heap, ALLOCATED, EVENTS);
    stats.peak_bytes = MAX(stats.live_bytes, heap->peak_bytes);
    stats.held_bytes = stats.live_bytes;
    if (heap->backend->measure)
        heap->backend->measure(heap->state, &stats);
    return stats;
}

void fb_heap_classes(struct fb_heap *heap, struct fb_class_stats classes[FB_SIZE_CLASSES])
{
    for (unsigned i = 0; i < FB_SIZE_CLASSES; i++)
        classes[i] = (struct fb_class_stats){
            .size = i < SLOT_CLASSES ? size_of_class(i) : 0,
            .live_count = live(heap, BY_CLASS + i),
            .allocations = total(heap, ALLOCATED, BY_CLASS + i),
        };
    if (heap->backend->classes)
        heap->backend->classes(heap->state, classes);
}

struct fb_heap_stats fb_heap_inspect(struct fb_heap *heap, struct fb_buffer *details)
{
    struct fb_heap_stats stats = fb_heap_measure(heap);
    if (heap->backend->inspect)
        heap->backend->inspect(heap->state, &stats, details);
    return stats;
}
