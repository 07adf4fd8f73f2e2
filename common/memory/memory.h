/* memory.h - what the files of common/memory/ share. README.md describes the design.
 *
 * Any thread may call these functions, except that whatever is being made or destroyed must have no
 * other user. A function that allocates returns NULL if memory ran out, and has then changed
 * nothing. */
#ifndef COMMON_MEMORY_MEMORY_H
#define COMMON_MEMORY_MEMORY_H

#include <firebreak/backend.h>
#include <firebreak/slab.h>

#include "common/base/util.h"

#include <stdatomic.h>

/* -------------------------------------------------------------------------------------------------
 * Size classes: the sizes of the pool's slots, by which every heap also sorts its counts.
 *
 * Up to 256 bytes they go in steps of 16. From there on there are 16 steps to each
 * doubling, which wastes less than a sixteenth. A multiple of 32 or 64 always lands in a class that
 * is such a multiple too, and blocks are aligned, so alignment costs nothing but the rounding. */

enum {
    SMALLEST_SLOT = FB_STEP,
    LARGEST_TINY = FB_TINY_STEPS * FB_STEP,
    LARGEST_SMALL = 256,
    LARGEST_SLOT = FB_SLOT_STEPS * FB_STEP,
    LARGEST_CACHED = 65536, /* Zeroing more takes so long that a lock adds little. */

    SMALL_CLASSES = LARGEST_SMALL / SMALLEST_SLOT,
    SLOT_CLASSES = SMALL_CLASSES + 4 * 16,
    CACHED_CLASSES = SLOT_CLASSES + 4 * 16,
};

/* The class of an allocation whose last byte is at this offset. */
static inline unsigned class_of_offset(size_t last)
{
    if (LIKELY(last < LARGEST_SMALL))
        return (unsigned)last / SMALLEST_SLOT;
    unsigned log = 63 - (unsigned)__builtin_clzll(last);
    return (log - 8) * 16 + (unsigned)(last >> (log - 4));
}

static inline unsigned class_of(struct fb_layout layout)
{
    return class_of_offset(fb_last_byte(layout));
}

static inline uint32_t size_of_class(unsigned size_class)
{
    return size_class < SMALL_CLASSES ? (size_class + 1) * SMALLEST_SLOT
                                      : (17 + size_class % 16) << (3 + size_class / 16);
}

/* The row of fb_heap_classes() that a class counts toward. Above 128 bytes there are four rows to
 * each doubling. */
static inline unsigned row_of_class(unsigned size_class)
{
    return size_class < 8    ? size_class
           : size_class < 16 ? 4 + size_class / 2
                             : 8 + MIN(size_class, SLOT_CLASSES) / 4;
}

_Static_assert(8 + SLOT_CLASSES / 4 == FB_SIZE_CLASSES - 1,
               "the last row is for what is larger than a slot");

/* -------------------------------------------------------------------------------------------------
 * system.c: pages straight from the system, which cost nothing until they are touched. */

/* Returns zeroed pages, or NULL if memory ran out. */
void *fbi_pages_map(size_t size);
void fbi_pages_unmap(void *pages, size_t size); /* Accepts NULL. */

/* Like fbi_pages_map(), but aligned to `size`, which is a power of two. Unless `is_huge`, huge
 * pages are turned off, or the kernel would make pages that were given back resident again to form
 * one. */
void *fbi_pages_map_aligned(size_t size, bool is_huge);

/* Like realloc(), but without copying. `pages` may be NULL. */
void *fbi_pages_resize(void *pages, size_t old_size, size_t size);

/* Makes whole pages resident and writable, without changing what they hold. */
void fbi_pages_fault_in(void *pages, size_t size);

/* Gives back the whole pages within a range, which stays mapped. They then read as they did when
 * they were first mapped. Returns false if the system refuses, as it does for locked memory. */
bool fbi_pages_give_back(void *start, size_t size);

/* -------------------------------------------------------------------------------------------------
 * threads.c: noticing that a thread ends, or that the process forks. */

enum thread_event {
    THREAD_ENDS,          /* On that thread, if it has a record in any set. */
    FORK_BEGINS,          /* Take the locks, so that the child gets no change that is half made. */
    OTHER_THREADS_VANISH, /* In the child only, before FORK_ENDS. */
    FORK_ENDS,            /* In both processes. */
};

struct watcher;
typedef void watcher_function(struct watcher *watcher, enum thread_event event);

struct watcher {
    struct watcher *prev, *next;
    watcher_function *notice;
};

/* Watchers are called one at a time, the latest first, and must not add or remove any. Adding
 * returns false if memory ran out. Removing accepts one that is all zeroes, and was never added. */
bool fbi_watcher_add(struct watcher *watcher, watcher_function *notice);
void fbi_watcher_remove(struct watcher *watcher);

/* -------------------------------------------------------------------------------------------------
 * threads.c: one record for each thread. The set owns the records, and the threads do not.
 *
 * A record outlives its thread, so that totals stay right. The set's owner must have a watcher,
 * which vacates the record when the thread ends. A later thread then takes it over.
 *
 * Records are found by a hash of the thread's id. That needs no call, as pthread_getspecific()
 * would, and as a thread-local variable would in a shared library. */

enum { CACHE_LINE = 64 };

