/* The pool backend: groups, size classes, and the slots within a block. pool.h draws the layout. */
#include "common/memory/pool.h"

#include "common/base/bitmap.h"
#include "common/base/containers.h"
#include "common/memory/backends.h"
#include "common/memory/pages.h"

#include <assert.h>
#include <sched.h>
#include <stdlib.h>
#include <string.h>

static void format_block(const struct depot *depot, struct block *block, struct fb_group *group,
                         unsigned size_class)
{
    for (size_t offset = 0; offset < depot->block_size; offset += SMALLEST_BLOCK)
        *group_of(block->memory + offset) = group;
    block->size_class = (uint8_t)size_class;
    block->slot_size = size_of_class(size_class);
    block->reciprocal = UINT32_MAX / block->slot_size + 1;
    block->slots = (uint16_t)((uint32_t)depot->block_size / block->slot_size);
    block->live = 0;
    block->returned_pages = 0;
    block->thinned_in = 0;

    size_t words = (block->slots + 63U) / 64;
    assert(words > 0 && words <= 64);
    for (size_t i = 0; i < words; i++)
        block->free[i] = UINT64_MAX;
    block->free[words - 1] >>= words * 64 - block->slots;
    block->words_with_free = UINT64_MAX >> (64 - words);
}

/* Counts a block's returned pages as held again, since they are about to be touched. */
static inline void reclaim_pages(struct pool *pool, struct block *block)
{
    if (UNLIKELY(block->returned_pages)) {
        pool->returned_bytes -=
            (size_t)__builtin_popcount(block->returned_pages) * pool->depot.page_size;
        block->returned_pages = 0;
    }
}

/* Takes the lowest free slots, so that a fresh block is handed out in address order. They are
 * written at every `step` from `memory`. Free slots mostly lie in long runs, which need no search.
 */
static ALWAYS_INLINE size_t take_slots(struct block *block, void **memory, ptrdiff_t step,
                                       size_t wanted)
{
    size_t count = MIN(wanted, (size_t)(block->slots - block->live));
    size_t size = block->slot_size;
    for (size_t left = count; left > 0;) {
        size_t index = lowest_bit(block->words_with_free);
        uint64_t word = block->free[index];
        size_t first = lowest_bit(word);
        size_t run = word == UINT64_MAX ? 64 : lowest_bit(~(word >> first));
        run = MIN(run, left);
        char *slot = block->memory + (index * 64 + first) * size;
#pragma GCC unroll 4
        for (size_t i = 0; i < run; i++, memory += step, slot += size)
            *memory = slot;
        left -= run;
        block->free[index] = word &= ~(UINT64_MAX >> (64 - run) << first);
        block->words_with_free &= ~((uint64_t)(word == 0) << index);
    }
    block->live = (uint16_t)(block->live + count);
    return count;
}

/* Slots taken from one block ascend, so the two ends tell whether there is a gap between them. */
static inline void zero_slots(void *const *memory, ptrdiff_t step, size_t count, size_t slot_size)
{
    assert(count > 0);
    /* NOLINTNEXTLINE(clang-analyzer-core.UndefinedBinaryOperatorResult): no run is empty. */
    if ((char *)memory[0] + (count - 1) * slot_size == memory[(ptrdiff_t)(count - 1) * step]) {
        memset(memory[0], 0, count * slot_size);
        return;
    }
    for (size_t i = 0; i < count; i++, memory += step)
        memset(*memory, 0, slot_size);
}

/* What is too large for a slot goes straight to the system. */
static size_t alloc_large(struct pool *pool, size_t size, void **memory, size_t count)
{
    size = round_up(size, pool->depot.page_size);
    size_t made = 0;
    while (made < count && (memory[made] = fbi_pages_map(size)))
        made++;
    pool->large_bytes += made * size;
    return made;
}

static struct fb_group *or_common(struct pool *pool, struct fb_group *group)
{
    return group ? group : &pool->common;
}

