/* The pool backend: groups, their lists of blocks, and giving memory back. pool.h draws the layout.
 */
#include "common/memory/pool.h"

#include "common/base/containers.h"
#include "common/memory/backends.h"
#include "common/memory/pages.h"
#include "common/memory/pool_block.h"

#include <stdlib.h>
#include <string.h>

enum {
    /* The free bytes at which a mixed block is used again. Filling smaller gaps scatters maps over
     * more pages and saves under 0.1%. It is less than a page, so a release finds every free one.
     */
    WORTH_FILLING = 2048,
    /* Room for one of the library's objects. */
    SMALLEST_SCRAP = 48,
};

static inline void unlist(struct fb_group *group, struct block *block)
{
    if (block->list != UNLISTED)
        /* NOLINTNEXTLINE(clang-analyzer-core.NullDereference): it is on this list. */
        DL_DELETE(group->lists[block->list], block);
    block->list = UNLISTED;
}

/* Joining at the back lets the blocks in front fill up while this one may drain. */
static inline void move_to_back(struct fb_group *group, struct block *block, unsigned list)
{
    unlist(group, block);
    DL_APPEND(group->lists[list], block);
    block->list = (uint8_t)list;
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

static void add_block(struct pool *pool, struct fb_group *named, struct block *block,
                      unsigned size_class)
{
    for (size_t offset = 0; offset < pool->depot.block_size; offset += SMALLEST_BLOCK)
        *group_of(block->memory + offset) = named;
    block_format(block, pool->depot.block_size, named ? SMALLEST_SLOT : size_of_class(size_class));
    block->size_class = (uint8_t)size_class;
    block->list = (uint8_t)(named ? ROOMY : size_class);
    block->returned_pages = 0;
    block->thinned_in = 0;

    struct fb_group *group = or_common(pool, named);
    DL_PREPEND(group->lists[block->list], block);
    group->block_count++;
}

/* Finds a block for a group whose list is empty, or NULL if memory ran out. It lets go of the
 * group's lock meanwhile. A warm block costs no page fault, so it comes before a thinned one. The
 * pool grows only when there is neither. */
static struct block *find_room(struct pool *pool, struct fb_group *named, unsigned size_class)
{
    struct fb_group *group = or_common(pool, named);
    for (;;) {
        bool may_grow = !named || !named->lists[THINNED];
        latch_unlock(&group->lock);
        struct block *block = fbi_block_cache_take(&pool->caches, size_class, may_grow);
        latch_lock(&group->lock);
        if (block)
            add_block(pool, named, block, size_class);
        else if (!may_grow && (block = named->lists[THINNED]))
            move_to_back(group, block, ROOMY);
        if (block || may_grow)
            return block;
    }
}

static inline unsigned list_to_take_from(const struct fb_group *named, unsigned size_class)
{
    if (!named)
        return size_class;
    return size_class < TINY_CLASSES && named->lists[SCRAPS] ? SCRAPS : ROOMY;
}

/* For a mixed block that had no more room for some size. */
static void set_aside(struct fb_group *group, struct block *block)
{
    block_rewind(block);
    if (block->list == ROOMY && block_free_bytes(block) >= SMALLEST_SCRAP)
        move_to_back(group, block, SCRAPS);
    else
        unlist(group, block);
}

static ALWAYS_INLINE size_t alloc_slots(struct pool *pool, struct fb_group *named,
                                        unsigned size_class, void **memory, ptrdiff_t step,
                                        size_t count, bool zero)
{
    struct fb_group *group = or_common(pool, named);
    size_t made = 0, size = size_of_class(size_class);
    while (made < count) {
        latch_lock(&group->lock);
        struct block *block = group->lists[list_to_take_from(named, size_class)];
        if (UNLIKELY(!block) && !(block = find_room(pool, named, size_class))) {
            latch_unlock(&group->lock);
            break;
        }
        reclaim_pages(pool, block);
        void **next = memory + (ptrdiff_t)made * step;
        size_t taken = named ? block_take_mixed(block, size, next, step, count - made)
                             : block_take_uniform(block, next, step, count - made);
        made += taken;
        if (block->live == block->slots)
            unlist(group, block);
        else if (made < count)
            set_aside(group, block);
        latch_unlock(&group->lock);

        if (zero && taken > 0)
            zero_taken(next, step, taken, size);
    }
    return made;
}

size_t fbi_pool_refill(struct pool *pool, struct fb_group *group, unsigned size_class, void **top,
                       size_t count)
{
    bool zero = size_class >= TINY_CLASSES;
    return group ? alloc_slots(pool, group, size_class, top, -1, count, zero)
                 : alloc_slots(pool, NULL, size_class, top, -1, count, zero);
}

static size_t alloc(void *state, struct fb_group *group, struct fb_layout layout, void **memory,
                    size_t count)
{
    unsigned size_class = class_of(layout);
    if (UNLIKELY(size_class == SLOT_CLASSES))
        return alloc_large(state, layout.size, memory, count);

    /* The compiler makes a copy for each kind of block, and another for a map's kinds. */
    if (!group)
        return alloc_slots(state, NULL, size_class, memory, 1, count, true);
    return count == 1 ? alloc_slots(state, group, size_class, memory, 1, 1, true)
                      : alloc_slots(state, group, size_class, memory, 1, count, true);
}

static void free_large(struct pool *pool, size_t size, void *const *memory, size_t count)
{
    size = round_up(size, pool->depot.page_size);
    for (size_t i = 0; i < count; i++)
        fbi_pages_unmap(memory[i], size);
    pool->large_bytes -= count * size;
}

/* After slots have been put in a block. One that is now empty leaves its group. */
static ALWAYS_INLINE void relist_and_unlock(struct pool *pool, struct fb_group *group,
                                            struct block *block, bool is_mixed)
{
    bool empty = block->live == 0;
    if (empty) {
        unlist(group, block);
        group->block_count--;
    } else if (!is_mixed) {
        if (block->list == UNLISTED)
            move_to_back(group, block, block->size_class);
    } else {
        block_rewind(block);
        unsigned list = block->returned_pages ? THINNED : ROOMY;
        if (block->list != list && block_free_bytes(block) >= WORTH_FILLING)
            move_to_back(group, block, list);
    }
    latch_unlock(&group->lock);

    if (empty) {
        reclaim_pages(pool, block);
        fbi_block_cache_put(&pool->caches, block);
    }
}

static ALWAYS_INLINE size_t free_in_block(struct pool *pool, struct fb_group *group, bool is_mixed,
                                          size_t size, void *const *memory, size_t count)
{
    struct block *block = block_of(&pool->depot, memory[0]);
    latch_lock(&group->lock);
    size_t freed = block_put(block, pool->depot.block_size, size, is_mixed, memory, count);
    relist_and_unlock(pool, group, block, is_mixed);
    return freed;
}

void fbi_pool_free_slots(struct pool *pool, unsigned size_class, void *const *memory, size_t count)
{
    size_t size = size_of_class(size_class);
    for (size_t freed; count > 0; memory += freed, count -= freed) {
        /* A block keeps its group while any slot is live, so this read needs no lock. */
        struct fb_group *named = *group_of(memory[0]);
        freed = named ? free_in_block(pool, named, true, size, memory, count)
                      : free_in_block(pool, &pool->common, false, size, memory, count);
    }
}

static void free_many(void *state, void *const *memory, size_t count, struct fb_layout layout)
{
    unsigned size_class = class_of(layout);
    if (LIKELY(size_class < SLOT_CLASSES))
        fbi_pool_free_slots(state, size_class, memory, count);
    else
        free_large(state, layout.size, memory, count);
}

/* The group that has been closed longest, or NULL. */
static struct fb_group *take_closed(struct pool *pool)
{
    latch_lock(&pool->closed_lock);
    struct fb_group *group = pool->closed;
    if (group) {
        DL_DELETE(pool->closed, group);
        pool->closed_count--;
    }
    latch_unlock(&pool->closed_lock);
    return group;
}

/* New groups come from the pool itself, so that their memory is given back with everything else. */
static struct fb_group *open_group(void *state)
{
    void *group = take_closed(state);
    return group || alloc(state, NULL, FB_LAYOUT_OF(struct fb_group), &group, 1) ? group : NULL;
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
    latch_lock(&pool->closed_lock);
    DL_APPEND(pool->closed, group);
    pool->closed_count++;
    latch_unlock(&pool->closed_lock);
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
    size_t words = block_words(block), page_size = pool->depot.page_size;
    int count = block->slots - block->live;
    memcpy(borrowed, block->free, words * sizeof(uint64_t));
    memset(block->free, 0, words * sizeof(uint64_t));
    block->words_with_free = 0;
    block->live = block->slots;
    block_rewind(block);
    unlist(group, block);
    latch_unlock(&group->lock);

    for (unsigned left = pages; left;) {
        unsigned first = lowest_bit(left), run = lowest_bit(~(left >> first));
        fbi_pages_give_back(block->memory + first * page_size, run * page_size);
        left &= ~0U << (first + run);
    }

    latch_lock(&group->lock);
    for (size_t i = 0; i < words; i++)
        if (borrowed[i])
            block_mark_free(block, i, borrowed[i]);
    block->live = (uint16_t)(block->live - count);
    pool->returned_bytes += (size_t)__builtin_popcount(pages & ~block->returned_pages) * page_size;
    block->returned_pages |= (uint16_t)pages;
    relist_and_unlock(pool, group, block, group != &pool->common);
}

/* Moves the first block of a list to its back, giving back its free pages. Returns false if this
 * release has been round the whole list. */
static bool thin_first(struct pool *pool, struct fb_group *group, unsigned list, uint8_t release)
{
    latch_lock(&group->lock);
    struct block *block = group->lists[list];
    if (!block || block->thinned_in == release) {
        latch_unlock(&group->lock);
        return false;
    }
    block->thinned_in = release;
    move_to_back(group, block, list);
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
    for (unsigned list = 0; list < SLOT_CLASSES; list++) {
        for (; left > 0 && thin_first(pool, group, list, release); left--)
            latch_give_way(&group->lock);
    }
}

static void release(void *state)
{
    struct pool *pool = state;
    uint8_t number = (uint8_t)(1 + pool->releases++ % UINT8_MAX);
    latch_lock(&pool->closed_lock);
    size_t left = pool->closed_count;
    latch_unlock(&pool->closed_lock);
    for (struct fb_group *group; left > 0 && (group = take_closed(pool)); left--) {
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
