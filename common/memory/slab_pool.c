/* The pool behind a slab.
 *
 *   the template: 2 MiB of shared memory    | freed | freed | freed | freed | ... | freed |
 *                                               ^       ^       ^       ^             ^
 *   a span: a private mapping of it         | slot  | slot  | slot  | slot  | ... | slot  |
 *
 * Writing to a page of a span makes a private copy of it. Giving that copy back to the system
 * uncovers the template again, so the page costs nothing and its slots read as freed objects.
 *
 * Anonymous memory costs less to fault in than such copies, and far less as a huge page. So the
 * first spans begin as anonymous memory, and their free pages are given back by mapping the
 * template over them. A span that has all gone back may become a huge page again.
 *
 * A span's addresses are never unmapped, and a slot never changes its place. Slots are packed with
 * no rounding, and the bookkeeping lives outside them. */
#include "common/memory/slab_pool.h"

#include "common/base/array.h"
#include "common/base/bitmap.h"

#include <fcntl.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#define SPAN_SIZE (2 * MIB)

/* Linux allows a process 65,530 mappings. A span is one, but an anonymous one can be cut into as
 * many as it has pages. So all the slabs together have few enough of those to need only half. */
enum { MOST_ANONYMOUS_SPANS = 64 };
static atomic_uint anonymous_spans;

/* A huge page usually takes 50 us to fault in, where a span of small ones takes 600. But it takes
 * milliseconds if the kernel must compact memory, or if a hypervisor has taken the page back. So a
 * pool keeps an account of the time that huge pages have saved, and uses small ones while that is
 * overdrawn. Each such span pays a little in, so that huge pages are tried again. */
enum { SMALL_PAGES_NS = 600000, MOST_CREDIT_NS = 5000000, RETRY_CREDIT_NS = 50000 };

enum { PAGE_WORDS = SPAN_SIZE / (4 * KIB) / 64 };

struct slab_span {
    char *memory;
    size_t number; /* Its place in `by_age`. */
    size_t free_count, resident_count;
    bool may_have_free_pages;
    bool is_anonymous; /* It counts among `anonymous_spans`, until all of it has gone back. */
    bool was_used;     /* The host may have pointers into it. */
    uint64_t resident[PAGE_WORDS];  /* A bit for each page that costs memory. */
    uint64_t anonymous[PAGE_WORDS]; /* A bit for each page that has no template beneath it. */
    uint64_t free[];                /* A bit for each slot. */
};

struct slab_pool {
    const void *freed;
    size_t slot_size, slots_per_span, page_size;
    int template;
    dev_t template_device;
    ino_t template_inode;
    size_t resident_count;
    int64_t credit_ns;
    ARRAY(struct slab_span *) by_age, by_address;
    size_t first_with_room; /* No older span has a free slot. */
};

static size_t pages_per_span(const struct slab_pool *pool)
{
    return SPAN_SIZE / pool->page_size;
}

/* -------------------------------------------------------------------------------------------------
 * The template. */

static void fill_with_freed(const struct slab_pool *pool, char *slots)
{
    for (size_t i = 0; i < pool->slots_per_span; i++)
        memcpy(slots + i * pool->slot_size, pool->freed, pool->slot_size);
}

static bool fill_template(const struct slab_pool *pool, int file)
{
    /* Allocating first turns a lack of memory into an error, where a write would raise SIGBUS. */
    if (fallocate(file, 0, 0, SPAN_SIZE) != 0)
        return false;
    char *slots = mmap(NULL, SPAN_SIZE, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_POPULATE, file, 0);
    if (slots == MAP_FAILED)
        return false;
    fill_with_freed(pool, slots);
    munmap(slots, SPAN_SIZE);

    /* This protects it from a host that has closed its standard output, and then prints. */
    fcntl(file, F_ADD_SEALS, F_SEAL_WRITE | F_SEAL_SHRINK);
    return true;
}

/* A daemon may close every descriptor, and then open another file under the same number. */
static bool has_template(const struct slab_pool *pool)
{
    struct stat status;
    return pool->template >= 0 && fstat(pool->template, &status) == 0 &&
           status.st_dev == pool->template_device && status.st_ino == pool->template_inode;
}

