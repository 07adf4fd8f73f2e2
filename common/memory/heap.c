/* The heap: one interface to every backend, which counts what is allocated through it.
 *
 * A call goes to the backend's methods, through the guard if ASan or Valgrind is watching. But on
 * the pool, a single allocation or free takes a fast path through the calling thread's slot cache,
 * which needs no lock. Each thread keeps its own counts, and a measurement adds them up. */
#include "common/memory/memory.h"

#include "common/base/text.h"
#include "common/memory/slot_cache.h"

#include <assert.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

struct fb_heap {
    atomic_bool has_groups;
    struct per_thread threads; /* Of slot caches. Each counts its thread's calls, on any backend. */
    struct pool *pool;         /* The backend's state if the caches may have bins, or else NULL. */

    /* The backend's own methods and state, or the guard's under ASan or Valgrind. */
    size_t (*alloc)(void *, struct fb_group *, struct fb_layout, void **, size_t);
    void (*free)(void *, void *const *, size_t, struct fb_layout);
    void *front;

    const struct fb_backend *backend;
    void *state;
    struct guard *guard;
    size_t reserve;
    atomic_size_t open_groups, peak_bytes;
    struct watcher watcher;

    struct latch shared_lock;
    uint64_t shared_counters[2][FB_COUNTERS]; /* For a thread that found no memory for its own. */
};

_Static_assert(offsetof(struct fb_heap, threads.index) == offsetof(struct fb_heap_start, threads),
               "firebreak/heap_inline.h must agree");

/* -------------------------------------------------------------------------------------------------
 * Making and destroying heaps and groups. */

static void destroy_backend(struct fb_heap *heap)
{
    if (heap->backend->destroy)
        heap->backend->destroy(heap->state);
}

static bool create_backend(struct fb_heap *heap, const struct fb_heap_options *options,
                           struct fb_error *error)
{
    const struct fb_backend *backend = heap->backend;
    if (!fbi_backend_create(backend, &heap->state, options, error))
        return false;

    heap->alloc = backend->alloc;
    heap->free = backend->free;
    heap->front = heap->state;
    if (!fbi_guard_is_needed_for(backend))
        return true;

    heap->guard = fbi_guard_create(backend, heap->state);
    if (!heap->guard) {
        destroy_backend(heap);
        return fb_fail_memory(error);
    }
    heap->alloc = fbi_guard_alloc;
    heap->free = fbi_guard_free;
    heap->front = heap->guard;
    return true;
}

static void init_cache(void *record)
{
    fbi_slot_cache_init(record);
}

static struct slot_cache *cache_of(struct fb_thread_record *record)
{
    return CONTAINER_OF(record, struct slot_cache, public.record);
}

/* A thread that is gone may have been in the middle of a fast path, and a cache that is locked was
 * being changed by a collector. The child forgets what those held, as glibc's does. */
static void mend_after_fork(struct fb_heap *heap)
{
    latch_break(&heap->shared_lock);
    for (struct fb_thread_record *record = per_thread_all(&heap->threads); record;
         record = record->next) {
        if (latch_break(&cache_of(record)->lock) || !record_is_mine(record))
            fbi_slot_cache_clear(cache_of(record), NULL);
        if (!record_is_mine(record))
            record_vacate(record);
    }
}

static void notice(struct watcher *watcher, enum thread_event event)
{
    struct fb_heap *heap = CONTAINER_OF(watcher, struct fb_heap, watcher);
    struct fb_thread_record *mine = event == THREAD_ENDS ? per_thread_find(&heap->threads) : NULL;
    if (mine) {
        fbi_slot_cache_clear(cache_of(mine), heap->pool);
        record_vacate(mine);
    }
    if (event == OTHER_THREADS_VANISH)
        mend_after_fork(heap);
    if (heap->guard)
        fbi_guard_notice(heap->guard, event);
}

