/* heap_inline.h - the fast paths of fb_heap_alloc() and fb_heap_free() on the pool, which take a
 * slot from the calling thread's cache or put one there. heap.h includes it, so that they compile
 * to a few instructions where the layout is a constant. A host uses none of these names itself.
 *
 * A later library can change all of this, and still serve programs that were compiled with it: if a
 * heap's `threads` lead to no thread's record, every call goes to the library. */
#ifndef FIREBREAK_HEAP_INLINE_H
#define FIREBREAK_HEAP_INLINE_H

#include <firebreak/heap.h>

#include <string.h>

#ifdef __cplusplus
extern "C" {
#endif

#define FB_INLINE static inline __attribute__((always_inline))

enum {
    FB_STEP = 16,        /* Up to the largest slot, sizes are looked up in steps of this. */
    FB_SLOT_STEPS = 256, /* Those steps. The rest are one for each larger class that is cached. */
    FB_STEPS = 320,
    FB_TINY_STEPS = 4,      /* See FB_OTHER_BYTES. */
    FB_ZEROED_INLINE = 128, /* Up to this size, a few stores cost less than a call of memset(). */
    FB_BIN_SLOTS = 256,     /* Enough to make the locks of a refill cost very little a slot. */
    FB_BUCKET_BITS = 6,
    FB_SEGMENT_BITS = 22, /* A segment of the pool begins with the group of each of its 8 KiB. */
    FB_BLOCK_BITS = 13
};

/* Allocations and frees are each counted by size class, and bytes are worked out from those counts.
 * A tiny object is assumed to fill its slot, so counting it usually costs one store and not two.
 * The counter FB_OTHER_BYTES corrects the total: it adds the size of each larger object, and
 * subtracts what a tiny one leaves unused of its slot. */
enum { FB_OTHER_BYTES = 145, FB_COUNTERS };
enum fb_direction { FB_ALLOCATED, FB_FREED };

/* A stack of free slots of one size class and one group. */
struct fb_bin {
    struct fb_group *group;
    long count;    /* Only the owner writes it. It is -1 during a pop that will fail. */
    long capacity; /* 0 while another thread has closed the bin, to take its slots. */
    long zeroed;   /* Slots below this index are still all zeroes, as the pool gave them. */
    unsigned size_class;
    void *stack[1 + FB_BIN_SLOTS]; /* The slots follow a NULL, so an empty stack has a top. */
};

/* The first member of each record that the library keeps for a thread. */
struct fb_thread_record {
    const void *thread; /* NULL while the record is vacant. */
    struct fb_thread_record *next_in_bucket, *next;
};

/* Most hosts have one thread that allocates, so its record is tried before the hash. */
struct fb_thread_index {
    struct fb_thread_record *first; /* Never NULL. */
    struct fb_thread_record *buckets[1 << FB_BUCKET_BITS];
};

struct fb_thread_cache {
    struct fb_thread_record record;
    uint64_t counters[2][FB_COUNTERS];
    struct fb_bin *recent[FB_STEPS]; /* The bin that each step's class used last. */
};

/* How a struct fb_heap begins. */
struct fb_heap_start {
    bool has_groups; /* Until a group is opened, a free need not look up its group. */
    struct fb_thread_index threads;
};

/* It is read afresh each time, because a host's coroutines may move between threads. Where that
 * cannot be made sure of, only the library calls it. */
FB_INLINE const void *fb_thread_id(void)
{
#if defined __x86_64__ && defined __LP64__
#define FB_MAY_INLINE
    const void *id;
    __asm__ volatile("mov {%%fs:0, %0|%0, fs:0}" : "=r"(id));
    return id;
#else
    return __builtin_thread_pointer();
#endif
}

FB_INLINE size_t fb_thread_bucket(const void *thread)
{
    return (uint32_t)(uintptr_t)thread * 0x9E3779B1U >> (32 - FB_BUCKET_BITS);
}

/* Sets `*record` to the calling thread's. Returns false if it has none. */
FB_INLINE bool fb_find_record(const struct fb_thread_index *index, struct fb_thread_record **record)
{
    const void *thread = fb_thread_id();
    *record = __atomic_load_n(&index->first, __ATOMIC_ACQUIRE);
    if (__builtin_expect(__atomic_load_n(&(*record)->thread, __ATOMIC_RELAXED) == thread, 1))
        return true;
    *record = __atomic_load_n(&index->buckets[fb_thread_bucket(thread)], __ATOMIC_ACQUIRE);
    for (; *record; *record = (*record)->next_in_bucket)
        if (__atomic_load_n(&(*record)->thread, __ATOMIC_RELAXED) == thread)
            return true;
    return false;
}

/* The offset of an allocation's last byte, once its size is rounded up to its alignment. */
FB_INLINE uint32_t fb_last_byte(struct fb_layout layout)
{
    return (layout.size - 1) | (layout.alignment - 1);
}

/* Where the group of a live slot is noted. It is NULL for the common group. */
FB_INLINE struct fb_group **fb_group_of(void *slot)
{
    uintptr_t offset = (uintptr_t)slot % (1U << FB_SEGMENT_BITS);
    return (struct fb_group **)(void *)((char *)slot - offset) + (offset >> FB_BLOCK_BITS);
}

/* Adds to a counter that only the calling thread writes, with no locked instruction. */
FB_INLINE void fb_count_up(uint64_t *counter, uint64_t amount)
{
    __atomic_store_n(counter, __atomic_load_n(counter, __ATOMIC_RELAXED) + amount,
                     __ATOMIC_RELEASE);
}

/* Counts objects in one row of a thread's `counters`. The class's counter is written last, because
 * another thread may destroy the heap as soon as that counter shows the last free. */
FB_INLINE void fb_count_objects(uint64_t *counters, size_t size_class, size_t count,
                                struct fb_layout layout)
{
    size_t step = fb_last_byte(layout) / FB_STEP;
    uint64_t other = (uint64_t)layout.size - (step < FB_TINY_STEPS ? (step + 1) * FB_STEP : 0);
    if (other != 0)
        fb_count_up(&counters[FB_OTHER_BYTES], count * other);
    fb_count_up(&counters[step < FB_TINY_STEPS ? step : size_class], count);
}

/* Sets `*index` to the slot that it took. Returns false if the bin is empty or closed. */
FB_INLINE bool fb_bin_pop(struct fb_bin *bin, long *index)
{
    long top = *index = __atomic_load_n(&bin->count, __ATOMIC_RELAXED) - 1, capacity;
    __atomic_store_n(&bin->count, top, __ATOMIC_RELEASE);
    __atomic_signal_fence(__ATOMIC_SEQ_CST);
    capacity = __atomic_load_n(&bin->capacity, __ATOMIC_RELAXED);
    if (__builtin_expect((unsigned long)top < (unsigned long)capacity, 1))
        return true;
    __atomic_store_n(&bin->count, top + 1, __ATOMIC_RELEASE);
    return false;
}

/* Zeroes the first and the last `half` bytes of a slot, which may overlap. */
FB_INLINE void *fb_zero_both_ends(char *slot, size_t size, size_t half)
{
    memset(slot, 0, half);
    memset(slot + size - half, 0, half);
    return slot;
}

/* Returns a popped slot, with its first `size` bytes zeroed. `size` is a multiple of FB_STEP. */
FB_INLINE void *fb_bin_zeroed_slot(struct fb_bin *bin, long index, size_t size)
{
    char *slot = (char *)bin->stack[1 + index];
    if (size <= 64 && __builtin_constant_p(size))
        return memset(slot, 0, size);
    if (size <= 64)
        return size <= 32 ? fb_zero_both_ends(slot, size, 16) : fb_zero_both_ends(slot, size, 32);
    if (size <= FB_ZEROED_INLINE)
        return fb_zero_both_ends(slot, size, 64);
    if (index < bin->zeroed) {
        bin->zeroed = index;
        return slot;
    }

    /* This hides the size from gcc. If gcc knows a bound on it, it zeroes by `rep stos`, which
     * takes twice as long. */
    __asm__("" : "+r"(size));
    return memset(slot, 0, size);
}

/* Returns false if the bin is full or closed, or if `slot` is already on top of it, which means a
 * double free. With `check_group` it also returns false if the slot belongs to another group. The
 * group is looked up only if the bin is open, so any pointer may be offered to a closed bin. */
FB_INLINE bool fb_bin_push(struct fb_bin *bin, void *slot, bool check_group)
{
    long count = __atomic_load_n(&bin->count, __ATOMIC_RELAXED);
    if (__builtin_expect(count >= __atomic_load_n(&bin->capacity, __ATOMIC_RELAXED) ||
                             (check_group && bin->group != *fb_group_of(slot)) ||
                             bin->stack[count] == slot,
                         0))
        return false;
    bin->stack[1 + count] = slot;
    __atomic_store_n(&bin->count, count + 1, __ATOMIC_RELEASE);
    return true;
}

/* These two are the fast paths, and return false if the slow path must do it. */
FB_INLINE bool fb_cache_alloc(struct fb_heap *heap, size_t step, struct fb_group *group,
                              struct fb_layout layout, void **memory)
{
    struct fb_thread_record *record;
    struct fb_thread_cache *cache;
    struct fb_bin *bin;
    long index;
    if (!fb_find_record(&((struct fb_heap_start *)(void *)heap)->threads, &record))
        return false;
    cache = (struct fb_thread_cache *)record;
    bin = cache->recent[step];
    if (__builtin_expect(bin->group != group || !fb_bin_pop(bin, &index), 0))
        return false;
    fb_count_objects(cache->counters[FB_ALLOCATED], bin->size_class, 1, layout);
    *memory = fb_bin_zeroed_slot(bin, index, (size_t)(fb_last_byte(layout) | (FB_STEP - 1)) + 1);
    return true;
}

FB_INLINE bool fb_cache_free(struct fb_heap *heap, size_t step, void *memory,
                             struct fb_layout layout)
{
    struct fb_heap_start *start = (struct fb_heap_start *)(void *)heap;
    struct fb_thread_record *record;
    struct fb_thread_cache *cache;
    struct fb_bin *bin;
    if (!fb_find_record(&start->threads, &record))
        return false;
    cache = (struct fb_thread_cache *)record;
    bin = cache->recent[step];
    if (!fb_bin_push(bin, memory,
                     step < FB_SLOT_STEPS && __atomic_load_n(&start->has_groups, __ATOMIC_RELAXED)))
        return false;
    fb_count_objects(cache->counters[FB_FREED], bin->size_class, 1, layout);
    return true;
}

FB_INLINE void *fb_heap_alloc_inline(struct fb_heap *heap, struct fb_group *group,
                                     struct fb_layout layout)
{
    size_t step = fb_last_byte(layout) / FB_STEP;
    void *memory;
    if (__builtin_expect(step < FB_SLOT_STEPS, 1) &&
        fb_cache_alloc(heap, step, group, layout, &memory))
        return memory;
    return fb_heap_alloc(heap, group, layout);
}

FB_INLINE void fb_heap_free_inline(struct fb_heap *heap, void *memory, struct fb_layout layout)
{
    size_t step = fb_last_byte(layout) / FB_STEP;
    if (!__builtin_expect(memory && step < FB_SLOT_STEPS, 1) ||
        !fb_cache_free(heap, step, memory, layout))
        fb_heap_free(heap, memory, layout);
}

#if defined FB_MAY_INLINE && defined __OPTIMIZE__
#define fb_heap_alloc(...) fb_heap_alloc_inline(__VA_ARGS__)
#define fb_heap_free(...) fb_heap_free_inline(__VA_ARGS__)
#endif

#ifdef __cplusplus
}
#endif

#endif
