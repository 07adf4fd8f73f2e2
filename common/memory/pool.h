/* pool.h - the layout of the pool backend, shared by its files.
 *
 *   segment: 4 MiB from mmap(), aligned to its size
 *   +---------+--------------------------+---------+---------+-- --+---------+
 *   | segment | block headers, each with | block   | block   | ... | block   |
 *   | header  | a bitmap of free slots   |         |         |     |         |
 *   +---------+--------------------------+---------+---------+-- --+---------+
 *                                        /          \
 *                                       | slot | slot | ... of one group
 *
 * An address alone leads to its block's header, and the pool never writes to a free slot. So the
 * free pages of a block can go back to the system while the rest of it is in use.
 *
 * A block is always in one of four places:
 *
 *   a group  <-->  a thread's block cache  <-->  the depot, warm  <-->  the depot, cold
 *   (pool.c)       (pool_depot.c)                (pool_depot.c)         (given back to the system)
 *
 * Each place has its own lock. None is held while another is taken, or across a system call.
 * Single allocations go through slot_cache.h, whose slots count as taken here. What is too large
 * for a slot comes from pool_large.c. */
#ifndef COMMON_MEMORY_POOL_H
#define COMMON_MEMORY_POOL_H

#include "common/memory/memory.h"

#include <pthread.h>
#include <sched.h>
#include <string.h>

#define SEGMENT_SIZE ((size_t)1 << FB_SEGMENT_BITS)
#define SMALLEST_BLOCK ((size_t)1 << FB_BLOCK_BITS)

/* -------------------------------------------------------------------------------------------------
 * A latch: a lock for sections of a few dozen instructions that are almost never contended.
 *
 * It costs one locked instruction where a mutex costs two. No holder makes a system call. A waiter
 * spins only briefly and then sleeps, because the holder may be a worker of lower priority that
 * needs this very core in order to finish. */

/* All zeroes is open. */
struct latch {
    atomic_bool held;
    atomic_bool wanted; /* A thread has had to wait; see latch_give_way(). */
};

__attribute__((cold, noinline, unused)) static void latch_wait(struct latch *latch)
{
    for (unsigned looks = 0; atomic_load_explicit(&latch->held, memory_order_relaxed); looks++) {
        if (!atomic_load_explicit(&latch->wanted, memory_order_relaxed))
            atomic_store_explicit(&latch->wanted, true, memory_order_relaxed);
        if (looks > 2000)
            nanosleep(&(struct timespec){.tv_nsec = 1000}, NULL);
    }
}

static inline void latch_lock(struct latch *latch)
{
    while (UNLIKELY(atomic_exchange_explicit(&latch->held, true, memory_order_acquire)))
        latch_wait(latch);
}

static inline void latch_unlock(struct latch *latch)
{
    atomic_store_explicit(&latch->held, false, memory_order_release);
}

/* For the child of a fork(). Opens a latch that a thread of the parent held, and returns whether
 * one did. What the latch protects may then be half changed. */
static inline bool latch_break(struct latch *latch)
{
    return atomic_exchange(&latch->held, false);
}

/* A thread that takes the latch over and over calls this in between. A sleeping waiter checks only
 * now and then, and could otherwise find the latch held every time. */
static inline void latch_give_way(struct latch *latch)
{
    if (atomic_exchange_explicit(&latch->wanted, false, memory_order_relaxed))
        sched_yield();
}

/* -------------------------------------------------------------------------------------------------
 * The layout. */

struct block {
    struct block *prev, *next; /* In a group's list; only `next` in a cache or the depot. */
    char *memory;

    /* The rest means something only while a group has the block. The group's lock protects it. */
    uint32_t slot_size;
    uint32_t reciprocal; /* Of slot_size, times 2^32: freeing multiplies and does not divide. */
    uint16_t slots, live;
    uint16_t returned_pages;  /* A bit for each page that was given back to the system. */
    uint16_t gap, gap_end;    /* In a mixed block, the free slots that are being handed out. */
    uint8_t list;             /* Which of its group's lists it is on, or UNLISTED. */
    uint8_t size_class;       /* Of the allocation that it was taken for. */
    uint8_t thinned_in;       /* The number of the release that last looked at it, or 0. */
    uint64_t words_with_free; /* Which words of `free` are not zero, so no search is needed. */
    uint64_t free[];
};

struct segment {
    /* The group of the block at each 8 KiB, which is the least block size. It is kept here and not
     * in the block headers, because a single free needs only the group, and fb_group_of() finds it
     * here in three instructions. */
    struct fb_group *groups[SEGMENT_SIZE / SMALLEST_BLOCK];

    struct segment *prev, *next; /* Those with cold blocks come first. */
    unsigned cold_count;
    uint64_t cold[8];
};

struct depot {
    size_t block_size, page_size;
    size_t header_size; /* Of one struct block with its bitmap. */
    unsigned block_shift;
    unsigned first_block; /* The headers take up the blocks before this one. */
    atomic_size_t held_bytes;

    pthread_mutex_t lock;
    struct segment *segments;
    struct block *warm;
    size_t warm_count;
};

/* The threads' caches of empty blocks. */
struct block_caches {
    struct depot *depot;
    unsigned batch, high, flush_after;
    struct per_thread threads;
};

/* The common group has a list for each size class, of the blocks with a free slot. In any other
 * group, the list of a class has the blocks in which no larger class is known to fit, and there are
 * two more lists for those that have not been searched since they gained room. */