struct fb_heap *fb_heap_create(const struct fb_backend *backend,
                               const struct fb_heap_options *options, struct fb_error *error)
{
    if (!fbi_backend_check(backend, error))
        return NULL;
    struct fb_heap *heap = calloc(1, sizeof *heap);
    if (!heap) {
        fb_fail_memory(error);
        return NULL;
    }
    heap->backend = backend;
    heap->reserve = options->reserve;
    if (!create_backend(heap, options, error)) {
        free(heap);
        return NULL;
    }

    /* The other allocators have caches of their own, and a guard must see every call. */
    heap->pool = backend == &fbi_pool_backend && !heap->guard ? heap->state : NULL;
    fbi_per_thread_init(&heap->threads, sizeof(struct slot_cache), init_cache);
    if (fbi_watcher_add(&heap->watcher, notice))
        return heap;
    fb_heap_destroy(heap);
    fb_fail_memory(error);
    return NULL;
}

void fb_heap_destroy(struct fb_heap *heap)
{
    if (!heap)
        return;
    fbi_watcher_remove(&heap->watcher);
    for (struct fb_thread_record *record = per_thread_all(&heap->threads); record;
         record = record->next)
        fbi_slot_cache_clear(cache_of(record), NULL);
    if (heap->guard)
        fbi_guard_destroy(heap->guard);
    destroy_backend(heap);
    fbi_per_thread_destroy(&heap->threads);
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
    atomic_store_explicit(&heap->has_groups, true, memory_order_relaxed);
    *group = heap->backend->open_group(heap->state);
    if (*group)
        heap->open_groups++;
    return *group != NULL;
}

void fb_group_close(struct fb_heap *heap, struct fb_group *group)
{
    if (!group)
        return;
    struct slot_cache *cache = heap->pool ? per_thread_find(&heap->threads) : NULL;
    if (cache)
        fbi_slot_cache_flush_group(cache, heap->pool, group);
    heap->backend->close_group(heap->state, group);
    heap->open_groups--;
}

/* -------------------------------------------------------------------------------------------------
 * Counting. */

/* All that is too large to be cached has one counter. */
static inline void tally_up(struct fb_heap *heap, enum fb_direction direction, size_t count,
                            struct fb_layout layout)
{
    struct slot_cache *cache = per_thread_mine(&heap->threads);
    if (UNLIKELY(!cache))
        latch_lock(&heap->shared_lock);
    fb_count_objects(cache ? cache->public.counters[direction] : heap->shared_counters[direction],
                     MIN(class_of(layout), CACHED_CLASSES), count, layout);
    if (UNLIKELY(!cache))
        latch_unlock(&heap->shared_lock);
}

static uint64_t total(struct fb_heap *heap, enum fb_direction direction, size_t counter)
{
    uint64_t sum = __atomic_load_n(&heap->shared_counters[direction][counter], __ATOMIC_ACQUIRE);
    for (struct fb_thread_record *record = per_thread_all(&heap->threads); record;
         record = record->next)
        sum += __atomic_load_n(&cache_of(record)->public.counters[direction][counter],
                               __ATOMIC_ACQUIRE);
    return sum;
}

static uint64_t total_count(struct fb_heap *heap, enum fb_direction direction)
{
    uint64_t sum = 0;
    for (size_t size_class = 0; size_class <= CACHED_CLASSES; size_class++)
        sum += total(heap, direction, size_class);
    return sum;
}

/* live() and live_count() read the frees first, so that a free is never seen without its
 * allocation. */
static size_t live(struct fb_heap *heap, size_t counter)
{
    uint64_t freed = total(heap, FB_FREED, counter);
    return total(heap, FB_ALLOCATED, counter) - freed;
}

static size_t live_count(struct fb_heap *heap)
{
    uint64_t freed = total_count(heap, FB_FREED);
    return total_count(heap, FB_ALLOCATED) - freed;
}

/* While other threads work, the counters are read at different moments, so the sum may even come
 * out below zero. */
static size_t live_bytes(struct fb_heap *heap)
{
    uint64_t bytes = live(heap, FB_OTHER_BYTES);
    for (unsigned size_class = 0; size_class < FB_TINY_STEPS; size_class++)
        bytes += live(heap, size_class) * size_of_class(size_class);
    return (size_t)MAX(0, (int64_t)bytes);
}

/* -------------------------------------------------------------------------------------------------
 * Allocating and freeing. */

bool fb_heap_alloc_many(struct fb_heap *heap, struct fb_group *group, struct fb_layout layout,
                        void **memory, size_t count)
{
    assert(layout.size > 0 && layout.alignment > 0 && layout.alignment <= FB_MAX_ALIGNMENT);
    size_t made = heap->alloc(heap->front, group, layout, memory, count);
    if (UNLIKELY(made < count)) {
        heap->free(heap->front, memory, made, layout);
        return false;
    }
    tally_up(heap, FB_ALLOCATED, count, layout);
    return true;
}

