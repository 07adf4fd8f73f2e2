/* heap.h - allocating and freeing memory, the same way with every backend.
 *
 * Memory comes zeroed, never moves, and goes back to the heap it came from with the layout it was
 * asked for. Any thread may call any function here, except fb_heap_destroy(); memory allocated on
 * one thread may be freed on another. The child of a fork() may go on using a heap.
 *
 * ASan and Valgrind see each allocation as they would see one from malloc(), on every backend. */
#ifndef FIREBREAK_HEAP_H
#define FIREBREAK_HEAP_H

#include <firebreak/buffer.h>

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

struct fb_backend;
struct fb_heap;

/* Allocations that are likely to die together, such as one map's. A backend may keep them side by
 * side. NULL is the heap's common group, which is always open. */
struct fb_group;

#define FB_MAX_ALIGNMENT 64

/* `size` is above zero. `alignment` is a power of two, at most FB_MAX_ALIGNMENT. */
struct fb_layout {
    uint32_t size;
    uint32_t alignment;
};

#ifdef __cplusplus
#define FB_LAYOUT_OF(type) (fb_layout{sizeof(type), alignof(type)})
#else
#define FB_LAYOUT_OF(type) ((struct fb_layout){sizeof(type), __alignof__(type)})
#endif

struct fb_heap_options {
    size_t reserve; /* Bytes to fault in ahead of need; see fb_heap_warm(). */

    /* The rest concern the pool alone. */
    size_t block_size;    /* A power of two from 8 KiB to 64 KiB. */
    unsigned batch;       /* Blocks that a thread's cache takes or gives back at a time. */
    unsigned high;        /* Most empty blocks that a thread's cache keeps. */
    unsigned flush_after; /* Blocks freed in a row that flush it early; 0 is batch + high / 2. */
};

/* A figure that the backend cannot give. */
#define FB_UNKNOWN_BYTES SIZE_MAX

struct fb_heap_stats {
    uint64_t allocations; /* Since the heap was made. */
    size_t live_count;
    size_t live_bytes; /* As asked for. */
    size_t peak_bytes; /* The most live bytes that any measurement has seen. */

    /* Each of these two may be FB_UNKNOWN_BYTES. For calloc only fb_heap_inspect() knows them. */
    size_t wasted_bytes; /* Lost to rounding, and free among the live ones: the fragmentation. */
    size_t held_bytes;   /* Taken from the system. All but the pool count the whole process. */

    /* The pool's caches of empty blocks. */
    uint64_t cache_hits, cache_refills, cache_flushes;
};

#define FB_SIZE_CLASSES 29

struct fb_class_stats {
    size_t size; /* The largest size in the class. 0 for the last, which has no limit. */
    uint64_t allocations;
    size_t live_count;

    /* The pool alone has these. Each cache event counts for the class whose block caused it. */
    size_t blocks;
    uint64_t cache_hits, cache_refills, cache_flushes;
};

struct fb_heap_options fb_heap_defaults(void);

/* Checks the options as fb_heap_create() would for the pool. */
bool fb_heap_options_check(const struct fb_heap_options *options, struct fb_error *error);

/* Returns NULL on failure; with FB_INVALID if `backend` is NULL, as it is for a misspelt name.
 * `backend` must outlive the heap; `options` is copied. */
struct fb_heap *fb_heap_create(const struct fb_backend *backend,
                               const struct fb_heap_options *options, struct fb_error *error);

/* No other thread may be using the heap. Whatever is still allocated is a leak, and ASan and
 * Valgrind report it. Accepts NULL. */
void fb_heap_destroy(struct fb_heap *heap);

const struct fb_backend *fb_heap_backend(const struct fb_heap *heap);

/* Returns false if memory ran out. A backend with no use for groups gives the common one. */
bool fb_group_open(struct fb_heap *heap, struct fb_group **group);

/* Ends allocation from `group`. What was allocated from it lives on until it is freed. The
 * pool gives the room that is left in its blocks to a later group, so close it early. */
void fb_group_close(struct fb_heap *heap, struct fb_group *group);

/* Returns NULL if memory ran out. */
void *fb_heap_alloc(struct fb_heap *heap, struct fb_group *group, struct fb_layout layout);

/* Freeing NULL does nothing. Freeing the same memory twice is undefined, as it is for free(): the
 * heap may later give that memory to two callers. The pool aborts if it notices, which it does when
 * the two frees are in a row. ASan and Valgrind report it on every backend. */
void fb_heap_free(struct fb_heap *heap, void *memory, struct fb_layout layout);

/* Makes `count` separate allocations for the price of one call: all of them, or none. */
bool fb_heap_alloc_many(struct fb_heap *heap, struct fb_group *group, struct fb_layout layout,
                        void **memory, size_t count);

/* The allocations need not share a group. Freeing is quickest in the order of allocation. Any of
 * them may be NULL. */
void fb_heap_free_many(struct fb_heap *heap, void *const *memory, size_t count,
                       struct fb_layout layout);

/* Faults in this thread's share of the reserve, where `threads` threads will each call it. */
void fb_heap_warm(struct fb_heap *heap, unsigned threads);

/* Gives unused memory back to the system. It can take milliseconds, so keep it off a thread with a
 * deadline; other threads go on allocating meanwhile. On the pool it also takes back what any
 * thread has cached, even one that is idle. The other allocators keep memory per
 * thread: with them, call it on each thread that frees in bulk. */
void fb_heap_release(struct fb_heap *heap);

/* Changes whenever something is freed, so it tells whether a release could find anything new. */
uint64_t fb_heap_free_count(struct fb_heap *heap);

/* Whether every allocation has been freed and every group closed. Once that holds of a heap that
 * nobody allocates from, it may be destroyed. */
bool fb_heap_is_empty(struct fb_heap *heap);

/* The figures are read while other threads run, so they need not add up exactly. */
struct fb_heap_stats fb_heap_measure(struct fb_heap *heap);

/* The sums of several heaps' figures. Adding up fb_heap_measure() would count what jemalloc holds
 * once for each heap on it; this counts it once. A sum with an unknown figure is unknown.
 * `peak_bytes` is the sum of peaks that may have come at different times. */
struct fb_heap_stats fb_heap_measure_all(struct fb_heap *const *heaps, size_t count);

void fb_heap_classes(struct fb_heap *heap, struct fb_class_stats classes[FB_SIZE_CLASSES]);

/* A slower fb_heap_measure(), for an operator's request. It includes figures that are costly to
 * get: glibc must walk its free lists. Appends the allocator's own report to `details`, if that is
 * not NULL. */
struct fb_heap_stats fb_heap_inspect(struct fb_heap *heap, struct fb_buffer *details);

/* Gives the text of the server's `memory` command: a table of the heaps, then `summary` unless it
 * is NULL, then each heap's size classes and its allocator's own report. The first heap is shown as
 * in use, and the others as draining. What an allocator holds for the whole process is shown once,
 * for the first heap on it. It costs as much as fb_heap_inspect().
 *
 * `write` gets one line at a time, but an allocator's report whole, with no final newline. The text
 * is borrowed for the call. A line is left out if memory runs out. */
void fb_heap_report(struct fb_heap *const *heaps, size_t count, const char *summary,
                    void (*write)(void *context, const char *text, bool is_title), void *context);

/* Updates `peak_bytes` from the bytes that are live now. It is cheap enough for every tick. */
void fb_heap_note_peak(struct fb_heap *heap);

#ifdef __cplusplus
}
#endif

#include <firebreak/heap_inline.h>

#endif