static ALWAYS_INLINE size_t alloc_slots(struct pool *pool, struct fb_group *named,
                                        unsigned size_class, void **memory, ptrdiff_t step,
                                        size_t count, bool zero)
{
    struct fb_group *group = or_common(pool, named);
    size_t made = 0;
    while (made < count) {
        latch_lock(&group->lock);
        struct block *block = group->open[size_class];
        if (UNLIKELY(!block)) {
            latch_unlock(&group->lock);
            block = fbi_block_cache_take(&pool->caches, size_class);
            if (!block)
                break;
            format_block(&pool->depot, block, named, size_class);
            latch_lock(&group->lock);
            DL_PREPEND(group->open[size_class], block);
            group->block_count++;
        }
        reclaim_pages(pool, block);
        void **next = memory + (ptrdiff_t)made * step;
        size_t taken = take_slots(block, next, step, count - made);
        if (block->live == block->slots)
            DL_DELETE(group->open[size_class], block);
        latch_unlock(&group->lock);

        if (zero)
            zero_slots(next, step, taken, block->slot_size);
        made += taken;
    }
    return made;
}

size_t fbi_pool_refill(struct pool *pool, struct fb_group *group, unsigned size_class, void **top,
                       size_t count)
{
    return alloc_slots(pool, group, size_class, top, -1, count,
                       size_of_class(size_class) > LARGEST_TINY);
}

static size_t alloc(void *state, struct fb_group *group, struct fb_layout layout, void **memory,
                    size_t count)
{
    unsigned size_class = class_of(layout);
    return LIKELY(size_class < SLOT_CLASSES)
               ? alloc_slots(state, group, size_class, memory, 1, count, true)
               : alloc_large(state, layout.size, memory, count);
}

static inline void set_free_word(struct block *block, size_t index, uint64_t word)
{
    block->free[index] = word;
    block->words_with_free |= bit(index);
}

/* How many of the pointers, up to `most`, each follow the one before by `size`. */
static inline size_t count_run(void *const *memory, size_t most, size_t size)
{
    size_t run = 1;
    const char *expected = (char *)memory[0] + size;
#pragma GCC unroll 4
    for (; run < most; run++, expected += size)
        if (memory[run] != expected)
            break;
    return run;
}

/* Frees the leading pointers that lie in one block, and returns their number. Neighbours that are
 * freed in order are marked together. */
static inline size_t put_slots(struct block *block, size_t block_size, void *const *memory,
                               size_t count)
{
    uintptr_t base = (uintptr_t)block->memory;
    size_t freed = 0, size = block->slot_size;
    for (uintptr_t offset;
         freed < count && (offset = (uintptr_t)memory[freed] - base) < block_size;) {
        size_t slot = offset * block->reciprocal >> 32, run = 1;
        if (freed + 1 < count && memory[freed + 1] == (char *)memory[freed] + size)
            run = count_run(memory + freed,
                            MIN(count - freed, MIN(64 - slot % 64, block->slots - slot)), size);
        uint64_t bits = UINT64_MAX >> (64 - run) << slot % 64;
        assert(!(block->free[slot / 64] & bits) && "freed twice");
        set_free_word(block, slot / 64, block->free[slot / 64] | bits);
        freed += run;
    }
    block->live = (uint16_t)(block->live - freed);
    return freed;
}

static void free_large(struct pool *pool, size_t size, void *const *memory, size_t count)
{
    size = round_up(size, pool->depot.page_size);
    for (size_t i = 0; i < count; i++)
        fbi_pages_unmap(memory[i], size);
    pool->large_bytes -= count * size;
}

/* Before slots are put in a block. Joining at the back lets the blocks in front fill up while this
 * one may drain. */
static inline void lock_and_list(struct fb_group *group, struct block *block)
{
    latch_lock(&group->lock);
    if (block->live == block->slots)
        DL_APPEND(group->open[block->size_class], block);
}

/* Afterwards. A block that is now empty leaves its group. */
static inline void unlock_and_retire(struct pool *pool, struct fb_group *group, struct block *block)
{
    bool empty = block->live == 0;
    if (empty) {
        /* NOLINTNEXTLINE(clang-analyzer-core.NullDereference): it is on this list. */
        DL_DELETE(group->open[block->size_class], block);
        group->block_count--;
    }
    latch_unlock(&group->lock);

    if (empty) {
        reclaim_pages(pool, block);
        fbi_block_cache_put(&pool->caches, block);
    }
}

