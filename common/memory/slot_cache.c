#include "common/memory/slot_cache.h"

#include <linux/membarrier.h>
#include <sys/syscall.h>
#include <unistd.h>

/* A bin holds no more than this, so that what a refill zeroes is still in the processor's first
 * cache when it is handed out. */
#define BIN_BYTES (16 * KIB)

/* Slots on their way back to the pool. They are freed after the cache's lock is let go. */
struct surplus {
    int count;
    void *slots[BIN_SLOTS];
};

void fbi_slot_cache_init(struct slot_cache *cache)
{
    for (size_t i = 0; i < SLOT_CLASSES; i++)
        cache->recent[i] = &cache->none;
    for (size_t i = 0; i < COUNT_OF(cache->bins); i++)
        cache->bins[i].size_class = SLOT_CLASSES;
}

static int count_of(const struct bin *bin)
{
    return atomic_load_explicit(&bin->count, memory_order_acquire);
}

static void set_capacity(struct bin *bin, int capacity)
{
    atomic_store_explicit(&bin->capacity, capacity, memory_order_relaxed);
}

static int capacity_for(unsigned size_class)
{
    return (int)MIN(BIN_SLOTS, (uint32_t)BIN_BYTES / size_of_class(size_class));
}

static void copy_out(struct surplus *surplus, const struct bin *bin, int first, int count)
{
    surplus->count = count;
    memcpy(surplus->slots, bin->slots + first, (size_t)count * sizeof(void *));
}

static void give_back(struct pool *pool, const struct surplus *surplus)
{
    if (surplus->count > 0)
        fbi_pool_free_slots(pool, surplus->slots, (size_t)surplus->count);
}

/* Forgets the `count` slots that have waited longest. */
static void drop_oldest(struct bin *bin, int count)
{
    int left = count_of(bin) - count;
    memmove(bin->slots, bin->slots + count, (size_t)left * sizeof(void *));
    bin->zeroed = MAX(0, bin->zeroed - count);
    atomic_store_explicit(&bin->count, left, memory_order_release);
}

/* For the owner, who always finds the bins open afterwards. */
static void lock_and_reopen(struct slot_cache *cache)
{
    latch_lock(&cache->lock);
    if (LIKELY(!cache->closed_by))
        return;
    cache->closed_by = NULL;
    for (struct bin *bin = cache->bins; bin < cache->bins + COUNT_OF(cache->bins); bin++) {
        drop_oldest(bin, bin->collected);
        bin->collected = 0;
        set_capacity(bin, bin->size_class < SLOT_CLASSES ? capacity_for(bin->size_class) : 0);
    }
}

/* Gives all but the `keep` latest slots back to the pool. */
static void flush(struct slot_cache *cache, struct pool *pool, struct bin *bin, int keep)
{
    struct surplus surplus;
    lock_and_reopen(cache);
    copy_out(&surplus, bin, 0, MAX(0, count_of(bin) - keep));
    drop_oldest(bin, surplus.count);
    latch_unlock(&cache->lock);
    give_back(pool, &surplus);
}

/* Takes a bin over for another group or class. */
static void reassign(struct slot_cache *cache, struct pool *pool, struct bin *bin,
                     struct fb_group *group, unsigned size_class)
{
    if (bin->size_class < SLOT_CLASSES && cache->recent[bin->size_class] == bin)
        cache->recent[bin->size_class] = &cache->none;

    struct surplus surplus;
    lock_and_reopen(cache);
    copy_out(&surplus, bin, 0, count_of(bin));
    drop_oldest(bin, surplus.count);
    bin->group = group;
    bin->size_class = size_class;
    bin->refill = 1;
    set_capacity(bin, capacity_for(size_class));
    latch_unlock(&cache->lock);
    give_back(pool, &surplus);
}

static struct bin *bin_for(struct slot_cache *cache, struct pool *pool, struct fb_group *group,
                           unsigned size_class)
{
    size_t index = (spread((uintptr_t)group, BIN_BITS) + size_class) % COUNT_OF(cache->bins);
    struct bin *bin = &cache->bins[index];
    if (bin->group != group || bin->size_class != size_class)
        reassign(cache, pool, bin, group, size_class);
    cache->recent[size_class] = bin;
    return bin;
}

