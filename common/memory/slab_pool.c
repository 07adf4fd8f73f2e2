#include "common/memory/slab_pool.h"

#include "common/base/bitmap.h"
#include "common/memory/pages.h"

#include <fcntl.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

static size_t words_per_span(const struct slab_pool *pool)
{
    return (pool->slots_per_span + 63) / 64;
}

static bool fill_template(const struct slab_pool *pool, const void *freed)
{
    /* Allocating first turns a lack of memory into an error, where a write would raise SIGBUS. */
    if (fallocate(pool->template, 0, 0, SPAN_SIZE) != 0)
        return false;
    char *slots =
        mmap(NULL, SPAN_SIZE, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_POPULATE, pool->template, 0);
    if (slots == MAP_FAILED)
        return false;
    for (size_t i = 0; i < pool->slots_per_span; i++)
        memcpy(slots + i * pool->slot_size, freed, pool->slot_size);
    munmap(slots, SPAN_SIZE);
    return true;
}

struct slab_pool *fbi_slab_pool_open(const void *freed, size_t slot_size, struct fb_error *error)
{
    struct slab_pool *pool = calloc(1, sizeof *pool);
    if (!pool) {
        fb_fail_memory(error);
        return NULL;
    }
    pool->slot_size = slot_size;
    pool->slots_per_span = SPAN_SIZE / slot_size;
    pool->page_size = (size_t)getpagesize();
    pool->template = memfd_create("firebreak-slab", MFD_CLOEXEC);
    if (pool->template >= 0 && fill_template(pool, freed))
        return pool;
    fb_fail_errno(error, "cannot make the template of freed objects");
    fbi_slab_pool_close(pool);
    return NULL;
}

void fbi_slab_pool_close(struct slab_pool *pool)
{
    if (!pool)
        return;
    for (size_t i = 0; i < pool->by_age.count; i++) {
        munmap(pool->by_age.items[i]->memory, SPAN_SIZE);
        free(pool->by_age.items[i]);
    }
    if (pool->template >= 0)
        close(pool->template);
    array_free(&pool->by_age);
    array_free(&pool->by_address);
    free(pool);
}