void fbi_pool_free_slots(struct pool *pool, void *const *memory, size_t count)
{
    for (size_t done = 0; done < count;) {
        /* A block keeps its group while any slot is live, so this read needs no lock. */
        struct block *block = block_of(&pool->depot, memory[done]);
        struct fb_group *group = or_common(pool, *group_of(memory[done]));
        lock_and_list(group, block);
        done += put_slots(block, pool->depot.block_size, memory + done, count - done);
        unlock_and_retire(pool, group, block);
    }
}

static void free_many(void *state, void *const *memory, size_t count, struct fb_layout layout)
{
    if (LIKELY(class_of(layout) < SLOT_CLASSES))
        fbi_pool_free_slots(state, memory, count);
    else
        free_large(state, layout.size, memory, count);
}

/* Groups come from the pool itself, so that their memory is given back with everything else. */
static struct fb_group *open_group(void *state)
{
    void *memory;
    if (alloc(state, NULL, FB_LAYOUT_OF(struct fb_group), &memory, 1) == 0)
        return NULL;
    return memory;
}

static void close_group(void *state, struct fb_group *group)
{
    struct pool *pool = state;
    latch_lock(&group->lock);
    bool empty = group->block_count == 0;
    latch_unlock(&group->lock);

    if (empty) {
        free_many(pool, (void *[]){group}, 1, FB_LAYOUT_OF(struct fb_group));
        return;
    }
    group->next = pool->closed;
    while (!atomic_compare_exchange_weak(&pool->closed, &group->next, group))
        continue;
}

/* A bit for each page that has no live slot, and that has not been given back yet. */
static unsigned pages_to_return(const struct depot *depot, const struct block *block)
{
    unsigned pages = 0;
    for (size_t page = 0; page < depot->block_size / depot->page_size; page++) {
        size_t start = page * depot->page_size;
        size_t end = MIN((start + depot->page_size - 1) / block->slot_size + 1, block->slots);
        if (bits_are_set(block->free, start / block->slot_size, end))
            pages |= 1U << page;
    }
    return pages & ~(unsigned)block->returned_pages;
}

/* Called with the group locked, and unlocks it. The loop may want that lock, so it is not held
 * while the kernel works. Instead this thread takes all the block's free slots for that time, and
 * nobody can be given one whose page is about to go. */
static void return_pages(struct pool *pool, struct fb_group *group, struct block *block,
                         unsigned pages)
{
    uint64_t borrowed[64];
    size_t words = (block->slots + 63U) / 64, page_size = pool->depot.page_size;
    int count = block->slots - block->live;
    memcpy(borrowed, block->free, words * sizeof(uint64_t));
    memset(block->free, 0, words * sizeof(uint64_t));
    block->words_with_free = 0;
    block->live = block->slots;
    /* NOLINTNEXTLINE(clang-analyzer-core.NullDereference): it is on this list. */
    DL_DELETE(group->open[block->size_class], block);
    latch_unlock(&group->lock);

    for (unsigned left = pages; left;) {
        unsigned first = lowest_bit(left), run = lowest_bit(~(left >> first));
        fbi_pages_give_back(block->memory + first * page_size, run * page_size);
        left &= ~0U << (first + run);
    }

    lock_and_list(group, block);
    for (size_t i = 0; i < words; i++)
        if (borrowed[i])
            set_free_word(block, i, block->free[i] | borrowed[i]);
    block->live = (uint16_t)(block->live - count);
    pool->returned_bytes += (size_t)__builtin_popcount(pages & ~block->returned_pages) * page_size;
    block->returned_pages |= (uint16_t)pages;
    unlock_and_retire(pool, group, block);
}

/* Moves the first block of a list to its back, giving back its free pages. Returns false if this
 * release has been round the whole list. */
static bool thin_first(struct pool *pool, struct fb_group *group, size_t size_class,
                       uint8_t release)
{
    latch_lock(&group->lock);
    struct block **list = &group->open[size_class], *block = *list;
    if (!block || block->thinned_in == release) {
        latch_unlock(&group->lock);
        return false;
    }
    block->thinned_in = release;
    DL_DELETE(*list, block);
    DL_APPEND(*list, block);
    unsigned pages = pages_to_return(&pool->depot, block);
    if (pages)
        return_pages(pool, group, block, pages);
    else
        latch_unlock(&group->lock);
    return true;
}

