/* slot_cache.h - one thread's cache of the pool's free slots, for single allocations and frees.
 *
 * A bin is a stack of slots of one size class and one group, so a group's objects still keep to its
 * own blocks. The owning thread pushes and pops with plain loads and stores. It takes a lock only
 * to refill or flush a bin, which it does in batches. firebreak/heap_inline.h has the fast paths.
 *
 * Any thread may take the slots back, even while the owner runs. The protocol is that of a
 * work-stealing deque, except that the collector pays for both sides' memory fences:
 *
 *     the owner, to pop                the collector
 *     1. lowers `count`                1. sets `capacity` to 0
 *     2. reads `capacity`              2. has the kernel run a fence on every thread
 *                                      3. reads `count`, and takes that many slots
 *
 * Either the collector sees the lower count and leaves that slot, or the owner sees that the bin is
 * closed and takes the slow path, which reopens it under the lock. */
#ifndef COMMON_MEMORY_SLOT_CACHE_H
#define COMMON_MEMORY_SLOT_CACHE_H

#include "common/memory/pool.h"

/* As many as there are classes, so that no two classes of one group compete for a bin. */
enum { BINS = CACHED_CLASSES };

struct bin {
    struct fb_bin public;
    long collected; /* Slots below this index have been taken by a collector. */
    long refill;    /* How many slots the next refill asks for. */
};

/* A heap's record for one thread. */
struct slot_cache {
    struct fb_thread_cache public;

    /* The lock protects the bins from a collector. It is never held during a call into the pool. */
    struct latch lock;
    const void *closed_by; /* The collector that closed the bins, or NULL if they are open. */

    struct bin *bins[BINS]; /* Each is NULL until it is needed. */
    struct fb_bin none;     /* Always closed. It is `recent` for a class that has no bin. */
};

_Static_assert(FB_STEPS == FB_SLOT_STEPS + CACHED_CLASSES - SLOT_CLASSES &&
                   FB_OTHER_BYTES == CACHED_CLASSES + 1,
               "firebreak/heap_inline.h must agree");

/* `cache` must be all zeroes. */
void fbi_slot_cache_init(struct slot_cache *cache);

/* Frees the bins, and leaves the cache as it was when new. Their slots go back to `pool`, or are
 * forgotten if that is NULL. Only for the owner, or for when the owner can no longer run. */
void fbi_slot_cache_clear(struct slot_cache *cache, struct pool *pool);

/* The slow paths, which only the owner calls. Allocating returns NULL if memory ran out. A class
 * that is too large for a slot is cached in the common group. */
void *fbi_slot_cache_alloc(struct slot_cache *cache, struct pool *pool, struct fb_group *group,
                           unsigned size_class);
void fbi_slot_cache_free(struct slot_cache *cache, struct pool *pool, void *memory,
                         unsigned size_class);

/* For the owner: gives a group's slots back to the pool. */
void fbi_slot_cache_flush_group(struct slot_cache *cache, struct pool *pool,
                                const struct fb_group *group);

/* The collector's three steps, which any thread may take. `collector` is an address that no other
 * collector is using. fbi_slot_cache_close() returns whether there is anything to collect, and
 * fbi_fence_all_threads() whether the kernel could run the fence. An owner that collects its own
 * cache needs no fence. If the owner reopens the cache in between, the cache is in use, and
 * fbi_slot_cache_collect() leaves it alone. */
bool fbi_slot_cache_close(struct slot_cache *cache, const void *collector);
bool fbi_fence_all_threads(void);
void fbi_slot_cache_collect(struct slot_cache *cache, struct pool *pool, const void *collector);

/* Where `recent` has the bin for an allocation whose last byte is at this offset. A slot has a
 * step for every 16 bytes, so that the fast paths need not work out its class. */
static inline size_t step_of(size_t last)
{
    return last < LARGEST_SLOT ? last / SMALLEST_SLOT
                               : FB_SLOT_STEPS + class_of_offset(last) - SLOT_CLASSES;
}

#endif
