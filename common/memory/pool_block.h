/* pool_block.h - taking and freeing the slots of one block. The caller holds its group's lock.
 *
 * A block of the common group is *uniform*: an allocation is one slot. A block of any other group
 * is *mixed*: its slots are the smallest, and an allocation is as many in a row as it needs. A free
 * is told the size, so nothing records where one allocation ends and the next begins.
 *
 * Pointers are written at every `step` from `memory`, and ascend. */
#ifndef COMMON_MEMORY_POOL_BLOCK_H
#define COMMON_MEMORY_POOL_BLOCK_H

#include "common/base/bitmap.h"
#include "common/memory/pool.h"

#include <assert.h>
#include <string.h>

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

/* Calls one of the two above for each word of a range that is not empty. */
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
#pragma GCC unroll 4
    for (size_t i = 0; i < count; i++, memory += step, first += size)
        *memory = first;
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

/* Takes the first places that fit, from the block's `gap` on. Fewer than `wanted` means that there
 * are no more. Any allocation may be cached and handed out again, so each is as aligned as any
 * request of its size could need. */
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

/* Zeroes what one call above took. It needs no lock. */
static inline void zero_taken(void *const *memory, ptrdiff_t step, size_t count, size_t size)
{
    assert(count > 0);
    /* NOLINTNEXTLINE(clang-analyzer-core.UndefinedBinaryOperatorResult): no run is empty. */
    if ((char *)memory[0] + (count - 1) * size == memory[(ptrdiff_t)(count - 1) * step]) {
        memset(memory[0], 0, count * size);
        return;
    }
    for (size_t i = 0; i < count; i++, memory += step)
        memset(*memory, 0, size);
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

#endif