/* How many spans begin at or below `address`. */
static size_t spans_up_to(const struct slab_pool *pool, const void *address)
{
    size_t low = 0, high = pool->by_address.count;
    while (low < high) {
        size_t middle = (low + high) / 2;
        if ((uintptr_t)pool->by_address.items[middle]->memory <= (uintptr_t)address)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

static size_t offset_in(const struct span *span, const void *address)
{
    return (uintptr_t)address - (uintptr_t)span->memory;
}

bool fbi_slab_pool_contains(const struct slab_pool *pool, const void *address)
{
    size_t count = spans_up_to(pool, address);
    return count > 0 && offset_in(pool->by_address.items[count - 1], address) < SPAN_SIZE;
}

static void list_span(struct slab_pool *pool, struct span *span)
{
    span->number = pool->by_age.count;
    array_push(&pool->by_age, span);

    size_t at = spans_up_to(pool, span->memory);
    struct span **sorted = pool->by_address.items;
    memmove(sorted + at + 1, sorted + at, (pool->by_address.count++ - at) * sizeof(void *));
    sorted[at] = span;
}

static bool add_span(struct slab_pool *pool)
{
    size_t words = words_per_span(pool);
    pool->by_age.failed = pool->by_address.failed = false;
    struct span *span = array_reserve(&pool->by_age, 1) && array_reserve(&pool->by_address, 1)
                            ? calloc(1, sizeof *span + words * sizeof(uint64_t))
                            : NULL;
    if (!span)
        return false;
    span->memory = mmap(NULL, SPAN_SIZE, PROT_READ | PROT_WRITE, MAP_PRIVATE, pool->template, 0);
    if (span->memory == MAP_FAILED) {
        free(span);
        return false;
    }
    span->free_count = pool->slots_per_span;
    memset(span->free, 0xFF, words * sizeof(uint64_t));
    span->free[words - 1] >>= words * 64 - pool->slots_per_span;
    list_span(pool, span);
    return true;
}

/* Faults in the pages from `first` up to `end` that are not resident, with a call for each run. */
static void fault_in(struct slab_pool *pool, struct span *span, size_t first, size_t end)
{
    for (size_t after; first < end; first = after + 1) {
        for (after = first; after < end && !bit_is_set(span->resident, after); after++)
            span->resident[after / 64] |= bit(after);
        if (after > first)
            fbi_pages_fault_in(span->memory + first * pool->page_size,
                               (after - first) * pool->page_size);
        pool->resident_bytes += (after - first) * pool->page_size;
    }
}

/* The slots ascend. A page between two of them has no free slot left, so it is resident already. */
static void fault_in_slots(struct slab_pool *pool, struct span *span, void *const *slots,
                           size_t count)
{
    size_t end = offset_in(span, slots[count - 1]) + pool->slot_size;
    fault_in(pool, span, offset_in(span, slots[0]) / pool->page_size,
             (end - 1) / pool->page_size + 1);
}

size_t fbi_slab_pool_take(struct slab_pool *pool, void **slots, size_t wanted)
{
    while (pool->first_with_room < pool->by_age.count &&
           pool->by_age.items[pool->first_with_room]->free_count == 0)
        pool->first_with_room++;
    if (pool->first_with_room == pool->by_age.count && !add_span(pool))
        return 0;

    struct span *span = pool->by_age.items[pool->first_with_room];
    size_t count = MIN(wanted, span->free_count);
    for (size_t word = 0, made = 0; made < count; word++) {
        uint64_t bits = span->free[word];
        for (; bits && made < count; bits &= bits - 1)
            slots[made++] = span->memory + (word * 64 + lowest_bit(bits)) * pool->slot_size;
        span->free[word] = bits;
    }
    span->free_count -= count;
    if (count > 0)
        fault_in_slots(pool, span, slots, count);
    return count;
}

void fbi_slab_pool_put(struct slab_pool *pool, void *const *slots, size_t count)
{
    struct span *span = NULL;
    for (size_t i = 0; i < count; i++) {
        if (!span || offset_in(span, slots[i]) >= SPAN_SIZE) {
            span = pool->by_address.items[spans_up_to(pool, slots[i]) - 1];
            span->may_have_free_pages = true;
            pool->first_with_room = MIN(pool->first_with_room, span->number);
        }
        size_t slot = (uint32_t)offset_in(span, slots[i]) / (uint32_t)pool->slot_size;
        span->free[slot / 64] |= bit(slot);
        span->free_count++;
    }
}

static bool can_give_back(const struct slab_pool *pool, const struct span *span, size_t page)
{
    size_t start = page * pool->page_size;
    size_t end = MIN((start + pool->page_size - 1) / pool->slot_size + 1, pool->slots_per_span);
    return bit_is_set(span->resident, page) &&
           bits_are_set(span->free, start / pool->slot_size, end);
}

/* Returns what that cost, in bytes of the budget. */
static size_t release_span(struct slab_pool *pool, struct span *span)
{
    /* A system call takes about as long as giving back this much more, and a search as long as two.
     */
    const size_t call_cost = 16 * KIB;
    size_t cost = 2 * call_cost, pages = SPAN_SIZE / pool->page_size;
    for (size_t first = 0, end; first < pages; first = end + 1) {
        for (end = first; end < pages && can_give_back(pool, span, end); end++)
            span->resident[end / 64] &= ~bit(end);
        size_t size = (end - first) * pool->page_size;
        if (size == 0)
            continue;
        fbi_pages_give_back(span->memory + first * pool->page_size, size);
        pool->resident_bytes -= size;
        cost += size + call_cost;
    }
    span->may_have_free_pages = false;
    return cost;
}

bool fbi_slab_pool_release(struct slab_pool *pool, size_t budget)
{
    /* The newest go first, as they are the last that would be used again. */
    size_t spent = 0;
    for (size_t i = pool->by_age.count; i-- > 0;) {
        struct span *span = pool->by_age.items[i];
        if (span->may_have_free_pages && spent > 0 && spent + SPAN_SIZE > budget)
            return false;
        if (span->may_have_free_pages)
            spent += release_span(pool, span);
    }
    return true;
}

void fbi_slab_pool_each(const struct slab_pool *pool, void (*visit)(void *context, void *slot),
                        void *context)
{
    for (size_t i = 0; i < pool->by_age.count; i++) {
        const struct span *span = pool->by_age.items[i];
        for (size_t slot = 0; slot < pool->slots_per_span; slot++)
            if (!bit_is_set(span->free, slot))
                visit(context, span->memory + slot * pool->slot_size);
    }
}