/* The calling thread's cache, or NULL if an allocation of this class cannot go through one. */
static struct slot_cache *cache_for(struct fb_heap *heap, unsigned size_class)
{
    return heap->pool && size_class < CACHED_CLASSES ? per_thread_mine(&heap->threads) : NULL;
}

static NEVER_INLINE void *alloc_slowly(struct fb_heap *heap, struct fb_group *group,
                                       struct fb_layout layout)
{
    unsigned size_class = class_of(layout);
    struct slot_cache *cache = cache_for(heap, size_class);
    void *memory;
    if (!cache)
        return fb_heap_alloc_many(heap, group, layout, &memory, 1) ? memory : NULL;

    assert(layout.alignment <= FB_MAX_ALIGNMENT);
    memory = fbi_slot_cache_alloc(cache, heap->pool, group, size_class);
    if (memory)
        tally_up(heap, FB_ALLOCATED, 1, layout);
    return memory;
}

/* This and fb_heap_free() try the fast path for the cases that are not inlined: a large size, and a
 * caller that was not optimised. The parentheses keep the names from being taken for the macros. */
void *(fb_heap_alloc)(struct fb_heap *heap, struct fb_group *group, struct fb_layout layout)
{
    size_t last = fb_last_byte(layout);
    void *memory;
    if (last < LARGEST_CACHED &&
        fb_cache_alloc(heap, step_of(last), last < LARGEST_SLOT ? group : NULL, layout, &memory))
        return memory;
    return alloc_slowly(heap, group, layout);
}

void fb_heap_free_many(struct fb_heap *heap, void *const *memory, size_t count,
                       struct fb_layout layout)
{
    /* A backend is given the runs between the NULLs. */
    for (size_t first = 0, end; first < count; first = end + 1) {
        for (end = first; end < count && memory[end];)
            end++;
        if (end == first)
            continue;
        heap->free(heap->front, memory + first, end - first, layout);
        tally_up(heap, FB_FREED, end - first, layout);
    }
}

static NEVER_INLINE void free_slowly(struct fb_heap *heap, void *memory, struct fb_layout layout)
{
    unsigned size_class = class_of(layout);
    struct slot_cache *cache = cache_for(heap, size_class);
    if (cache)
        fbi_slot_cache_free(cache, heap->pool, memory, size_class);
    else
        heap->free(heap->front, &memory, 1, layout);
    tally_up(heap, FB_FREED, 1, layout);
}

void(fb_heap_free)(struct fb_heap *heap, void *memory, struct fb_layout layout)
{
    size_t last = fb_last_byte(layout);
    if (memory && (last >= LARGEST_CACHED || !fb_cache_free(heap, step_of(last), memory, layout)))
        free_slowly(heap, memory, layout);
}

/* -------------------------------------------------------------------------------------------------
 * Faulting memory in, and giving it back. */

void fb_heap_warm(struct fb_heap *heap, unsigned threads)
{
    per_thread_mine(&heap->threads);
    if (heap->backend->warm)
        heap->backend->warm(heap->state, heap->reserve / threads);
}

/* Takes back what every thread has cached, whether it is running or idle. */
static void collect_slots(struct fb_heap *heap)
{
    struct fb_thread_record *first = per_thread_all(&heap->threads),
                            *mine = per_thread_find(&heap->threads);
    const void *collector = fb_thread_id();
    bool needs_fence = false;
    for (struct fb_thread_record *record = first; record; record = record->next)
        needs_fence |= fbi_slot_cache_close(cache_of(record), collector) && record != mine;

    bool fenced = needs_fence && fbi_fence_all_threads();
    for (struct fb_thread_record *record = first; record; record = record->next)
        if (fenced || record == mine)
            fbi_slot_cache_collect(cache_of(record), heap->pool, collector);
}

void fb_heap_release(struct fb_heap *heap)
{
    if (heap->pool)
        collect_slots(heap);
    if (heap->guard)
        fbi_guard_drain(heap->guard);
    if (heap->backend->release)
        heap->backend->release(heap->state);
}