enum {
    ROOMY = SLOT_CLASSES, /* Blocks with a gap that is worth filling. */
    THINNED,              /* Like ROOMY, but some of the gap has been given back to the system. */
    BLOCK_LISTS,
    UNLISTED = UINT8_MAX,
};

struct fb_group {
    struct latch lock;
    size_t block_count;
    struct fb_group *prev, *next; /* Among the pool's open groups, or its closed ones. */
    uint64_t lists_in_use[2];     /* A bit for each list that may have a block. */
    struct block *lists[BLOCK_LISTS];
};

/* As many as there are classes from a slot's largest size up to an area's. */
enum { GAP_LISTS = 12 * 16 };

/* All zeroes is empty. */
struct large_pool {
    struct latch lock;
    struct area *areas;
    size_t taken_bytes, held_bytes, gap_count;
    uint64_t lists_with_gaps[howmany(GAP_LISTS, 64)];
    struct unit_record *gaps[GAP_LISTS];
};

/* The backend's state. */
struct pool {
    struct depot depot;
    struct block_caches caches;
    struct fb_group common;
    struct large_pool large;
    struct watcher watcher;
    size_t reserve;
    atomic_size_t returned_bytes; /* Given back from blocks that are still in use. */
    atomic_uint releases;

    /* A group that is closed with live allocations in it waits in `closed`, the longest closed
     * first. A later fb_group_open() reuses each, and so fills the gaps in its blocks. */
    struct latch groups_lock;
    struct fb_group *open, *closed;
    size_t closed_count;
};

static inline struct segment *segment_of(const void *address)
{
    return (struct segment *)(void *)((char *)address - (uintptr_t)address % SEGMENT_SIZE);
}

static inline struct block *block_at(const struct depot *depot, struct segment *segment,
                                     size_t index)
{
    return (struct block *)(void *)((char *)(segment + 1) + index * depot->header_size);
}

static inline size_t block_index(const struct depot *depot, const void *address)
{
    return (uintptr_t)address % SEGMENT_SIZE >> depot->block_shift;
}

static inline struct block *block_of(const struct depot *depot, const void *address)
{
    return block_at(depot, segment_of(address), block_index(depot, address));
}

/* Two addresses, which the processor handles at once. */
typedef uintptr_t address_pair __attribute__((vector_size(2 * sizeof(uintptr_t))));

/* The length, up to `most`, of the leading run of pointers that lie `size` bytes apart. */
static inline size_t count_run(void *const *memory, size_t most, size_t size)
{
    uintptr_t first = (uintptr_t)memory[0];
    address_pair expected = {first, first + size};
    size_t run = 0;
    for (; run + 8 <= most; run += 8) {
        address_pair found, wrong = {0};
#pragma GCC unroll 4
        for (size_t i = 0; i < 8; i += 2, expected += 2 * size) {
            memcpy(&found, memory + run + i, sizeof found);
            wrong |= found ^ expected;
        }
        if (wrong[0] | wrong[1])
            break;
    }
    while (run < most && (uintptr_t)memory[run] == first + run * size)
        run++;
    return run;
}

/* -------------------------------------------------------------------------------------------------
 * pool.c: what the slot caches call. */

/* Fills a slot cache's stack downwards from `top`, so that the slots come off it in address order.
 * It leaves those up to FB_ZEROED_INLINE for the cache to zero. Returns how many it made, as the
 * backend's `alloc` does. */
size_t fbi_pool_refill(struct pool *pool, struct fb_group *group, unsigned size_class, void **top,
                       size_t count);
void fbi_pool_free_slots(struct pool *pool, unsigned size_class, void *const *memory, size_t count);

/* -------------------------------------------------------------------------------------------------
 * pool_large.c: allocations above LARGEST_SLOT. They belong to no group. */

/* These are as the backend's `alloc` and `free`. The addresses go to memory[0], memory[step] and so
 * on. Any size of the same class frees them. */
size_t fbi_large_alloc(struct large_pool *large, size_t size, void **memory, ptrdiff_t step,
                       size_t count);
void fbi_large_free(struct large_pool *large, size_t size, void *const *memory, size_t count);
void fbi_large_release(struct large_pool *large);
void fbi_large_destroy(struct large_pool *large);

/* -------------------------------------------------------------------------------------------------
 * pool_depot.c: where empty blocks wait. */

void fbi_depot_init(struct depot *depot, size_t block_size);
void fbi_depot_destroy(struct depot *depot);

/* Faults in `bytes` more, as far as memory allows. */
void fbi_depot_warm(struct depot *depot, size_t bytes);

/* Gives back the warm blocks, all but `keep` bytes of them. */
void fbi_depot_release(struct depot *depot, size_t keep);

void fbi_block_caches_init(struct block_caches *caches, struct depot *depot,
                           const struct fb_heap_options *options);

/* An empty block from the calling thread's cache, or NULL if the depot gave none. */
struct block *fbi_block_cache_take(struct block_caches *caches, unsigned size_class, bool may_grow);
void fbi_block_cache_put(struct block_caches *caches, struct block *block);

/* Empties every thread's cache into the depot. */
void fbi_block_caches_drain(struct block_caches *caches);

/* For the pool's watcher. */
void fbi_block_caches_notice(struct block_caches *caches, enum thread_event event);

/* Adds every thread's counts of blocks, hits, refills and flushes to `classes`. */
void fbi_block_caches_measure(struct block_caches *caches,
                              struct fb_class_stats classes[FB_SIZE_CLASSES]);

#endif
