/* The slow paths of a thread's slot cache: refilling, flushing and collecting its bins.
 * slot_cache.h describes the protocol. */
#include "common/memory/slot_cache.h"

#include <assert.h>
#include <linux/membarrier.h>
#include <stdlib.h>
#include <sys/syscall.h>
#include <unistd.h>

/* A bin holds no more than this, so that what a refill zeroes is still in the processor's level 1
 * cache when it is handed out. Above LARGEST_SLOT it matters more to take the lock seldom. */
#define BIN_BYTES (16 * KIB)
#define LARGE_BIN_BYTES (128 * KIB)

/* Slots on their way back to the pool. They are freed after the cache's lock is let go. */
struct surplus {
    long count;
    unsigned size_class;
    void *slots[FB_BIN_SLOTS];
};

void fbi_slot_cache_init(struct slot_cache *cache)
{
    for (size_t i = 0; i < COUNT_OF(cache->public.recent); i++)
        cache->public.recent[i] = &cache->none;
}

static long bin_count(const struct bin *bin)
{
    return __atomic_load_n(&bin->public.count, __ATOMIC_ACQUIRE);
}

static void set_count(struct bin *bin, long count)
{
    __atomic_store_n(&bin->public.count, count, __ATOMIC_RELEASE);
}

static void **slots_of(struct bin *bin)
{
    return bin->public.stack + 1;
}

static void set_capacity(struct bin *bin, long capacity)
{
    __atomic_store_n(&bin->public.capacity, capacity, __ATOMIC_RELAXED);
}

static long capacity_for(unsigned size_class)
{
    uint32_t bytes = size_class < SLOT_CLASSES ? BIN_BYTES : LARGE_BIN_BYTES;
    return MIN(FB_BIN_SLOTS, bytes / size_of_class(size_class));
}

static void copy_out(struct surplus *surplus, struct bin *bin, long first, long count)
{
    surplus->count = count;
    surplus->size_class = bin->public.size_class;
    memcpy(surplus->slots, slots_of(bin) + first, (size_t)count * sizeof(void *));
}

static void give_back(struct pool *pool, const struct surplus *surplus)
{
    if (surplus->count > 0)
        fbi_pool_free_slots(pool, surplus->size_class, surplus->slots, (size_t)surplus->count);
}

/* Forgets the `count` slots that have waited longest. */
static void drop_oldest(struct bin *bin, long count)
{
    long left = bin_count(bin) - count;
    memmove(slots_of(bin), slots_of(bin) + count, (size_t)left * sizeof(void *));
    bin->public.zeroed = MAX(0, bin->public.zeroed - count);
    set_count(bin, left);
}

/* Takes the lock for the owner. If a collector has closed the bins, this forgets the slots that it
 * took, and reopens them. */
static void lock_and_reopen(struct slot_cache *cache)
{
    latch_lock(&cache->lock);
    if (LIKELY(!cache->closed_by))
        return;
    cache->closed_by = NULL;
    for (size_t i = 0; i < BINS; i++) {
        struct bin *bin = cache->bins[i];
        if (!bin)
            continue;
        drop_oldest(bin, bin->collected);
        bin->collected = 0;
        set_capacity(bin, capacity_for(bin->public.size_class));
    }
}

/* Gives all but the `keep` latest slots back to the pool. */
static void flush(struct slot_cache *cache, struct pool *pool, struct bin *bin, long keep)
{
    struct surplus surplus;
    lock_and_reopen(cache);
    copy_out(&surplus, bin, 0, MAX(0, bin_count(bin) - keep));
    drop_oldest(bin, surplus.count);
    latch_unlock(&cache->lock);
    give_back(pool, &surplus);
}

/* Puts `bin` under all the steps of a class. */
static void set_recent(struct slot_cache *cache, unsigned size_class, struct fb_bin *bin)
{
    size_t first = size_class > 0 ? step_of(size_of_class(size_class - 1)) : 0;
    for (size_t step = step_of(size_of_class(size_class) - 1) + 1; step-- > first;)
        cache->public.recent[step] = bin;
}

/* Takes a bin over for another group or class. */
static void reassign(struct slot_cache *cache, struct pool *pool, struct bin *bin,
                     struct fb_group *group, unsigned size_class)
{
    if (cache->public.recent[step_of(size_of_class(bin->public.size_class) - 1)] == &bin->public)
        set_recent(cache, bin->public.size_class, &cache->none);

    struct surplus surplus;
    lock_and_reopen(cache);
    copy_out(&surplus, bin, 0, bin_count(bin));
    drop_oldest(bin, surplus.count);
    bin->public.group = group;
    bin->public.size_class = size_class;
    bin->public.zeroed = 0; /* It may be stale: classes that are zeroed inline do not keep it. */
    bin->refill = 1;
    set_capacity(bin, capacity_for(size_class));
    latch_unlock(&cache->lock);
    give_back(pool, &surplus);
}