/* -------------------------------------------------------------------------------------------------
 * Measuring. */

uint64_t fb_heap_free_count(struct fb_heap *heap)
{
    return total_count(heap, FB_FREED);
}

bool fb_heap_is_empty(struct fb_heap *heap)
{
    return live_count(heap) == 0 && heap->open_groups == 0;
}

void fb_heap_note_peak(struct fb_heap *heap)
{
    size_t bytes = live_bytes(heap), peak = heap->peak_bytes;
    while (bytes > peak && !atomic_compare_exchange_weak(&heap->peak_bytes, &peak, bytes))
        continue;
}

struct fb_heap_stats fb_heap_measure(struct fb_heap *heap)
{
    struct fb_heap_stats stats = {.live_count = live_count(heap), .live_bytes = live_bytes(heap)};
    fb_heap_note_peak(heap);
    stats.allocations = total_count(heap, FB_ALLOCATED);
    stats.peak_bytes = MAX(stats.live_bytes, heap->peak_bytes);
    stats.held_bytes = stats.wasted_bytes = FB_UNKNOWN_BYTES;
    if (heap->backend->measure)
        heap->backend->measure(heap->state, &stats);
    return stats;
}

void fb_heap_classes(struct fb_heap *heap, struct fb_class_stats classes[FB_SIZE_CLASSES])
{
    memset(classes, 0, FB_SIZE_CLASSES * sizeof *classes);
    for (unsigned i = 0; i <= CACHED_CLASSES; i++) {
        struct fb_class_stats *row = &classes[row_of_class(i)];
        row->size = i < SLOT_CLASSES ? size_of_class(i) : 0;
        row->live_count += live(heap, i);
        row->allocations += total(heap, FB_ALLOCATED, i);
    }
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

/* Only the pool and a host's backends count for one heap. The others report what they hold for the
 * whole process, so all heaps on one of those share the figures for held and wasted bytes. Only the
 * first such heap shows them.
 *
 * This corrects `stats`, the figures of `heaps[index]`. If an earlier heap shows the shared
 * figures, it sets both to 0 and returns false. Otherwise it sets `*live` to the live bytes of all
 * the heaps that share them. */
static bool share_figures(struct fb_heap *const *heaps, size_t count, size_t index,
                          struct fb_heap_stats *stats, size_t *live)
{
    const struct fb_backend *backend = fb_heap_backend(heaps[index]);
    bool is_calloc = backend == &fbi_calloc_backend;
    *live = stats->live_bytes;
    if (!is_calloc && !fbi_backend_is_library(backend) && backend != fb_backend_find("jemalloc"))
        return true;

    for (size_t i = 0; i < count; i++) {
        if (i == index || fbi_backend_allocator(heaps[i]->backend, heaps[i]->state) !=
                              fbi_backend_allocator(backend, heaps[index]->state))
            continue;
        if (i < index) {
            stats->held_bytes = stats->wasted_bytes = 0;
            return false;
        }
        *live += fb_heap_measure(heaps[i]).live_bytes;
    }

    /* All but calloc count as waste every active byte that is not this heap's, which includes the
     * other heaps' live bytes. */
    if (!is_calloc && stats->wasted_bytes != FB_UNKNOWN_BYTES)
        stats->wasted_bytes -= MIN(stats->wasted_bytes, *live - stats->live_bytes);
    stats->held_bytes = MAX(stats->held_bytes, *live);
    return true;
}

struct fb_heap_stats fb_heap_measure_all(struct fb_heap *const *heaps, size_t count)
{
    struct fb_heap_stats total = {0};
    for (size_t i = 0, live; i < count; i++) {
        struct fb_heap_stats stats = fb_heap_measure(heaps[i]);
        share_figures(heaps, count, i, &stats, &live);
        total.allocations += stats.allocations;
        total.live_count += stats.live_count;
        total.live_bytes += stats.live_bytes;
        total.peak_bytes += stats.peak_bytes;
        total.wasted_bytes = add_known(total.wasted_bytes, stats.wasted_bytes);
        total.held_bytes = add_known(total.held_bytes, stats.held_bytes);
        total.cache_hits += stats.cache_hits;
        total.cache_refills += stats.cache_refills;
        total.cache_flushes += stats.cache_flushes;
    }
    return total;
}

/* -------------------------------------------------------------------------------------------------
 * The report for an operator. */

struct report {
    void (*write)(void *context, const char *text, bool is_title);
    void *context;
};

enum style { PLAIN, TITLE };

static void FB_PRINTF(3, 4) say(const struct report *out, enum style style, const char *format, ...)
{
    struct fb_buffer text = {0};
    va_list arguments;
    va_start(arguments, format);
    fb_buffer_vprintf(&text, format, arguments);
    va_end(arguments);
    if (!text.failed)
        out->write(out->context, fb_buffer_text(&text), style == TITLE);
    fb_buffer_free(&text);
}

static const char *state_of(size_t index)
{
    return index == 0 ? "in use" : "draining";
}

static struct short_text percentage(double part, double whole)
{
    return whole > 0 ? fbi_short_text("%.1f%%", 100 * MAX(part, 0) / whole) : fbi_short_text("-");
}

static void list_heaps(const struct report *out, struct fb_heap *const *heaps, size_t count)
{
    int width = 9;
    for (size_t i = 0; i < count; i++)
        width = MAX(width, (int)strlen(basename(fb_heap_backend(heaps[i])->name)));
    say(out, TITLE, "%-*s %-9s %11s %10s %10s %10s %13s", width, "heap", "state", "allocations",
        "live", "peak", "held", "fragmentation");
    for (size_t i = 0; i < count; i++) {
        struct fb_heap *heap = heaps[i];
        struct fb_heap_stats stats = fb_heap_inspect(heap, NULL);
        size_t live;
        struct short_text held = fbi_short_text("shared"), fragmentation = fbi_short_text("-");
        if (share_figures(heaps, count, i, &stats, &live)) {
            held = fbi_text_bytes(stats.held_bytes);
            fragmentation =
                stats.wasted_bytes == FB_UNKNOWN_BYTES
                    ? fbi_short_text("unknown")
                    : percentage((double)stats.wasted_bytes, (double)(stats.wasted_bytes + live));
        }
        say(out, PLAIN, "%-*s %-9s %11zu %10s %10s %10s %13s", width,
            basename(fb_heap_backend(heap)->name), state_of(i), stats.live_count,
            fbi_text_bytes(stats.live_bytes).text, fbi_text_bytes(stats.peak_bytes).text, held.text,
            fragmentation.text);
    }
}

static void list_classes(const struct report *out, struct fb_heap *heap)
{
    struct fb_class_stats classes[FB_SIZE_CLASSES];
    fb_heap_classes(heap, classes);
    say(out, TITLE, "  %10s %9s %11s %7s %9s %8s %8s", "size class", "live", "allocated", "blocks",
        "hit rate", "refills", "flushes");
    for (const struct fb_class_stats *each = classes; each < classes + FB_SIZE_CLASSES; each++) {
        char size[24] = "larger";
        if (each->size > 0)
            snprintf(size, sizeof size, "%zu", each->size);
        if (each->allocations > 0 || each->blocks > 0)
            say(out, PLAIN, "  %10s %9zu %11" PRIu64 " %7zu %9s %8" PRIu64 " %8" PRIu64, size,
                each->live_count, each->allocations, each->blocks,
                percentage((double)each->cache_hits,
                           (double)(each->cache_hits + each->cache_refills))
                    .text,
                each->cache_refills, each->cache_flushes);
    }
}

static void describe_heap(const struct report *out, struct fb_heap *heap, const char *state)
{
    struct fb_buffer details = {0};
    fb_heap_inspect(heap, &details);
    while (details.length > 0 && details.data[details.length - 1] == '\n')
        fb_buffer_truncate(&details, details.length - 1);

    say(out, PLAIN, "Within the %s heap that is %s:", fb_heap_backend(heap)->name, state);
    list_classes(out, heap);
    if (details.length > 0)
        say(out, PLAIN, "%s", details.data);
    fb_buffer_free(&details);
}

void fb_heap_report(struct fb_heap *const *heaps, size_t count, const char *summary,
                    void (*write)(void *context, const char *text, bool is_title), void *context)
{
    const struct report out = {write, context};
    list_heaps(&out, heaps, count);
    if (summary)
        write(context, summary, false);
    for (size_t i = 0; i < count; i++)
        describe_heap(&out, heaps[i], state_of(i));
}
