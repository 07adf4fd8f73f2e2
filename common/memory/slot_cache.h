/* slot_cache.h - one thread's cache of the pool's free slots, for single allocations and frees.
 *
 * A bin is a stack of slots of one size class and one group, so a group's objects still keep to its
 * own blocks. The owning thread pushes and pops with plain loads and stores. It takes a lock only
 * to refill or flush a bin, which it does in batches.
 *
 * Any thread may take the slots back, even while the owner runs. This is how a work-stealing deque
 * does it, except that the collector pays for the fence of both sides:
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

#include "common/memory/latch.h"
#include "common/memory/pool.h"

#include <assert.h>
#include <string.h>

enum {
    /* As many as there are classes, so that no two classes of one group compete for a bin. */
    BIN_BITS = 6,
    /* Enough to make the locks of a refill cost under half a nanosecond a slot. */
    BIN_SLOTS = 128,
};

struct bin {
    struct fb_group *group;
    _Atomic int count;    /* Only the owner writes it. It is -1 during a pop that will fail. */
    _Atomic int capacity; /* 0 while the bin is closed. */
    int zeroed;           /* The slots below this one are as the pool gave them: all zeroes. */
    int collected;        /* The slots below this one have been taken by a collector. */
    unsigned size_class;
    int refill; /* How many slots the next refill asks for. */
    void *slots[BIN_SLOTS];
};

struct slot_cache {
    struct bin *recent[SLOT_CLASSES]; /* The bin that each class used last. */

    /* It guards the bins against a collector, and is never held across a call. */
    struct latch lock;
    const void *closed_by; /* The collector that closed the bins, or NULL if they are open. */

    struct bin none; /* Always closed. It is `recent` for a class that has no bin. */
    struct bin bins[1 << BIN_BITS];
};

/* `cache` is all zeroes. */
void fbi_slot_cache_init(struct slot_cache *cache);

/* The slow paths, for the owner. The first returns NULL if memory ran out. */
void *fbi_slot_cache_alloc(struct slot_cache *cache, struct pool *pool, struct fb_group *group,
                           unsigned size_class);
void fbi_slot_cache_free(struct slot_cache *cache, struct pool *pool, void *memory,
                         unsigned size_class);

/* For the owner: gives a group's slots back to the pool. */
void fbi_slot_cache_flush_group(struct slot_cache *cache, struct pool *pool,
                                const struct fb_group *group);

/* Any thread may collect a cache's slots, in the three steps above. `collector` is an address that
 * no other collector is using. The owner may leave out the fence. Closing returns whether there is
 * anything to collect, and the fence whether the kernel provides one. A cache whose owner has
 * reopened it in between is in use, and is left alone. */
bool fbi_slot_cache_close(struct slot_cache *cache, const void *collector);
bool fbi_fence_all_threads(void);
void fbi_slot_cache_collect(struct slot_cache *cache, struct pool *pool, const void *collector);

/* Returns NULL if the bin is empty or closed. `*is_zeroed` tells whether the slot needs no zeroing.
 */
static inline void *bin_pop(struct bin *bin, bool *is_zeroed)
{
    int top = atomic_load_explicit(&bin->count, memory_order_relaxed) - 1;
    atomic_store_explicit(&bin->count, top, memory_order_release);
    atomic_signal_fence(memory_order_seq_cst);
    if (UNLIKELY((unsigned)top >=
                 (unsigned)atomic_load_explicit(&bin->capacity, memory_order_relaxed))) {
        atomic_store_explicit(&bin->count, top + 1, memory_order_release);
        return NULL;
    }
    *is_zeroed = top < bin->zeroed;
    if (*is_zeroed)
        bin->zeroed = top;
    if (!bin->slots[top])
        __builtin_unreachable(); /* So that the caller's test for NULL costs nothing. */
    return bin->slots[top];
}

/* Returns false if the bin is full or closed. */
static inline bool bin_push(struct bin *bin, void *memory)
{
    int count = atomic_load_explicit(&bin->count, memory_order_relaxed);
    if (UNLIKELY(count >= atomic_load_explicit(&bin->capacity, memory_order_relaxed)))
        return false;
    assert((count == 0 || bin->slots[count - 1] != memory) && "freed twice");
    bin->slots[count] = memory;
    atomic_store_explicit(&bin->count, count + 1, memory_order_release);
    return true;
}

/* Zeroes at least `size` bytes of a slot, and returns it. For a small slot, a call of memset()
 * would cost as much as all the rest of an allocation. */
static inline void *zero_slot(void *slot, size_t size)
{
    if (size > 4 * SMALLEST_SLOT)
        return memset(slot, 0, size);
    char *first = slot, *last = first + ((size - 1) & ~(size_t)(SMALLEST_SLOT - 1));
    if (size > 2 * SMALLEST_SLOT) {
        memset(first + SMALLEST_SLOT, 0, SMALLEST_SLOT);
        memset(last - SMALLEST_SLOT, 0, SMALLEST_SLOT);
    }
    memset(first, 0, SMALLEST_SLOT);
    memset(last, 0, SMALLEST_SLOT);
    return slot;
}

#endif
