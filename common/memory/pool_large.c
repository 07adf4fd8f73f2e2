/* The pool's allocations that are too large for a slot.
 *
 *   area: 16 MiB from mmap(), aligned to its size
 *   +--------+--------------------+------------+-----+------------+------------+--     --+
 *   | header | a record for each  | allocation | gap | allocation | allocation |  unused |
 *   |        | 4 KiB of the area  |            |     |            |            |         |
 *   +--------+--------------------+------------+-----+------------+------------+--     --+
 *
 * Gaps wait in a list for each size class, and a free joins its neighbours, so both take constant
 * time. Every allocation is at least 4 KiB long. So in each 4 KiB at most one allocation begins,
 * one gap begins and one gap ends, and one record can describe all three. As with slots, nothing is
 * written to free memory, and its pages can go back to the system. */
#include "common/memory/pool.h"

#include "common/base/bitmap.h"
#include "common/base/containers.h"

#include <assert.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#define AREA_SIZE (16 * MIB)
#define UNIT ((size_t)LARGEST_SLOT)

/* Anything larger is a mapping of its own. */
#define LARGEST_IN_AREA (4 * MIB)

struct unit_record {
    /* The gap that begins in this unit, if its size is not 0. */
    struct unit_record *prev, *next;
    uint32_t gap_size;
    uint16_t gap_offset;
    bool gap_is_warm; /* It may have whole pages that are resident. */

    uint32_t gap_before; /* The size of the gap that ends in this unit, or 0. */
    uint32_t taken_size; /* The size of the allocation that begins in this unit, or 0. */
};

struct area {
    struct area *prev, *next;
    size_t top; /* From this offset on nothing has ever been used, and there is no gap. */
    uint64_t used[AREA_SIZE / UNIT / 64]; /* Units that may be resident, and not all zeroes. */
    struct unit_record units[AREA_SIZE / UNIT + 1];
};

/* The header is rounded up to the largest page size that Linux uses. */
#define FIRST_OFFSET round_up(sizeof(struct area), 64 * KIB)

struct gap {
    struct area *area;
    size_t offset, size;
    bool is_warm;
};

static struct area *area_of(const void *address)
{
    return (struct area *)(void *)((char *)address - (uintptr_t)address % AREA_SIZE);
}

/* -------------------------------------------------------------------------------------------------
 * Gaps. The caller holds the lock. */

/* The list of the largest class that fits in a gap. List 0 is for those in which none does. */
static size_t list_for(size_t gap_size)
{
    return gap_size < UNIT ? 0 : class_of_offset(gap_size) - SLOT_CLASSES;
}

/* Warm gaps go in front, so that they are used first, and a release can stop at a cold one. */
static void add_gap(struct large_pool *large, struct gap gap)
{
    struct unit_record *record = &gap.area->units[gap.offset / UNIT];
    size_t list = list_for(gap.size);
    record->gap_size = (uint32_t)gap.size;
    record->gap_offset = (uint16_t)(gap.offset % UNIT);
    record->gap_is_warm = gap.is_warm;
    gap.area->units[(gap.offset + gap.size) / UNIT].gap_before = (uint32_t)gap.size;
    if (gap.is_warm)
        DL_PREPEND(large->gaps[list], record);
    else
        DL_APPEND(large->gaps[list], record);
    large->lists_with_gaps[list / 64] |= bit(list);
    large->gap_count++;
}

static struct gap remove_gap(struct large_pool *large, struct unit_record *record)
{
    struct area *area = area_of(record);
    struct gap gap = {area, (size_t)(record - area->units) * UNIT + record->gap_offset,
                      record->gap_size, record->gap_is_warm};
    size_t list = list_for(gap.size);
    /* NOLINTNEXTLINE(clang-analyzer-core.NullDereference): it is on this list. */
    DL_DELETE(large->gaps[list], record);
    if (!large->gaps[list])
        large->lists_with_gaps[list / 64] &= ~bit(list);
    record->gap_size = area->units[(gap.offset + gap.size) / UNIT].gap_before = 0;
    large->gap_count--;
    return gap;
}

