/* The pool backend. pool.h draws the layout, and README.md gives the policy.
 *
 * Each group keeps lists of its blocks that have room. An allocation takes slots from the first
 * block of a list, and gets an empty block from pool_depot.c if the list is empty. A free finds the
 * block from the address, and hands the block back once it is empty. A release returns the free
 * pages of the blocks that are still in use. */
#include "common/memory/pool.h"

#include "common/base/bitmap.h"
#include "common/base/containers.h"

#include <assert.h>
#include <stdlib.h>
#include <string.h>

enum {
    /* The gaps that tiny objects leave in a mixed block are used again once it has this many free
     * bytes. Filling them sooner would scatter maps over more pages, and save under 0.1%. The value
     * is less than a page, so any block with a free page is on a list, where a release will find
     * it. */
    WORTH_FILLING = 2048,
    /* A block with less room stays on a list only if one of the library's objects might fit. */
    SMALLEST_SCRAP = 48,
};

/* -------------------------------------------------------------------------------------------------
 * Taking and freeing the slots of one block. The caller holds the lock of the block's group.
 *
 * A block of the common group is *uniform*: an allocation is one slot. A block of any other group
 * is *mixed*: its slots have the smallest size, and an allocation is as many in a row as it needs.
 * A free is told the size, so nothing records where one allocation ends and the next begins.
 *
 * The functions that take slots write their addresses, in ascending order, to memory[0],
 * memory[step], memory[2 * step] and so on. `step` is 1, or -1 to fill a stack downwards. */

static inline size_t block_words(const struct block *block)
{
    return (block->slots + 63U) / 64;
}

static inline size_t block_free_bytes(const struct block *block)
{
    return (size_t)(block->slots - block->live) * block->slot_size;
}

static inline void block_format(struct block *block, size_t block_size, uint32_t slot_size)
{
    block->slot_size = slot_size;
    block->reciprocal = UINT32_MAX / slot_size + 1;
    block->slots = (uint16_t)((uint32_t)block_size / slot_size);
    block->live = 0;
    block->gap = 0;
    block->gap_end = block->slots;

    size_t words = block_words(block);
    assert(words > 0 && words <= 64);
    for (size_t i = 0; i < words; i++)
        block->free[i] = UINT64_MAX;
    block->free[words - 1] >>= words * 64 - block->slots;
    block->words_with_free = UINT64_MAX >> (64 - words);
}

/* Makes the next search of a mixed block begin at its start. */
static inline void block_rewind(struct block *block)
{
    block->gap = block->gap_end = 0;
}

static inline void block_mark_taken(struct block *block, size_t index, uint64_t bits)
{
    block->free[index] &= ~bits;
    block->words_with_free &= ~((uint64_t)(block->free[index] == 0) << index);
}

static inline void block_mark_free(struct block *block, size_t index, uint64_t bits)
{
    assert(!(block->free[index] & bits) && "freed twice");
    block->free[index] |= bits;
    block->words_with_free |= bit(index);
}

/* Calls `mark`, which is block_mark_taken() or block_mark_free(), for each word of the bitmap that
 * a range of slots touches. `count` is above 0. */
static ALWAYS_INLINE void block_mark_range(struct block *block, size_t first, size_t count,
                                           void (*mark)(struct block *, size_t, uint64_t))
{
    size_t index = first / 64, shift = first % 64;
    for (; UNLIKELY(shift + count > 64); count -= 64 - shift, shift = 0)
        mark(block, index++, UINT64_MAX << shift);
    /* NOLINTNEXTLINE(clang-analyzer-core.UndefinedBinaryOperatorResult): count is not 0. */
    mark(block, index, UINT64_MAX >> (64 - count) << shift);
}

static ALWAYS_INLINE void **write_run(void **memory, ptrdiff_t step, char *first, size_t size,
                                      size_t count)
{
    uintptr_t at = (uintptr_t)first;
    address_pair pair = {step > 0 ? at : at + size, step > 0 ? at + size : at};
#pragma GCC unroll 2
    for (size_t i = 1; i < count; i += 2, memory += 2 * step, pair += 2 * size)
        memcpy(step > 0 ? memory : memory - 1, &pair, sizeof pair);
    if (count % 2) {
        *memory = first + (count - 1) * size;
        memory += step;
    }
    return memory;
}