/* Lets a lone survivor, such as an item carried off a map, pin a page and not a block. */
static void thin_out(struct pool *pool, struct fb_group *group, uint8_t release)
{
    /* Other threads may keep adding blocks, and this must end all the same. */
    latch_lock(&group->lock);
    size_t left = group->block_count;
    latch_unlock(&group->lock);
    for (size_t size_class = 0; size_class < SLOT_CLASSES; size_class++) {
        for (; left > 0 && thin_first(pool, group, size_class, release); left--)
            sched_yield(); /* A waiter only looks at the lock now and then. */
    }
}

static void release(void *state)
{
    struct pool *pool = state;
    uint8_t number = (uint8_t)(1 + pool->releases++ % UINT8_MAX);
    struct fb_group *group, *next;
    LL_FOREACH_SAFE (atomic_exchange(&pool->closed, NULL), group, next) {
        thin_out(pool, group, number);
        close_group(pool, group);
    }
    thin_out(pool, &pool->common, number);
    fbi_block_caches_drain(&pool->caches);
    fbi_depot_release(&pool->depot, pool->reserve);
}

static void warm(void *state, size_t bytes)
{
    struct pool *pool = state;
    per_thread_mine(&pool->caches.threads);
    fbi_depot_warm(&pool->depot, bytes);
}

static void measure_classes(void *state, struct fb_class_stats classes[FB_SIZE_CLASSES])
{
    fbi_block_caches_measure(&((struct pool *)state)->caches, classes);

    /* If a block changed hands while the threads were being read, its return may have been counted
     * without its taking. */
    for (size_t i = 0; i < FB_SIZE_CLASSES; i++)
        classes[i].blocks = classes[i].blocks > SIZE_MAX / 2 ? 0 : classes[i].blocks;
}

static void measure(void *state, struct fb_heap_stats *stats)
{
    struct pool *pool = state;
    struct fb_class_stats classes[FB_SIZE_CLASSES] = {0};
    measure_classes(pool, classes);
    size_t in_use = pool->large_bytes;
    for (size_t i = 0; i < FB_SIZE_CLASSES; i++) {
        in_use += classes[i].blocks * pool->depot.block_size;
        stats->cache_hits += classes[i].cache_hits;
        stats->cache_refills += classes[i].cache_refills;
        stats->cache_flushes += classes[i].cache_flushes;
    }
    size_t returned = pool->returned_bytes, held = pool->depot.held_bytes + pool->large_bytes;
    stats->held_bytes = held - MIN(held, returned);
    stats->wasted_bytes = in_use - MIN(in_use, returned + stats->live_bytes);
}

bool fb_heap_options_check(const struct fb_heap_options *options, struct fb_error *error)
{
    size_t size = options->block_size;
    if (size < SMALLEST_BLOCK || size > 64 * KIB || (size & (size - 1)) != 0)
        return fb_fail(error, FB_INVALID, "the block size must be 8KiB, 16KiB, 32KiB or 64KiB");
    if (options->batch == 0 || options->batch > options->high)
        return fb_fail(error, FB_INVALID, "the batch (%u) must be from 1 to the high mark (%u)",
                       options->batch, options->high);
    return true;
}

static bool create(void **state, const struct fb_heap_options *options, struct fb_error *error)
{
    if (!fb_heap_options_check(options, error))
        return false;
    struct pool *pool = calloc(1, sizeof *pool);
    if (!pool)
        return fb_fail_memory(error);
    fbi_block_caches_init(&pool->caches, &pool->depot, options);
    fbi_depot_init(&pool->depot, options->block_size);
    pool->reserve = options->reserve;
    *state = pool;
    return true;
}

static void destroy(void *state)
{
    struct pool *pool = state;
    fbi_block_caches_destroy(&pool->caches);
    fbi_depot_destroy(&pool->depot);
    free(pool);
}

const struct fb_backend fbi_pool_backend = {
    .name = "pool",
    .alloc = alloc,
    .free = free_many,
    .create = create,
    .destroy = destroy,
    .open_group = open_group,
    .close_group = close_group,
    .warm = warm,
    .release = release,
    .measure = measure,
    .classes = measure_classes,
};