static void join_and_add_gap(struct large_pool *large, struct gap gap)
{
    struct unit_record *units = gap.area->units, *after = &units[(gap.offset + gap.size) / UNIT];
    size_t before = units[gap.offset / UNIT].gap_before, size = gap.size;
    if (after->gap_size)
        gap.size += remove_gap(large, after).size;
    if (before) {
        gap.offset -= before;
        gap.size += remove_gap(large, &units[gap.offset / UNIT]).size;
    }
    gap.is_warm |= gap.size > size; /* A page that two gaps shared is free only now. */
    add_gap(large, gap);
}

/* -------------------------------------------------------------------------------------------------
 * Allocating and freeing. */

/* Marks the units of a new allocation as used. Returns how many of its first bytes need zeroing,
 * so that fresh pages are not touched before the caller needs them. */
static size_t use_units(struct large_pool *large, struct area *area, size_t offset, size_t size)
{
    size_t end = howmany(offset + size, UNIT);
    size_t fresh = bits_find(area->used, offset / UNIT, end, false);
    if (fresh == end)
        return size;
    bool rest_is_fresh = bits_find(area->used, fresh, end, true) == end;
    large->held_bytes += bits_assign(area->used, fresh, end, true) * UNIT;
    return rest_is_fresh ? MAX(fresh * UNIT, offset) - offset : size;
}

/* Makes a gap for at least one allocation, and for `count` if there is room, at the top of the
 * latest area. The top comes last because all its pages must be faulted in. This unlocks the pool
 * only to map a new area, and returns false if memory ran out. */
static bool grow(struct large_pool *large, size_t size, size_t count)
{
    struct area *area = large->areas;
    if (!area || area->top + size > AREA_SIZE) {
        latch_unlock(&large->lock);
        if ((area = fbi_pages_map_aligned(AREA_SIZE, false)))
            area->top = FIRST_OFFSET;
        latch_lock(&large->lock);
        if (!area)
            return false;
        DL_PREPEND(large->areas, area);
    }
    size_t bytes = MIN(count, (AREA_SIZE - area->top) / size) * size;
    join_and_add_gap(large, (struct gap){area, area->top, bytes, false});
    area->top += bytes;
    return true;
}

static size_t rounded_size(size_t size)
{
    return size > LARGEST_IN_AREA ? round_up(size, (size_t)getpagesize())
                                  : size_of_class(class_of_offset(size - 1));
}

static size_t map_alone(struct large_pool *large, size_t size, void **memory)
{
    if (!(*memory = fbi_pages_map(size)))
        return 0;
    latch_lock(&large->lock);
    large->taken_bytes += size;
    large->held_bytes += size;
    latch_unlock(&large->lock);
    return 1;
}

/* Cuts up to `wanted` allocations from the smallest gap that fits one, and returns how many. */
static size_t cut_gap(struct large_pool *large, size_t asked, void **memory, ptrdiff_t step,
                      size_t wanted)
{
    size_t size = rounded_size(asked), list;
    latch_lock(&large->lock);
    while ((list = bits_find(large->lists_with_gaps, list_for(size), GAP_LISTS, true)) ==
           GAP_LISTS) {
        if (!grow(large, size, wanted)) {
            latch_unlock(&large->lock);
            return 0;
        }
    }
    struct gap gap = remove_gap(large, large->gaps[list]);
    size_t count = MIN(wanted, gap.size / size), bytes = count * size;
    if (gap.size > bytes)
        add_gap(large, (struct gap){gap.area, gap.offset + bytes, gap.size - bytes, gap.is_warm});
    for (size_t at = gap.offset; at < gap.offset + bytes; at += size, memory += step) {
        gap.area->units[at / UNIT].taken_size = (uint32_t)size;
        *memory = (char *)gap.area + at;
    }
    large->taken_bytes += bytes;
    size_t stale = use_units(large, gap.area, gap.offset, bytes);
    latch_unlock(&large->lock);
    memset((char *)gap.area + gap.offset, 0, MIN(stale, bytes - size + asked));
    return count;
}