static bool make_template(struct slab_pool *pool)
{
    struct stat status;
    int file = memfd_create("firebreak-slab", MFD_CLOEXEC | MFD_ALLOW_SEALING);
    if (file < 0)
        return false;
    if (!fill_template(pool, file) || fstat(file, &status) != 0) {
        close(file);
        return false;
    }
    pool->template = file;
    pool->template_device = status.st_dev;
    pool->template_inode = status.st_ino;
    return true;
}

static bool map_template(struct slab_pool *pool, const struct slab_span *span, size_t first,
                         size_t end)
{
    size_t offset = first * pool->page_size;
    return (has_template(pool) || make_template(pool)) &&
           mmap(span->memory + offset, (end - first) * pool->page_size, PROT_READ | PROT_WRITE,
                MAP_PRIVATE | MAP_FIXED, pool->template, (off_t)offset) != MAP_FAILED;
}

void fbi_slab_pool_close(struct slab_pool *pool)
{
    if (!pool)
        return;
    for (size_t i = 0; i < pool->by_age.count; i++) {
        munmap(pool->by_age.items[i]->memory, SPAN_SIZE);
        anonymous_spans -= pool->by_age.items[i]->is_anonymous;
        free(pool->by_age.items[i]);
    }
    if (has_template(pool))
        close(pool->template);
    array_free(&pool->by_age);
    array_free(&pool->by_address);
    free(pool);
}

struct slab_pool *fbi_slab_pool_open(const void *freed, size_t slot_size, struct fb_error *error)
{
    struct slab_pool *pool = calloc(1, sizeof *pool);
    if (!pool) {
        fb_fail_memory(error);
        return NULL;
    }
    pool->freed = freed;
    pool->credit_ns = MOST_CREDIT_NS;
    pool->slot_size = slot_size;
    pool->slots_per_span = SPAN_SIZE / slot_size;
    pool->page_size = (size_t)getpagesize();
    if (make_template(pool))
        return pool;
    fb_fail_errno(error, "cannot make the template of freed objects");
    free(pool);
    return NULL;
}

/* -------------------------------------------------------------------------------------------------
 * Spans. */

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

static size_t offset_in(const struct slab_span *span, const void *address)
{
    return (uintptr_t)address - (uintptr_t)span->memory;
}

bool fbi_slab_pool_contains(const struct slab_pool *pool, const void *address)
{
    size_t count = spans_up_to(pool, address);
    return count > 0 && offset_in(pool->by_address.items[count - 1], address) < SPAN_SIZE;
}

static void list_span(struct slab_pool *pool, struct slab_span *span)
{
    span->number = pool->by_age.count;
    array_push(&pool->by_age, span);

    size_t at = spans_up_to(pool, span->memory);
    struct slab_span **sorted = pool->by_address.items;
    memmove(sorted + at + 1, sorted + at, (pool->by_address.count++ - at) * sizeof(void *));
    sorted[at] = span;
}

/* Returns how many pages it changed. */
static size_t set_resident(struct slab_pool *pool, struct slab_span *span, size_t first, size_t end,
                           bool is_resident)
{
    size_t count = bits_assign(span->resident, first, end, is_resident);
    span->resident_count += is_resident ? count : -count;
    pool->resident_count += is_resident ? count : -count;
    return count;
}

/* Returns a resident huge page for the span, or NULL. One write faults in all of it, if it is
 * one. */
static char *map_huge_page(struct slab_pool *pool)
{
    if (pool->credit_ns < 0) {
        pool->credit_ns += RETRY_CREDIT_NS;
        return NULL;
    }
    char *memory =
        anonymous_spans < MOST_ANONYMOUS_SPANS ? fbi_pages_map_aligned(SPAN_SIZE, true) : NULL;
    if (!memory)
        return NULL;
    int64_t began = clock_ns(CLOCK_MONOTONIC);
    *(volatile char *)memory = 0;
    unsigned char last = 0;
    bool is_huge = mincore(memory + SPAN_SIZE - pool->page_size, 1, &last) == 0 && last & 1;
    int64_t saved = (is_huge ? SMALL_PAGES_NS : 0) - (clock_ns(CLOCK_MONOTONIC) - began);
    pool->credit_ns = MIN(pool->credit_ns + saved, MOST_CREDIT_NS);
    if (is_huge)
        return memory;
    munmap(memory, SPAN_SIZE);
    return NULL;
}