/* Returns one slot, and puts the rest of a batch in the bin. Batches start at one slot and double,
 * so a group that wants only a few objects of a size takes no more than twice that. */
static void *refill(struct slot_cache *cache, struct pool *pool, struct bin *bin)
{
    void *slots[BIN_SLOTS];
    size_t made =
        fbi_pool_alloc_slots(pool, bin->group, bin->size_class, slots, (size_t)bin->refill);
    bin->refill = MIN(2 * bin->refill, capacity_for(bin->size_class));
    if (made <= 1)
        return made ? slots[0] : NULL;

    /* They go in backwards, so that they come out in address order. */
    lock_and_reopen(cache);
    assert(count_of(bin) == 0);
    for (size_t i = 1; i < made; i++)
        bin->slots[made - 1 - i] = slots[i];
    bin->zeroed = (int)made - 1;
    atomic_store_explicit(&bin->count, (int)made - 1, memory_order_release);
    latch_unlock(&cache->lock);
    return slots[0];
}

void *fbi_slot_cache_alloc(struct slot_cache *cache, struct pool *pool, struct fb_group *group,
                           unsigned size_class)
{
    struct bin *bin = bin_for(cache, pool, group, size_class);
    bool is_zeroed;
    void *slot = bin_pop(bin, &is_zeroed);
    if (!slot && count_of(bin) > 0) {
        /* The bin is closed. With the lock held, no collector can close it again. */
        lock_and_reopen(cache);
        slot = bin_pop(bin, &is_zeroed);
        latch_unlock(&cache->lock);
    }
    if (!slot)
        return refill(cache, pool, bin);
    return is_zeroed ? slot : zero_slot(slot, size_of_class(size_class));
}

void fbi_slot_cache_free(struct slot_cache *cache, struct pool *pool, void *memory,
                         unsigned size_class)
{
    struct bin *bin = bin_for(cache, pool, block_of(&pool->depot, memory)->group, size_class);
    if (bin_push(bin, memory))
        return;

    /* A quarter stays, so that a thread that frees and allocates in turn does not refill at once.
     */
    flush(cache, pool, bin, capacity_for(size_class) / 4);
    if (!bin_push(bin, memory))
        fbi_pool_free_slots(pool, &memory, 1);
}

void fbi_slot_cache_flush_group(struct slot_cache *cache, struct pool *pool,
                                const struct fb_group *group)
{
    for (struct bin *bin = cache->bins; bin < cache->bins + COUNT_OF(cache->bins); bin++) {
        if (bin->group != group)
            continue;
        bin->refill = 1; /* The next group may be given the same address. */
        if (count_of(bin) > 0)
            flush(cache, pool, bin, 0);
    }
}

bool fbi_slot_cache_close(struct slot_cache *cache, const void *collector)
{
    bool has_slots = false;
    latch_lock(&cache->lock);
    for (size_t i = 0; i < COUNT_OF(cache->bins); i++)
        has_slots |= count_of(&cache->bins[i]) > cache->bins[i].collected;
    for (size_t i = 0; has_slots && i < COUNT_OF(cache->bins); i++)
        set_capacity(&cache->bins[i], 0);
    if (has_slots)
        cache->closed_by = collector;
    latch_unlock(&cache->lock);
    return has_slots;
}

bool fbi_fence_all_threads(void)
{
    /* Registering takes milliseconds the first time, which is why making a heap does not do it. */
    return syscall(SYS_membarrier, MEMBARRIER_CMD_REGISTER_PRIVATE_EXPEDITED, 0, 0) == 0 &&
           syscall(SYS_membarrier, MEMBARRIER_CMD_PRIVATE_EXPEDITED, 0, 0) == 0;
}

void fbi_slot_cache_collect(struct slot_cache *cache, struct pool *pool, const void *collector)
{
    for (struct bin *bin = cache->bins; bin < cache->bins + COUNT_OF(cache->bins); bin++) {
        struct surplus surplus;
        latch_lock(&cache->lock);
        int count = cache->closed_by == collector ? MAX(0, count_of(bin) - bin->collected) : 0;
        copy_out(&surplus, bin, bin->collected, count);
        bin->collected += count;
        latch_unlock(&cache->lock);
        give_back(pool, &surplus);
    }
}