/* Takes the lowest free slots, so that a fresh block is handed out in address order. Free slots
 * mostly lie in long runs, which need no search. */
static ALWAYS_INLINE size_t block_take_uniform(struct block *block, void **memory, ptrdiff_t step,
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
        memory = write_run(memory, step, block->memory + (index * 64 + first) * size, size, run);
        left -= run;
        block_mark_taken(block, index, UINT64_MAX >> (64 - run) << first);
    }
    block->live = (uint16_t)(block->live + count);
    return count;
}

/* Takes the first places that fit, searching from the block's `gap`. Returning fewer than `wanted`
 * means that the search has reached the block's end. A slot cache may hand an allocation out again
 * for any request of its size, so each is aligned as strictly as such a request could need. */
static ALWAYS_INLINE size_t block_take_mixed(struct block *block, size_t size, void **memory,
                                             ptrdiff_t step, size_t wanted)
{
    size_t span = size / SMALLEST_SLOT;
    size_t alignment = MIN(span & -span, FB_MAX_ALIGNMENT / SMALLEST_SLOT);
    size_t at = block->gap, end = block->gap_end, left = wanted;
    while (left > 0) {
        at = round_up(at, alignment);
        if (UNLIKELY(at + span > end)) {
            if (end == block->slots)
                break;
            at = bits_find(block->free, end, block->slots, true);
            end = bits_find(block->free, at, block->slots, false);
            continue;
        }
        size_t run = at + left * span <= end ? left : (uint32_t)(end - at) / (uint32_t)span;
        memory = write_run(memory, step, block->memory + at * SMALLEST_SLOT, size, run);
        block_mark_range(block, at, run * span, block_mark_taken);
        at += run * span;
        left -= run;
    }
    block->gap = (uint16_t)at;
    block->gap_end = (uint16_t)end;
    block->live = (uint16_t)(block->live + (wanted - left) * span);
    return wanted - left;
}

/* Zeroes what one call of block_take_uniform() or block_take_mixed() took. It needs no lock. */
static inline void zero_taken(void *const *memory, ptrdiff_t step, size_t count, size_t size)
{
    assert(count > 0);
    /* NOLINTNEXTLINE(clang-analyzer-core.UndefinedBinaryOperatorResult): no run is empty. */
    if ((char *)memory[0] + (count - 1) * size == memory[(ptrdiff_t)(count - 1) * step]) {
        /* NOLINTNEXTLINE(clang-analyzer-core.NonNullParamChecker): no run is empty. */
        memset(memory[0], 0, count * size);
        return;
    }
    for (size_t i = 0; i < count; i++, memory += step)
        memset(*memory, 0, size);
}

/* Frees the leading pointers that lie in the block, and returns their number. Neighbours that are
 * freed in order are marked together. */
static ALWAYS_INLINE size_t block_put(struct block *block, size_t block_size, size_t size,
                                      bool is_mixed, void *const *memory, size_t count)
{
    uintptr_t base = (uintptr_t)block->memory;
    size_t freed = 0, span = is_mixed ? size / SMALLEST_SLOT : 1;
    for (uintptr_t offset;
         freed < count && (offset = (uintptr_t)memory[freed] - base) < block_size;) {
        size_t slot = is_mixed ? offset / SMALLEST_SLOT : offset * block->reciprocal >> 32, run = 1;
        if (freed + 1 < count && memory[freed + 1] == (char *)memory[freed] + size) {
            size_t room = is_mixed ? (uint32_t)(block->slots - slot) / (uint32_t)span
                                   : MIN(64 - slot % 64, block->slots - slot);
            run = count_run(memory + freed, MIN(count - freed, room), size);
        }
        if (is_mixed)
            block_mark_range(block, slot, run * span, block_mark_free);
        else
            block_mark_free(block, slot / 64, UINT64_MAX >> (64 - run) << slot % 64);
        freed += run;
    }
    block->live = (uint16_t)(block->live - freed * span);
    return freed;
}