static void note_anonymous(struct slab_pool *pool, struct slab_span *span, bool is_huge)
{
    bits_assign(span->anonymous, 0, pages_per_span(pool), true);
    anonymous_spans += !span->is_anonymous;
    span->is_anonymous = true;
    span->may_have_free_pages = is_huge;
    if (is_huge)
        set_resident(pool, span, 0, pages_per_span(pool), true);
}

static bool map_span(struct slab_pool *pool, struct slab_span *span)
{
    char *huge = map_huge_page(pool);
    if (!(span->memory = huge ? huge : fbi_pages_map_aligned(SPAN_SIZE, false)))
        return false;
    if (huge || anonymous_spans < MOST_ANONYMOUS_SPANS) {
        note_anonymous(pool, span, huge != NULL);
        return true;
    }
    if (map_template(pool, span, 0, pages_per_span(pool)))
        return true;
    munmap(span->memory, SPAN_SIZE);
    return false;
}

static bool add_span(struct slab_pool *pool)
{
    size_t words = howmany(pool->slots_per_span, 64);
    pool->by_age.failed = pool->by_address.failed = false;
    struct slab_span *span =
        array_make_room(&pool->by_age, 1) && array_make_room(&pool->by_address, 1)
            ? calloc(1, sizeof *span + words * sizeof(uint64_t))
            : NULL;
    if (!span || !map_span(pool, span)) {
        free(span);
        return false;
    }
    span->free_count = bits_assign(span->free, 0, pool->slots_per_span, true);
    list_span(pool, span);
    return true;
}

/* For a span that has all gone back. The host may still have pointers into it, so the huge page is
 * filled with freed objects before it takes the template's place. */
static void make_huge_again(struct slab_pool *pool, struct slab_span *span)
{
    char *memory = map_huge_page(pool);
    if (!memory)
        return;
    fill_with_freed(pool, memory);
    if (mremap(memory, SPAN_SIZE, SPAN_SIZE, MREMAP_MAYMOVE | MREMAP_FIXED, span->memory) !=
        MAP_FAILED)
        note_anonymous(pool, span, true);
    else
        munmap(memory, SPAN_SIZE);
}

/* -------------------------------------------------------------------------------------------------
 * Taking slots and putting them back. */

/* Faults in the pages of slots that have just been taken, with a call for each run. A page between
 * two of the slots is resident already, because its slots were all taken earlier. */
static void fault_in(struct slab_pool *pool, struct slab_span *span, void *const *slots,
                     size_t count)
{
    size_t first = offset_in(span, slots[0]) / pool->page_size;
    size_t end = howmany(offset_in(span, slots[count - 1]) + pool->slot_size, pool->page_size);
    while ((first = bits_find(span->resident, first, end, false)) < end) {
        size_t pages =
            set_resident(pool, span, first, bits_find(span->resident, first, end, true), true);
        fbi_pages_fault_in(span->memory + first * pool->page_size, pages * pool->page_size);
    }
}

size_t fbi_slab_pool_take(struct slab_pool *pool, void **slots, size_t wanted)
{
    while (pool->first_with_room < pool->by_age.count &&
           pool->by_age.items[pool->first_with_room]->free_count == 0)
        pool->first_with_room++;
    if (pool->first_with_room == pool->by_age.count && !add_span(pool))
        return 0;

    struct slab_span *span = pool->by_age.items[pool->first_with_room];
    if (span->was_used && span->resident_count == 0)
        make_huge_again(pool, span);
    span->was_used = true;
    size_t count = MIN(wanted, span->free_count);
    for (size_t word = 0, made = 0; made < count; word++) {
        uint64_t bits = span->free[word];
        for (; bits && made < count; bits &= bits - 1)
            slots[made++] = span->memory + (word * 64 + lowest_bit(bits)) * pool->slot_size;
        span->free[word] = bits;
    }
    span->free_count -= count;
    if (count > 0)
        fault_in(pool, span, slots, count);
    return count;
}