static struct bin *add_bin(struct slot_cache *cache, size_t index)
{
    struct bin *bin = calloc(1, sizeof *bin);
    latch_lock(&cache->lock);
    cache->bins[index] = bin;
    latch_unlock(&cache->lock);
    return bin;
}

/* Returns NULL if memory ran out. */
static struct bin *bin_for(struct slot_cache *cache, struct pool *pool, struct fb_group *group,
                           unsigned size_class)
{
    size_t index = (spread((uintptr_t)group, 7) + size_class) % BINS;
    struct bin *bin = cache->bins[index];
    if (!bin || bin->public.group != group || bin->public.size_class != size_class) {
        if (!bin && !(bin = add_bin(cache, index)))
            return NULL;
        reassign(cache, pool, bin, group, size_class);
    }
    set_recent(cache, size_class, &bin->public);
    return bin;
}

/* Refills an empty bin. Batches start at one slot and double, so a group that wants only a few
 * objects of a size takes no more than twice that many. No lock is needed, because a collector
 * reads no slot until `count` is stored. Returns false if memory ran out. */
static bool refill(struct pool *pool, struct bin *bin)
{
    long wanted = bin->refill;
    long made = (long)fbi_pool_refill(pool, bin->public.group, bin->public.size_class,
                                      slots_of(bin) + wanted - 1, (size_t)wanted);
    if (made < wanted)
        memmove(slots_of(bin), slots_of(bin) + wanted - made, (size_t)made * sizeof(void *));
    bin->refill = MIN(2 * wanted, capacity_for(bin->public.size_class));
    bin->public.zeroed = made;
    set_count(bin, made);
    return made > 0;
}

void *fbi_slot_cache_alloc(struct slot_cache *cache, struct pool *pool, struct fb_group *group,
                           unsigned size_class)
{
    struct bin *bin = bin_for(cache, pool, size_class < SLOT_CLASSES ? group : NULL, size_class);
    if (!bin)
        return NULL;
    long index;
    while (!fb_bin_pop(&bin->public, &index)) {
        if (bin_count(bin) > 0) {
            lock_and_reopen(cache);
            latch_unlock(&cache->lock);
        } else if (!refill(pool, bin)) {
            return NULL;
        }
    }
    return fb_bin_zeroed_slot(&bin->public, index, size_of_class(size_class));
}

void fbi_slot_cache_free(struct slot_cache *cache, struct pool *pool, void *memory,
                         unsigned size_class)
{
    struct fb_group *group = size_class < SLOT_CLASSES ? *fb_group_of(memory) : NULL;
    struct bin *bin = bin_for(cache, pool, group, size_class);
    if (bin && fb_bin_push(&bin->public, memory, false))
        return;

    /* A quarter stays, so that freeing and allocating in turn does not refill at once. */
    if (bin) {
        flush(cache, pool, bin, howmany(capacity_for(size_class), 4));
        assert(bin->public.stack[bin_count(bin)] != memory && "freed twice");
    }
    /* Pushing fails only if a collector has closed the bin again. */
    if (!bin || !fb_bin_push(&bin->public, memory, false))
        fbi_pool_free_slots(pool, size_class, &memory, 1);
}

void fbi_slot_cache_flush_group(struct slot_cache *cache, struct pool *pool,
                                const struct fb_group *group)
{
    for (size_t i = 0; i < BINS; i++) {
        struct bin *bin = cache->bins[i];
        if (!bin || bin->public.group != group)
            continue;
        bin->refill = 1; /* A later group may get the same address, and must start small. */
        if (bin_count(bin) > 0)
            flush(cache, pool, bin, 0);
    }
}

void fbi_slot_cache_clear(struct slot_cache *cache, struct pool *pool)
{
    fbi_slot_cache_init(cache);
    for (size_t i = 0; i < BINS; i++) {
        struct bin *bin = cache->bins[i];
        if (!bin)
            continue;
        if (pool)
            flush(cache, pool, bin, 0);
        latch_lock(&cache->lock);
        cache->bins[i] = NULL;
        latch_unlock(&cache->lock);
        free(bin);
    }
}

bool fbi_slot_cache_close(struct slot_cache *cache, const void *collector)
{
    bool has_slots = false;
    latch_lock(&cache->lock);
    for (size_t i = 0; i < BINS; i++)
        has_slots |= cache->bins[i] && bin_count(cache->bins[i]) > cache->bins[i]->collected;
    for (size_t i = 0; has_slots && i < BINS; i++)
        if (cache->bins[i])
            set_capacity(cache->bins[i], 0);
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
    for (size_t i = 0; i < BINS; i++) {
        struct surplus surplus;
        surplus.count = 0;
        latch_lock(&cache->lock);
        struct bin *bin = cache->bins[i];
        if (bin && cache->closed_by == collector) {
            copy_out(&surplus, bin, bin->collected, MAX(0, bin_count(bin) - bin->collected));
            bin->collected += surplus.count;
        }
        latch_unlock(&cache->lock);
        give_back(pool, &surplus);
    }
}