/* -------------------------------------------------------------------------------------------------
 * Allocating. */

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
    group->lists_in_use[list / 64] |= bit(list);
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

/* In this file `named` is a group as the caller gave it, where NULL means the common group. */
static struct fb_group *or_common(struct pool *pool, struct fb_group *group)
{
    return group ? group : &pool->common;
}

static void add_block(struct pool *pool, struct fb_group *named, struct block *block,
                      unsigned size_class)
{
    for (size_t offset = 0; offset < pool->depot.block_size; offset += SMALLEST_BLOCK)
        *fb_group_of(block->memory + offset) = named;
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

/* A mixed group fills its smallest gaps first, which keeps the larger ones for those who need
 * them. */
static inline struct block *block_to_take_from(struct fb_group *named, unsigned size_class)
{
    size_t list = size_class;
    while ((list = bits_find(named->lists_in_use, list, ROOMY, true)) < ROOMY &&
           !named->lists[list])
        named->lists_in_use[list / 64] &= ~bit(list);
    return named->lists[list];
}

static size_t longest_gap(const struct block *block)
{
    size_t longest = 0;
    for (size_t at, end = 0; end < block->slots;) {
        at = bits_find(block->free, end, block->slots, true);
        end = bits_find(block->free, at, block->slots, false);
        longest = MAX(longest, end - at);
    }
    return longest * SMALLEST_SLOT;
}

/* Moves a mixed block whose search has reached its end to the list of the largest class that may
 * still fit. `most` is a bound on that size. */
static void set_aside(struct fb_group *group, struct block *block, size_t most)
{
    block_rewind(block);
    size_t free_bytes = block_free_bytes(block);
    size_t room = free_bytes < SMALLEST_SCRAP ? 0 : MIN(longest_gap(block), most);
    if (room >= (free_bytes < WORTH_FILLING ? SMALLEST_SCRAP : SMALLEST_SLOT))
        move_to_back(group, block, class_of_offset(room) - 1);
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
        struct block *block =
            named ? block_to_take_from(named, size_class) : group->lists[size_class];
        if (UNLIKELY(!block) && !(block = find_room(pool, named, size_class))) {
            latch_unlock(&group->lock);
            break;
        }
        reclaim_pages(pool, block);
        void **next = memory + (ptrdiff_t)made * step;
        bool is_whole_search = block->gap == 0;
        size_t taken = named ? block_take_mixed(block, size, next, step, count - made)
                             : block_take_uniform(block, next, step, count - made);
        made += taken;
        if (block->live == block->slots)
            unlist(group, block);
        else if (made < count)
            set_aside(group, block, is_whole_search ? size - 1 : LARGEST_SLOT);
        latch_unlock(&group->lock);

        if (zero && taken > 0)
            zero_taken(next, step, taken, size);
    }
    return made;
}

size_t fbi_pool_refill(struct pool *pool, struct fb_group *group, unsigned size_class, void **top,
                       size_t count)
{
    if (size_class >= SLOT_CLASSES)
        return fbi_large_alloc(&pool->large, size_of_class(size_class), top, -1, count);
    bool zero = size_of_class(size_class) > FB_ZEROED_INLINE;
    return group ? alloc_slots(pool, group, size_class, top, -1, count, zero)
                 : alloc_slots(pool, NULL, size_class, top, -1, count, zero);
}

static size_t alloc(void *state, struct fb_group *group, struct fb_layout layout, void **memory,
                    size_t count)
{
    unsigned size_class = class_of(layout);
    if (UNLIKELY(size_class >= SLOT_CLASSES))
        return fbi_large_alloc(&((struct pool *)state)->large, layout.size, memory, 1, count);

    /* Each call is inlined into code of its own: for uniform blocks, for one allocation from a
     * mixed block (as for a map's kinds), and for many. */
    if (!group)
        return alloc_slots(state, NULL, size_class, memory, 1, count, true);
    return count == 1 ? alloc_slots(state, group, size_class, memory, 1, 1, true)
                      : alloc_slots(state, group, size_class, memory, 1, count, true);
}