void fbi_slab_pool_put(struct slab_pool *pool, void *const *slots, size_t count)
{
    struct slab_span *span = NULL;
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

void fbi_slab_pool_each(const struct slab_pool *pool, void (*visit)(void *context, void *slot),
                        void *context)
{
    for (size_t i = 0; i < pool->by_age.count; i++) {
        const struct slab_span *span = pool->by_age.items[i];
        for (size_t slot = 0; slot < pool->slots_per_span; slot++)
            if (!bit_is_set(span->free, slot))
                visit(context, span->memory + slot * pool->slot_size);
    }
}

size_t fbi_slab_pool_resident_bytes(const struct slab_pool *pool)
{
    return pool->resident_count * pool->page_size;
}

/* -------------------------------------------------------------------------------------------------
 * Giving memory back. */

static bool can_give_back(const struct slab_pool *pool, const struct slab_span *span, size_t page)
{
    size_t start = page * pool->page_size;
    size_t end = MIN((start + pool->page_size - 1) / pool->slot_size + 1, pool->slots_per_span);
    return bit_is_set(span->resident, page) &&
           bits_are_set(span->free, start / pool->slot_size, end);
}

/* Gives back a run of free pages. Returns false if it could not. */
static bool give_back(struct slab_pool *pool, struct slab_span *span, size_t first, size_t end)
{
    char *start = span->memory + first * pool->page_size;
    size_t size = (end - first) * pool->page_size;
    if (bits_find(span->anonymous, first, end, true) == end)
        return fbi_pages_give_back(start, size);

    /* The kernel frees part of a huge page only when memory is short. This has it split the page
     * first. */
    if (bits_are_set(span->anonymous, 0, pages_per_span(pool)))
        madvise(start, size, MADV_COLD);
    if (!map_template(pool, span, first, end))
        return false;
    bits_assign(span->anonymous, first, end, false);
    return true;
}

/* One mapping takes the place of all that the span had. */
static bool give_back_all(struct slab_pool *pool, struct slab_span *span)
{
    if (!map_template(pool, span, 0, pages_per_span(pool)))
        return false;
    anonymous_spans -= span->is_anonymous;
    span->is_anonymous = false;
    memset(span->anonymous, 0, sizeof span->anonymous);
    set_resident(pool, span, 0, pages_per_span(pool), false);
    return true;
}

/* Gives back the span's free pages. Returns the cost, in bytes of the release's budget. */
static size_t release_span(struct slab_pool *pool, struct slab_span *span)
{
    /* A system call takes about as long as giving back this many bytes, and searching a span takes
     * four times that. */
    const size_t call_cost = 16 * KIB;
    size_t cost = 4 * call_cost, pages = pages_per_span(pool), before = span->resident_count;
    span->may_have_free_pages = false;
    if (span->free_count == pool->slots_per_span && give_back_all(pool, span))
        return MAX(call_cost, before * pool->page_size);

    for (size_t first = 0, end; first < pages; first = end + 1) {
        for (end = first; end < pages && can_give_back(pool, span, end);)
            end++;
        if (end > first && give_back(pool, span, first, end))
            cost += set_resident(pool, span, first, end, false) * pool->page_size + call_cost;
    }
    return cost;
}

bool fbi_slab_pool_release(struct slab_pool *pool, size_t budget)
{
    /* The newest spans go first, as they are the last that would be used again. */
    size_t spent = 0;
    for (size_t i = pool->by_age.count; i-- > 0;) {
        struct slab_span *span = pool->by_age.items[i];
        if (span->may_have_free_pages && spent > 0 && spent + SPAN_SIZE > budget)
            return false;
        if (span->may_have_free_pages)
            spent += release_span(pool, span);
    }
    return true;
}