/* A set of records. Its lists only grow, so any thread may walk them without a lock. */
struct per_thread {
    struct fb_thread_index index;
    struct fb_thread_record nobody; /* It is `first` until a thread joins. */
    struct fb_thread_record *records;
    size_t record_size;
    void (*init_record)(void *record);
};

/* `set` must be all zeroes. Each new record is zeroed and then passed to `init_record`, unless that
 * is NULL. */
void fbi_per_thread_init(struct per_thread *set, size_t record_size, void (*init_record)(void *));
void fbi_per_thread_destroy(struct per_thread *set);

/* Makes the record of the calling thread, which must have none yet. */
void *fbi_per_thread_join(struct per_thread *set);

/* The latest record, from which `next` leads to all the others. */
static inline struct fb_thread_record *per_thread_all(const struct per_thread *set)
{
    return __atomic_load_n(&set->records, __ATOMIC_ACQUIRE);
}

static inline const void *record_thread(const struct fb_thread_record *record)
{
    return __atomic_load_n(&record->thread, __ATOMIC_RELAXED);
}

static inline bool record_is_mine(const struct fb_thread_record *record)
{
    return record_thread(record) == fb_thread_id();
}

static inline void record_vacate(struct fb_thread_record *record)
{
    __atomic_store_n(&record->thread, NULL, __ATOMIC_RELEASE);
}

/* The calling thread's record, or NULL if it has none. */
static inline void *per_thread_find(struct per_thread *set)
{
    struct fb_thread_record *record;
    return fb_find_record(&set->index, &record) ? record : NULL;
}

/* The calling thread's record, which is made if need be. Returns NULL if memory ran out. */
static inline void *per_thread_mine(struct per_thread *set)
{
    void *record = per_thread_find(set);
    return LIKELY(record) ? record : fbi_per_thread_join(set);
}

/* -------------------------------------------------------------------------------------------------
 * The backends, which pool.c, calloc.c, jemalloc.c and library.c define, and backends.c lists. */

extern const struct fb_backend fbi_pool_backend;
extern const struct fb_backend fbi_calloc_backend;
extern const struct fb_backend fbi_jemalloc_backend;
extern const struct fb_backend fbi_mimalloc_backend;
extern const struct fb_backend fbi_tcmalloc_backend;

/* Fails on NULL, which is what fb_backend_find() gives for a misspelt name, and on a backend that
 * lacks `alloc` or `free`. */
bool fbi_backend_check(const struct fb_backend *backend, struct fb_error *error);

/* Makes the backend's state for one heap, as its `create` would. */
bool fbi_backend_create(const struct fb_backend *backend, void **state,
                        const struct fb_heap_options *options, struct fb_error *error);

/* A number for the allocator behind a heap's backend and state, whatever name it was opened by. */
uintptr_t fbi_backend_allocator(const struct fb_backend *backend, const void *state);

/* Whether both are the same backend. A library's path gives a new one each time. */
bool fbi_backends_match(const struct fb_backend *a, const struct fb_backend *b);

/* Whether it is opened at run time. */
bool fbi_backend_is_library(const struct fb_backend *backend);

/* Fails, with the cause, unless the library of such a backend can be opened and used. */
bool fbi_library_check(const struct fb_backend *backend, struct fb_error *error);

/* A backend for the library at `path`, which is never freed, or NULL if it fails that check. */
const struct fb_backend *fbi_library_at(const char *path, struct fb_error *error);

/* The sum of two figures, either of which may be FB_UNKNOWN_BYTES. */
static inline size_t add_known(size_t a, size_t b)
{
    return a == FB_UNKNOWN_BYTES || b == FB_UNKNOWN_BYTES ? FB_UNKNOWN_BYTES : a + b;
}

/* -------------------------------------------------------------------------------------------------
 * guard.c: making a backend's allocations visible to ASan and Valgrind. */

struct guard;

/* Whether the program is running under ASan or Valgrind's Memcheck. */
bool fbi_guard_is_needed(void);

/* The same, but false for a backend whose allocations the tool sees without help. */
bool fbi_guard_is_needed_for(const struct fb_backend *backend);

/* `backend` and its `state` must outlive the guard. Returns NULL if memory ran out. */
struct guard *fbi_guard_create(const struct fb_backend *backend, void *state);
void fbi_guard_destroy(struct guard *guard);

/* For the watcher of the guard's heap. */
void fbi_guard_notice(struct guard *guard, enum thread_event event);

/* These stand in for the backend's methods of the same name, with the guard as their state. */
size_t fbi_guard_alloc(void *state, struct fb_group *group, struct fb_layout layout, void **memory,
                       size_t count);
void fbi_guard_free(void *state, void *const *memory, size_t count, struct fb_layout layout);

/* Has ASan or Valgrind report a double free, with the caller's stack. */
void fbi_guard_report_double_free(void);

/* Hands everything in quarantine back to the backend. */
void fbi_guard_drain(struct guard *guard);

/* -------------------------------------------------------------------------------------------------
 * slab.c: one function beyond those of firebreak/slab.h. */

/* Like fb_slab_open(), but the caller says whether the slab is to act as it does under ASan or
 * Valgrind. Tests use it to run the slab's pool under those tools. */
struct fb_slab *fbi_slab_open(const struct fb_slab_type *type,
                              const struct fb_allocator_settings *settings, bool is_watched,
                              struct fb_error *error);

#endif