/* -------------------------------------------------------------------------------------------------
 * Freeing. */

/* The list for a mixed block that has just gained gaps of at least `size` bytes. */
static inline unsigned list_after_free(const struct block *block, size_t size)
{
    if (block_free_bytes(block) >= WORTH_FILLING)
        return block->returned_pages ? THINNED : ROOMY;
    bool is_larger = block->list == UNLISTED || class_of_offset(size - 1) > block->list;
    return size > LARGEST_TINY && is_larger ? class_of_offset(size - 1) : block->list;
}

/* Moves a block to the right list after some of its slots have been freed, `size` bytes at a time,
 * and unlocks the group. A block that is now empty leaves the group for the thread's cache. */
static ALWAYS_INLINE void relist_and_unlock(struct pool *pool, struct fb_group *group,
                                            struct block *block, bool is_mixed, size_t size)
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
        unsigned list = list_after_free(block, size);
        if (block->list != list)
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
    relist_and_unlock(pool, group, block, is_mixed, size);
    return freed;
}

void fbi_pool_free_slots(struct pool *pool, unsigned size_class, void *const *memory, size_t count)
{
    size_t size = size_of_class(size_class);
    if (size_class >= SLOT_CLASSES) {
        fbi_large_free(&pool->large, size, memory, count);
        return;
    }
    for (size_t freed; count > 0; memory += freed, count -= freed) {
        /* A block keeps its group while any slot is live, so this read needs no lock. */
        struct fb_group *named = *fb_group_of(memory[0]);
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
        fbi_large_free(&((struct pool *)state)->large, layout.size, memory, count);
}

/* -------------------------------------------------------------------------------------------------
 * Opening and closing groups. */

/* Opens the group that has been closed longest, if there is one. */
static struct fb_group *take_closed(struct pool *pool)
{
    latch_lock(&pool->groups_lock);
    struct fb_group *group = pool->closed;
    if (group) {
        DL_DELETE(pool->closed, group);
        DL_APPEND(pool->open, group);
        pool->closed_count--;
    }
    latch_unlock(&pool->groups_lock);
    return group;
}

/* New groups come from the pool itself, so that their memory is given back with everything else. */
static struct fb_group *open_group(void *state)
{
    struct pool *pool = state;
    void *memory = take_closed(pool);
    if (memory || !alloc(pool, NULL, FB_LAYOUT_OF(struct fb_group), &memory, 1))
        return memory;
    struct fb_group *group = memory;
    latch_lock(&pool->groups_lock);
    DL_APPEND(pool->open, group);
    latch_unlock(&pool->groups_lock);
    return group;
}

static void close_group(void *state, struct fb_group *group)
{
    struct pool *pool = state;
    latch_lock(&group->lock);
    bool empty = group->block_count == 0;
    latch_unlock(&group->lock);

    latch_lock(&pool->groups_lock);
    DL_DELETE(pool->open, group);
    if (!empty) {
        DL_APPEND(pool->closed, group);
        pool->closed_count++;
    }
    latch_unlock(&pool->groups_lock);
    if (empty)
        free_many(pool, (void *[]){group}, 1, FB_LAYOUT_OF(struct fb_group));
}

/* -------------------------------------------------------------------------------------------------
 * Giving memory back. */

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

/* Gives back the block's `pages`. It is called with the group locked, and unlocks it. The loop may
 * want that lock, so it is not held during the system calls. Instead all the block's free slots are
 * marked as taken for that time, so that no thread is given a slot whose page is about to go. */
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
    relist_and_unlock(pool, group, block, group != &pool->common, page_size);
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

/* Gives back the free pages of all the group's blocks. A lone survivor, such as an item carried off
 * a map, then pins only a page and not a whole block. */
static void thin_out(struct pool *pool, struct fb_group *group, uint8_t release)
{
    /* The count bounds the loop, because other threads may keep adding blocks. */
    latch_lock(&group->lock);
    size_t left = group->block_count;
    latch_unlock(&group->lock);
    for (unsigned list = 0; list < BLOCK_LISTS; list++) {
        for (; left > 0 && thin_first(pool, group, list, release); left--)
            latch_give_way(&group->lock);
    }
}

static void release(void *state)
{
    struct pool *pool = state;
    uint8_t number = (uint8_t)(1 + pool->releases++ % UINT8_MAX);
    latch_lock(&pool->groups_lock);
    size_t left = pool->closed_count;
    latch_unlock(&pool->groups_lock);
    for (struct fb_group *group; left > 0 && (group = take_closed(pool)); left--) {
        thin_out(pool, group, number);
        close_group(pool, group);
    }
    thin_out(pool, &pool->common, number);
    fbi_large_release(&pool->large);
    fbi_block_caches_drain(&pool->caches);
    fbi_depot_release(&pool->depot, pool->reserve);
}

/* -------------------------------------------------------------------------------------------------
 * The backend's other methods. */

static void warm(void *state, size_t bytes)
{
    struct pool *pool = state;
    per_thread_mine(&pool->caches.threads);
    fbi_depot_warm(&pool->depot, bytes);
}

static void measure_classes(void *state, struct fb_class_stats classes[FB_SIZE_CLASSES])
{
    fbi_block_caches_measure(&((struct pool *)state)->caches, classes);

    /* The threads' counts are read one after another, so a block's return may be seen without its
     * taking. A count that has wrapped below zero in that way is shown as 0. */
    for (size_t i = 0; i < FB_SIZE_CLASSES; i++)
        classes[i].blocks = classes[i].blocks > SIZE_MAX / 2 ? 0 : classes[i].blocks;
}

static void measure(void *state, struct fb_heap_stats *stats)
{
    struct pool *pool = state;
    struct fb_class_stats classes[FB_SIZE_CLASSES] = {0};
    measure_classes(pool, classes);
    latch_lock(&pool->large.lock);
    size_t in_use = pool->large.taken_bytes, held = pool->large.held_bytes;
    latch_unlock(&pool->large.lock);
    for (size_t i = 0; i < FB_SIZE_CLASSES; i++) {
        in_use += classes[i].blocks * pool->depot.block_size;
        stats->cache_hits += classes[i].cache_hits;
        stats->cache_refills += classes[i].cache_refills;
        stats->cache_flushes += classes[i].cache_flushes;
    }
    size_t returned = pool->returned_bytes;
    held += pool->depot.held_bytes;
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

static void apply_to_groups(struct pool *pool, void (*apply)(struct latch *))
{
    struct fb_group *group;
    apply(&pool->common.lock);
    DL_FOREACH (pool->open, group)
        apply(&group->lock);
    DL_FOREACH (pool->closed, group)
        apply(&group->lock);
}

/* Nobody else holds two of the pool's locks at once, so a fork may take them in any order. */
static void notice(struct watcher *watcher, enum thread_event event)
{
    struct pool *pool = CONTAINER_OF(watcher, struct pool, watcher);
    fbi_block_caches_notice(&pool->caches, event);
    if (event == FORK_BEGINS) {
        latch_lock(&pool->large.lock);
        latch_lock(&pool->groups_lock);
        apply_to_groups(pool, latch_lock);
    } else if (event == FORK_ENDS) {
        apply_to_groups(pool, latch_unlock);
        latch_unlock(&pool->groups_lock);
        latch_unlock(&pool->large.lock);
    }
}

static void destroy(void *state)
{
    struct pool *pool = state;
    fbi_watcher_remove(&pool->watcher);
    fbi_per_thread_destroy(&pool->caches.threads);
    fbi_large_destroy(&pool->large);
    fbi_depot_destroy(&pool->depot);
    free(pool);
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
    if (!fbi_watcher_add(&pool->watcher, notice)) {
        destroy(pool);
        return fb_fail_memory(error);
    }
    *state = pool;
    return true;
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
