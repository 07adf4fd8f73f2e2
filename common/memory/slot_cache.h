/* slot_cache.h - one thread's cache of the pool's free slots, for single allocations and frees.
 *
 * A bin is a stack of slots of one size class and one group, so a group's objects still keep to its
 * own blocks. The owning thread pushes and pops with plain loads and stores. It takes a lock only
 * to refill or flush a bin, which it does in batches.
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

#include <assert.h>
#include <string.h>

enum {
    /* As many as there are classes, so that no two classes of one group compete for a bin. */
    BINS = CACHED_CLASSES,
    /* Enough to make the locks of a refill cost under half a nanosecond a slot. */
    BIN_SLOTS = 128,
};

struct bin {
    struct fb_group *group;
    _Atomic long count;    /* Only the owner writes it. It is -1 during a pop that will fail. */
    _Atomic long capacity; /* 0 while the bin is closed. */
    long zeroed;           /* Slots below this index are still all zeroes, as the pool gave them. */
    long collected;        /* Slots below this index have been taken by a collector. */
    unsigned size_class;
    long refill; /* How many slots the next refill asks for. */
    union {
        struct {
            void *nothing;
            void *slots[BIN_SLOTS];
        };

        /* `slots` shifted by one, so that an empty stack has a top. */
        void *below_slots[1 + BIN_SLOTS];
    };
};

struct slot_cache {
    struct bin *recent[CACHED_CLASSES]; /* The bin that each class used last. */

    /* The lock protects the bins from a collector. It is never held during a call into the pool. */
    struct latch lock;
    const void *closed_by; /* The collector that closed the bins, or NULL if they are open. */

    struct bin *bins[BINS]; /* Each is NULL until it is needed. */
    struct bin none;        /* Always closed. It is `recent` for a class that has no bin. */
};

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

/* Sets `*index` to the slot that it took. Returns false if the bin is empty or closed. */
static inline bool bin_pop(struct bin *bin, long *index)
{
    long top = *index = atomic_load_explicit(&bin->count, memory_order_relaxed) - 1;
    atomic_store_explicit(&bin->count, top, memory_order_release);
    atomic_signal_fence(memory_order_seq_cst);
    if (LIKELY((unsigned long)top <
               (unsigned long)atomic_load_explicit(&bin->capacity, memory_order_relaxed)))
        return true;
    atomic_store_explicit(&bin->count, top + 1, memory_order_release);
    return false;
}

/* bin_tiny_slot() and bin_larger_slot() return a popped slot, with its first `size` bytes
 * zeroed. */
static inline void *bin_tiny_slot(const struct bin *bin, long index, size_t size)
{
    return memset(bin->slots[index], 0, size);
}

static inline void *bin_larger_slot(struct bin *bin, long index, size_t size)
{
    /* This hides the size from gcc. If gcc knows a bound on it, it zeroes by `rep stos`, which
     * takes twice as long. */
    __asm__("" : "+r"(size));
    char *slot = bin->slots[index];
    if (index < bin->zeroed) {
        bin->zeroed = index;
        return slot;
    }
    return memset(slot, 0, size);
}

/* Returns false if the bin is full or closed, or if `slot` is already on top of it, which means a
 * double free. With `check_group` it also returns false if the slot belongs to another group. The
 * group is looked up only if the bin is open, so any pointer may be offered to a closed bin. */
static inline bool bin_push(struct bin *bin, void *slot, bool check_group)
{
    long count = atomic_load_explicit(&bin->count, memory_order_relaxed);
    if (UNLIKELY(count >= atomic_load_explicit(&bin->capacity, memory_order_relaxed) ||
                 (check_group && bin->group != *group_of(slot)) || bin->below_slots[count] == slot))
        return false;
    bin->slots[count] = slot;
    atomic_store_explicit(&bin->count, count + 1, memory_order_release);
    return true;
}

#endif
