/* pool.h - the layout of the pool backend, shared by its files.
 *
 *   segment: 4 MiB from mmap(), aligned to its size
 *   +---------+--------------------------+---------+---------+-- --+---------+
 *   | segment | block headers, each with | block   | block   | ... | block   |
 *   | header  | a bitmap of free slots   |         |         |     |         |
 *   +---------+--------------------------+---------+---------+-- --+---------+
 *                                        /          \
 *                                       | slot | slot | ... of one group; see pool_block.h
 *
 * An address alone leads to its block's header, and the pool never writes to a free slot. So the
 * free pages of a block can go back to the system while the rest of it is in use.
 *
 * A block is always in one of four places:
 *
 *   a group  <-->  a thread's block cache  <-->  the depot, warm  <-->  the depot, cold
 *   (pool.c)       (pool_block_cache.c)          (pool_depot.c)         (given back to the system)
 *
 * Each place has its own lock. None is held while another is taken, or across a system call.
 * Single allocations go through slot_cache.h, whose slots count as taken here. */
#ifndef COMMON_MEMORY_POOL_H
#define COMMON_MEMORY_POOL_H

#include <firebreak/heap.h>

#include "common/memory/latch.h"
#include "common/memory/per_thread.h"
#include "common/memory/size_class.h"

#include <pthread.h>

#define SEGMENT_SIZE (4 * MIB)
#define SMALLEST_BLOCK (8 * KIB)

struct block {
    struct block *prev, *next; /* In a group's list; only `next` in a cache or the depot. */
    char *memory;

    /* The rest means something only while a group has the block, and the group's lock guards it. */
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
    struct segment *prev, *next; /* Those with cold blocks come first. */
    unsigned cold_count;
    uint64_t cold[8];

    /* The group of the block at each 8 KiB, which is the least block size. It is not in the
     * headers, because a single free needs nothing else, and finds it here with three instructions.
     */
    struct fb_group *groups[SEGMENT_SIZE / SMALLEST_BLOCK];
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

/* The common group has a list for each size class, of the blocks with a free slot. Any other group
 * has these three. */
enum {
    ROOMY,   /* Blocks with a gap that is worth filling. */
    THINNED, /* The same, but some of the gap has been given back to the system. */
    SCRAPS,  /* Blocks that have been searched to their end, but may have room for tiny objects. */
    UNLISTED = UINT8_MAX,
};

struct fb_group {
    struct latch lock;
    size_t block_count;
    struct fb_group *prev, *next; /* Among the pool's closed groups. */
    struct block *lists[SLOT_CLASSES];
};

/* The backend's state. */
struct pool {
    struct depot depot;
    struct block_caches caches;
    struct fb_group common;
    size_t reserve;
    atomic_size_t large_bytes;
    atomic_size_t returned_bytes; /* Of blocks that are in use. */
    atomic_uint releases;

    /* Groups that were closed with something still alive in them, the longest closed first. Each is
     * opened again under a new owner, who fills the gaps in its blocks. */
    struct latch closed_lock;
    struct fb_group *closed;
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

/* Where the group of a live slot is noted. It is NULL for the common group. */
static inline struct fb_group **group_of(const void *slot)
{
    return &segment_of(slot)->groups[(uintptr_t)slot % SEGMENT_SIZE / SMALLEST_BLOCK];
}

/* Fills a slot cache's stack downwards from `top`, so that the slots come off it in address order.
 * It leaves tiny slots for the cache to zero. Returns how many it made, as the backend's `alloc`
 * does. */
size_t fbi_pool_refill(struct pool *pool, struct fb_group *group, unsigned size_class, void **top,
                       size_t count);
void fbi_pool_free_slots(struct pool *pool, unsigned size_class, void *const *memory, size_t count);

void fbi_depot_init(struct depot *depot, size_t block_size);
void fbi_depot_destroy(struct depot *depot);

/* Sets `*list` to at most `wanted` resident blocks and returns their number. That is 0 if memory
 * ran out, or if none is warm and `may_grow` is false. */
unsigned fbi_depot_take(struct depot *depot, unsigned wanted, bool may_grow, struct block **list);
void fbi_depot_put(struct depot *depot, struct block *list);

/* Faults in `bytes` more, as far as memory allows. */
void fbi_depot_warm(struct depot *depot, size_t bytes);

/* Gives back the warm blocks, all but `keep` bytes of them. */
void fbi_depot_release(struct depot *depot, size_t keep);

void fbi_block_caches_init(struct block_caches *caches, struct depot *depot,
                           const struct fb_heap_options *options);
void fbi_block_caches_destroy(struct block_caches *caches);

/* An empty block from the calling thread's cache, or NULL if the depot gave none. */
struct block *fbi_block_cache_take(struct block_caches *caches, unsigned size_class, bool may_grow);
void fbi_block_cache_put(struct block_caches *caches, struct block *block);

/* Empties every thread's cache into the depot. */
void fbi_block_caches_drain(struct block_caches *caches);

/* Adds to the blocks, hits, refills and flushes. */
void fbi_block_caches_measure(struct block_caches *caches,
                              struct fb_class_stats classes[FB_SIZE_CLASSES]);

#endif