size_t fbi_large_alloc(struct large_pool *large, size_t size, void **memory, ptrdiff_t step,
                       size_t count)
{
    size_t made = 0;
    for (size_t more = 1; made < count && more > 0; made += more) {
        void **next = memory + (ptrdiff_t)made * step;
        more = size > LARGEST_IN_AREA ? map_alone(large, rounded_size(size), next)
                                      : cut_gap(large, size, next, step, count - made);
    }
    return made;
}

static void unmap_alone(struct large_pool *large, void *memory, size_t size)
{
    /* munmap() does not mind a range that is not mapped, but msync() does. */
    assert(msync(memory, 1, MS_ASYNC) == 0 && "freed twice");
    fbi_pages_unmap(memory, size);
    latch_lock(&large->lock);
    large->taken_bytes -= size;
    large->held_bytes -= size;
    latch_unlock(&large->lock);
}

/* Frees the leading allocations that lie side by side, and returns their number. */
static size_t free_run(struct large_pool *large, size_t size, void *const *memory, size_t most)
{
    struct area *area = area_of(memory[0]);
    size_t offset = (uintptr_t)memory[0] % AREA_SIZE, count = count_run(memory, most, size);
    latch_lock(&large->lock);
    for (size_t at = offset; at < offset + count * size; at += size) {
        assert(area->units[at / UNIT].taken_size == size && "freed twice");
        area->units[at / UNIT].taken_size = 0;
    }
    large->taken_bytes -= count * size;
    join_and_add_gap(large, (struct gap){area, offset, count * size, true});
    latch_unlock(&large->lock);
    return count;
}

void fbi_large_free(struct large_pool *large, size_t size, void *const *memory, size_t count)
{
    size = rounded_size(size);
    for (size_t freed = 0; freed < count;) {
        if (size > LARGEST_IN_AREA)
            unmap_alone(large, memory[freed++], size);
        else
            freed += free_run(large, size, memory + freed, count - freed);
    }
}

/* -------------------------------------------------------------------------------------------------
 * Giving memory back. */

/* Gives back the whole pages of a gap that is on no list, so that nobody takes it while the pool is
 * unlocked for the system call. */
static void cool_gap(struct large_pool *large, struct gap gap)
{
    size_t page_size = (size_t)getpagesize();
    size_t first = round_up(gap.offset, page_size);
    size_t end = (gap.offset + gap.size) & ~(page_size - 1);
    bool is_zeroed = false;
    gap.is_warm = false;
    if (gap.size == gap.area->top - FIRST_OFFSET) {
        large->held_bytes -= bits_assign(gap.area->used, 0, AREA_SIZE / UNIT, false) * UNIT;
        /* NOLINTNEXTLINE(clang-analyzer-core.NullDereference): it is on this list. */
        DL_DELETE(large->areas, gap.area);
        latch_unlock(&large->lock);
        fbi_pages_unmap(gap.area, AREA_SIZE);
        latch_lock(&large->lock);
        return;
    }
    if (first < end) {
        latch_unlock(&large->lock);
        is_zeroed = fbi_pages_give_back((char *)gap.area + first, end - first);
        latch_lock(&large->lock);
    }
    if (is_zeroed)
        large->held_bytes -= bits_assign(gap.area->used, first / UNIT, end / UNIT, false) * UNIT;
    join_and_add_gap(large, gap);
}

void fbi_large_release(struct large_pool *large)
{
    /* The count bounds the loop, because other threads may keep adding gaps. */
    latch_lock(&large->lock);
    size_t left = large->gap_count;
    for (size_t list = 0; list < GAP_LISTS; list++) {
        for (; left > 0 && large->gaps[list] && large->gaps[list]->gap_is_warm; left--) {
            cool_gap(large, remove_gap(large, large->gaps[list]));
            latch_unlock(&large->lock);
            latch_give_way(&large->lock);
            latch_lock(&large->lock);
        }
    }
    latch_unlock(&large->lock);
}

void fbi_large_destroy(struct large_pool *large)
{
    struct area *area, *next;
    DL_FOREACH_SAFE (large->areas, area, next)
        fbi_pages_unmap(area, AREA_SIZE);
}
