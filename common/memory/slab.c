/* The slab, which gives a host objects of one size. firebreak/slab.h has the contract, and the
 * inline fast paths, which only pop the stack `ready` and push the stack `freed`.
 *
 *        new               free               end of tick
 *   ready ---> the host's ------> freed ----+---------------> ready
 *     ^                                     |
 *     | refill, warm                        +---------------> the heap that it came from
 *     v release
 *   the pool's free slots ------> the system
 *
 * With the pool as the backend, `ready` is the free list: it keeps every freed object until a
 * release. Other backends skip it, so that each object is one call of their allocator. */
#include "common/memory/memory.h"

#include "common/base/containers.h"
#include "common/base/text.h"
#include "common/memory/slab_pool.h"

#include <assert.h>
#include <inttypes.h>
#include <stdlib.h>

/* -------------------------------------------------------------------------------------------------
 * A set of addresses, which tells whether an object from another backend may still be read.
 *
 * It is a flat table with linear probing. uthash would keep its links inside the objects, and the
 * object that is asked about may have been freed. */

/* All zeroes is an empty set. To visit the members, skip the NULLs among `slots`. */
struct address_set {
    void **slots;
    size_t count, capacity;
};

enum { LEAST_SET_CAPACITY = 512 }; /* One page. */

static size_t home_of(const struct address_set *set, const void *address)
{
    return spread((uintptr_t)address, lowest_bit(set->capacity));
}

/* The slot that has `address`, or else the empty one where it would go. */
static size_t address_set_find(const struct address_set *set, const void *address)
{
    size_t at = home_of(set, address);
    while (set->slots[at] && set->slots[at] != address)
        at = (at + 1) & (set->capacity - 1);
    return at;
}

static void address_set_free(struct address_set *set)
{
    fbi_pages_unmap(set->slots, set->capacity * sizeof(void *));
    *set = (struct address_set){0};
}

/* At most half of the slots are ever taken, which keeps searches short and makes them end. */
static bool address_set_resize(struct address_set *set, size_t count)
{
    struct address_set next = {.count = set->count, .capacity = LEAST_SET_CAPACITY};
    while (next.capacity < 2 * count)
        next.capacity *= 2;
    if (next.capacity == set->capacity)
        return true;
    next.slots = fbi_pages_map(next.capacity * sizeof(void *));
    if (!next.slots)
        return false;
    fbi_pages_fault_in(next.slots, next.capacity * sizeof(void *));
    for (size_t i = 0; i < set->capacity; i++)
        if (set->slots[i])
            next.slots[address_set_find(&next, set->slots[i])] = set->slots[i];
    address_set_free(set);
    *set = next;
    return true;
}

/* `address` must not be NULL, or a member already. Returns false if memory ran out. */
static bool address_set_add(struct address_set *set, void *address)
{
    if (2 * (set->count + 1) > set->capacity && !address_set_resize(set, set->count + 1))
        return false;
    set->slots[address_set_find(set, address)] = address;
    set->count++;
    return true;
}

static bool address_set_has(const struct address_set *set, const void *address)
{
    return set->count > 0 && set->slots[address_set_find(set, address)];
}

/* Returns whether `address` was a member. */
static bool address_set_remove(struct address_set *set, const void *address)
{
    if (set->count == 0)
        return false;
    size_t hole = address_set_find(set, address), mask = set->capacity - 1;
    if (!set->slots[hole])
        return false;

    /* A later member whose search passes through the hole moves into it, so that no search ends
     * early. */
    for (size_t at = (hole + 1) & mask; set->slots[at]; at = (at + 1) & mask) {
        if (((at - home_of(set, set->slots[at])) & mask) >= ((at - hole) & mask)) {
            set->slots[hole] = set->slots[at];
            hole = at;
        }
    }
    set->slots[hole] = NULL;
    set->count--;
    return true;
}

/* Gives back the memory that a set needed when it was larger. */
static void address_set_shrink(struct address_set *set)
{
    if (4 * set->count < set->capacity)
        address_set_resize(set, set->count);
}

/* -------------------------------------------------------------------------------------------------
 * Handing out objects. */

/* A backend other than the pool, and the objects that it has given. */
struct slab_heap {
    struct slab_heap *next;
    struct fb_heap *heap;
    struct address_set objects;
};

/* The whole of a slab, of which firebreak/slab.h shows the first part. */
struct slab {
    struct fb_slab public;
    struct fb_layout layout;
    struct fb_allocator_settings settings;
    bool is_watched, needs_stale_reads;

    /* Each stack has room for all the objects that are out, so that freeing cannot fail. */
    void **freed_base;
    size_t ready_capacity, freed_capacity;
    size_t out; /* Objects taken from a backend, whether live, freed or ready. */

    struct slab_pool *pool;    /* NULL if the pool has never been the backend. */
    struct slab_heap *heaps;   /* The one in use, if any, and those that are draining. */
    struct slab_heap *current; /* NULL while the pool is the backend. */
    size_t reserve_count, batch_count;

    /* How far a release has got. fb_slab_end_tick() goes through these in order. */
    enum { KEEPING, WAITING, EMPTYING_READY, GIVING_BACK } release;
    int64_t waiting_since;
    bool has_returned; /* An object has gone back to its backend since the last release. */

    /* Until a tick has ended, see take_from_freed(). */
    bool has_ticks;
    size_t next_to_reuse;

    uint64_t tag_wraps, double_frees;
    size_t peak_count;
    char freed[]; /* What a freed object reads as. */
};

static inline struct slab *slab_of(const struct fb_slab *public)
{
    return (struct slab *)public;
}

static inline size_t slab_ready_count(const struct slab *slab)
{
    return ((uintptr_t)slab->public.ready - (uintptr_t)slab->public.ready_base) / sizeof(void *);
}

static inline size_t slab_freed_count(const struct slab *slab)
{
    return ((uintptr_t)slab->public.freed - (uintptr_t)slab->freed_base) / sizeof(void *);
}

/* The budgets for one tick's end. Faulting in costs about 400 us a MiB and giving back about 100,
 * so each budget takes under half a millisecond. Warming at this rate still keeps up with one large
 * map a second. A huge page is more than the budget, but usually takes less time. */
#define WARM_PER_TICK MIB
#define RELEASE_PER_TICK (4 * MIB)
enum { SLOTS_PER_TICK = 32768 };

/* Taken from the pool at a time: enough to share the cost of a system call, and little enough to be
 * in the processor's cache still when it is used. */
#define BATCH_BYTES (128 * KIB)

/* A tool may never end a tick. So until one has ended, only this much waits in `freed`. */
#define MOST_FREED_WITHOUT_TICKS (8 * MIB)

static bool grow_stack(void ***base, void ***top, size_t count, size_t *capacity, size_t wanted)
{
    if (wanted <= *capacity)
        return true;
    void **grown = fbi_pages_resize(*base, *capacity * sizeof(void *), 2 * wanted * sizeof(void *));
    if (!grown)
        return false;
    *base = grown;
    *top = grown + count;
    *capacity = 2 * wanted;
    return true;
}

/* Grows both stacks. Call it before taking `more` objects from a backend. */
static bool make_room(struct slab *slab, size_t more)
{
    return grow_stack(&slab->public.ready_base, &slab->public.ready, slab_ready_count(slab),
                      &slab->ready_capacity, slab->out + more) &&
           grow_stack(&slab->freed_base, &slab->public.freed, slab_freed_count(slab),
                      &slab->freed_capacity, slab->out + more);
}

/* Moves at most `wanted` slots from the pool to `ready`. Returns how many, 0 if memory ran out. */
static size_t refill(struct slab *slab, size_t wanted)
{
    wanted = MIN(wanted, slab->batch_count);
    if (!make_room(slab, wanted))
        return 0;
    void **slots = slab->public.ready;
    assert(slots);
    size_t count = fbi_slab_pool_take(slab->pool, slots, wanted);

    /* The slots are reversed, so that they come off the stack in address order. */
    for (size_t i = 0; i < count / 2; i++) {
        void *first = slots[i];
        slots[i] = slots[count - 1 - i];
        slots[count - 1 - i] = first;
    }
    slab->public.ready += count;
    slab->out += count;
    return count;
}

/* Moves the latest `count` slots of `ready` to the pool. */
static void drain(struct slab *slab, size_t count)
{
    if (count == 0)
        return;
    slab->public.ready -= count;
    slab->out -= count;
    fbi_slab_pool_put(slab->pool, slab->public.ready, count);
}

/* Fills `ready` up to the reserve. Returns false if the budgets were not enough. */
static bool warm(struct slab *slab, size_t bytes, size_t slots)
{
    size_t resident = fbi_slab_pool_resident_bytes(slab->pool), out = slab->out;
    while (slab_ready_count(slab) < slab->reserve_count) {
        if (fbi_slab_pool_resident_bytes(slab->pool) - resident + BATCH_BYTES > bytes ||
            slab->out - out >= slots)
            return false;
        if (refill(slab, slab->reserve_count - slab_ready_count(slab)) == 0)
            break;
    }
    return true;
}

static void *take_from_pool(struct slab *slab)
{
    if (slab_ready_count(slab) == 0 && refill(slab, slab->batch_count) == 0)
        return NULL;
    return memset(*--slab->public.ready, 0, slab->public.size);
}

static void *take_from_heap(struct slab *slab)
{
    struct slab_heap *heap = slab->current;
    void *object = make_room(slab, 1) ? fb_heap_alloc(heap->heap, NULL, slab->layout) : NULL;
    if (object && !address_set_add(&heap->objects, object)) {
        fb_heap_free(heap->heap, object, slab->layout);
        return NULL;
    }
    slab->out += object != NULL;
    return object;
}

/* Reuses a freed object in a host that has not ended a tick, or returns NULL. It does not go back
 * to its backend, so it stays readable as on a free list. The bottom of `freed` serves as a ring,
 * in which each object waits its turn. */
static void *take_from_freed(struct slab *slab)
{
    size_t ring = MOST_FREED_WITHOUT_TICKS / slab->layout.size;
    if (slab->has_ticks || slab_freed_count(slab) <= ring)
        return NULL;
    void **oldest = &slab->freed_base[slab->next_to_reuse++ % ring], *object = *oldest;
    *oldest = *--slab->public.freed;
    return memset(object, 0, slab->public.size);
}

void *fb_slab_new_slowly(struct fb_slab *slab)
{
    struct slab *whole = slab_of(slab);
    char *object = take_from_freed(whole);
    if (!object)
        object = whole->current ? take_from_heap(whole) : take_from_pool(whole);
    if (!object)
        return NULL;
    if (++slab->last_tag == 0) {
        slab->last_tag = 1;
        whole->tag_wraps++;
    }
    memcpy(object + slab->tag_offset, &slab->last_tag, sizeof slab->last_tag);
    return object;
}

void fb_slab_note_double_free(struct fb_slab *slab)
{
    slab_of(slab)->double_frees++;
    if (slab_of(slab)->is_watched)
        fbi_guard_report_double_free();
}

bool fb_slab_may_read(const struct fb_slab *slab, const void *object)
{
    const struct slab *whole = slab_of(slab);
    for (const struct slab_heap *heap = whole->heaps; heap; heap = heap->next)
        if (address_set_has(&heap->objects, object))
            return true;
    return whole->pool && fbi_slab_pool_contains(whole->pool, object);
}

/* -------------------------------------------------------------------------------------------------
 * The end of a tick: reusing freed objects, and giving memory back. */

/* Recycles an object that may have come from any backend that the slab has had. */
static void recycle_one(struct slab *slab, void *object)
{
    struct slab_heap *heap = slab->heaps;
    while (heap && !address_set_remove(&heap->objects, object))
        heap = heap->next;
    if (!heap && !slab->current) {
        *slab->public.ready++ = object;
        return;
    }
    if (heap)
        fb_heap_free(heap->heap, object, slab->layout);
    else
        fbi_slab_pool_put(slab->pool, &object, 1);
    slab->out--;
    slab->has_returned = true;
}

static void recycle(struct slab *slab)
{
    size_t count = slab_freed_count(slab);
    assert(count == 0 || (slab->freed_base && slab->public.ready)); /* make_room() saw to it. */
    slab->peak_count = MAX(slab->peak_count, slab->out - slab_ready_count(slab));
    slab->public.freed = slab->freed_base;
    if (slab->heaps) {
        for (size_t i = 0; i < count; i++)
            recycle_one(slab, slab->freed_base[i]);
    } else if (count > 0) {
        memcpy(slab->public.ready, slab->freed_base, count * sizeof(void *));
        slab->public.ready += count;
    }
}

static void close_heap(struct slab *slab, struct slab_heap *heap)
{
    LL_DELETE(slab->heaps, heap);
    address_set_free(&heap->objects);
    fb_heap_destroy(heap->heap);
    free(heap);
}

/* `stale_reads_are_safe` stays false after the last heap has gone, because the host may still have
 * pointers to where its objects were. */
static void release_heaps(struct slab *slab)
{
    for (struct slab_heap *heap = slab->heaps, *next; heap; heap = next) {
        next = heap->next;
        address_set_shrink(&heap->objects);
        fb_heap_release(heap->heap);
        if (heap != slab->current && heap->objects.count == 0)
            close_heap(slab, heap);
    }
}

/* Gives back the stacks' unused pages, which a burst of frees may have made resident. */
static void trim_stacks(const struct slab *slab)
{
    fbi_pages_give_back(slab->freed_base, slab->freed_capacity * sizeof(void *));
    fbi_pages_give_back(slab->public.ready,
                        (slab->ready_capacity - slab_ready_count(slab)) * sizeof(void *));
}

/* Memory goes back once there has been some to spare for all of `release_after`. */
static void watch_for_surplus(struct slab *slab, int64_t now)
{
    if (!slab->has_returned && slab_ready_count(slab) <= slab->reserve_count + slab->batch_count) {
        slab->release = KEEPING;
        return;
    }
    if (slab->release == KEEPING)
        slab->waiting_since = now;
    slab->release = WAITING;
    if (now - slab->waiting_since < slab->settings.release_after)
        return;
    slab->release = EMPTYING_READY;
    if (slab->has_returned)
        release_heaps(slab);
    slab->has_returned = false;
}

void fb_slab_end_tick(struct fb_slab *slab, int64_t now)
{
    struct slab *whole = slab_of(slab);
    size_t freed = slab_freed_count(whole);
    whole->has_ticks = true;
    recycle(whole);
    if (whole->release <= WAITING)
        watch_for_surplus(whole, now);

    /* All of `ready` goes back to the pool, and the reserve is then refilled from the oldest spans.
     * Keeping some of the existing slots would leave them scattered, and each would pin a page or
     * two. The budget grows with the tick's frees, or a busy host could refill `ready` faster than
     * it drains. */
    if (whole->release == EMPTYING_READY) {
        drain(whole, MIN(slab_ready_count(whole), SLOTS_PER_TICK + freed));
        if (slab_ready_count(whole) > 0)
            return;
        whole->release = GIVING_BACK;
    }

    bool is_warm = slab_ready_count(whole) >= whole->reserve_count ||
                   warm(whole, WARM_PER_TICK, SLOTS_PER_TICK);
    if (whole->release == GIVING_BACK && is_warm &&
        (!whole->pool || fbi_slab_pool_release(whole->pool, RELEASE_PER_TICK))) {
        trim_stacks(whole);
        whole->release = KEEPING;
    }
}

/* -------------------------------------------------------------------------------------------------
 * Opening, configuring and closing. */

static bool use_pool(struct slab *slab, size_t reserve, struct fb_error *error)
{
    size_t slot_size = round_up(slab->layout.size, slab->layout.alignment);
    assert(slot_size > 0);
    if (!slab->pool && !(slab->pool = fbi_slab_pool_open(slab->freed, slot_size, error)))
        return false;
    slab->current = NULL;
    slab->reserve_count = reserve / slot_size;
    slab->batch_count = BATCH_BYTES / slot_size;
    return true;
}

static bool use_heap(struct slab *slab, const struct fb_backend *backend,
                     const struct fb_heap_options *options, struct fb_error *error)
{
    if (slab->current && fbi_backends_match(fb_heap_backend(slab->current->heap), backend))
        return true;
    struct slab_heap *heap = calloc(1, sizeof *heap);
    if (!heap)
        return fb_fail_memory(error);
    heap->heap = fb_heap_create(backend, options, error);
    if (!heap->heap) {
        free(heap);
        return false;
    }
    if (!slab->is_watched)
        fb_heap_warm(heap->heap, 1);
    LL_PREPEND(slab->heaps, heap);
    slab->current = heap;
    slab->public.stale_reads_are_safe = false;
    slab->reserve_count = 0;
    drain(slab, slab_ready_count(slab));
    return true;
}

static bool check_stale_reads(const struct fb_backend *backend, struct fb_error *error)
{
    return backend == &fbi_pool_backend ||
           fb_fail(error, FB_INVALID,
                   "this program reads objects after freeing them, which is not safe on the "
                   "backend `%s`; set `allocator.backend` to `pool`",
                   backend->name);
}

bool fb_slab_configure(struct fb_slab *slab, const struct fb_allocator_settings *settings,
                       struct fb_error *error)
{
    struct slab *whole = slab_of(slab);
    if (!fbi_backend_check(settings->backend, error) ||
        (whole->needs_stale_reads && !check_stale_reads(settings->backend, error)))
        return false;
    const struct fb_backend *backend = whole->is_watched ? &fbi_calloc_backend : settings->backend;
    if (backend == &fbi_pool_backend ? !use_pool(whole, settings->heap.reserve, error)
                                     : !use_heap(whole, backend, &settings->heap, error))
        return false;

    /* After a change of backend, the old one's reserve should be released. */
    whole->has_returned |=
        whole->settings.backend && !fbi_backends_match(whole->settings.backend, settings->backend);
    whole->settings = *settings;
    return true;
}

static bool is_field(const struct fb_slab_type *type, uint32_t offset)
{
    return (size_t)offset + sizeof(uint32_t) <= type->layout.size;
}

static bool check_type(const struct fb_slab_type *type, struct fb_error *error)
{
    uint32_t size = type->layout.size, alignment = type->layout.alignment;
    if (size == 0 || size > FB_SLAB_MAX_SIZE)
        return fb_fail(error, FB_INVALID, "the type's size, %u, must be from 4 to %d", size,
                       FB_SLAB_MAX_SIZE);
    if (alignment == 0 || alignment > FB_MAX_ALIGNMENT || (alignment & (alignment - 1)) != 0)
        return fb_fail(error, FB_INVALID,
                       "the type's alignment, %u, must be a power of two up to %d", alignment,
                       FB_MAX_ALIGNMENT);
    if (!is_field(type, type->tag_offset) || !is_field(type, type->flags_offset))
        return fb_fail(error, FB_INVALID,
                       "the tag and the flags must lie within the type's %u bytes", size);
    uint32_t apart =
        MAX(type->tag_offset, type->flags_offset) - MIN(type->tag_offset, type->flags_offset);
    return !type->freed_flags || apart >= sizeof(uint32_t) ||
           fb_fail(error, FB_INVALID, "the tag and the flags must not overlap");
}

static void describe_freed(struct slab *slab, const struct fb_slab_type *type)
{
    if (type->freed)
        memcpy(slab->freed, type->freed, type->layout.size);
    uint32_t flags;
    memcpy(&flags, slab->freed + type->flags_offset, sizeof flags);
    flags |= type->freed_flags;
    memcpy(slab->freed + type->flags_offset, &flags, sizeof flags);
    memset(slab->freed + type->tag_offset, 0, sizeof(uint32_t));
}

struct fb_slab *fbi_slab_open(const struct fb_slab_type *type,
                              const struct fb_allocator_settings *settings, bool is_watched,
                              struct fb_error *error)
{
    if (!check_type(type, error))
        return NULL;
    struct slab *slab = calloc(1, sizeof *slab + type->layout.size + FB_MAX_ALIGNMENT);
    if (!slab) {
        fb_fail_memory(error);
        return NULL;
    }
    slab->public = (struct fb_slab){
        .size = type->layout.size, .tag_offset = type->tag_offset, .stale_reads_are_safe = true};
    slab->layout = type->layout;
    slab->is_watched = is_watched;
    describe_freed(slab, type);
    if (!fb_slab_configure(&slab->public, settings, error)) {
        fb_slab_close(&slab->public);
        return NULL;
    }
    if (slab->pool)
        warm(slab, SIZE_MAX, SIZE_MAX);
    return &slab->public;
}

struct fb_slab *fb_slab_open(const struct fb_slab_type *type,
                             const struct fb_allocator_settings *settings, struct fb_error *error)
{
    return fbi_slab_open(type, settings, fbi_guard_is_needed(), error);
}

struct fb_slab *fb_slab_open_for_stale_reads(const struct fb_slab_type *type,
                                             const struct fb_allocator_settings *settings,
                                             struct fb_error *error)
{
    struct fb_slab *slab =
        fbi_backend_check(settings->backend, error) && check_stale_reads(settings->backend, error)
            ? fb_slab_open(type, settings, error)
            : NULL;
    if (slab)
        slab_of(slab)->needs_stale_reads = true;
    return slab;
}

void fb_slab_close(struct fb_slab *slab)
{
    if (!slab)
        return;
    struct slab *whole = slab_of(slab);
    recycle(whole);
    while (whole->heaps)
        close_heap(whole, whole->heaps);
    fbi_slab_pool_close(whole->pool);
    fbi_pages_unmap(slab->ready_base, whole->ready_capacity * sizeof(void *));
    fbi_pages_unmap(whole->freed_base, whole->freed_capacity * sizeof(void *));
    free(whole);
}

/* -------------------------------------------------------------------------------------------------
 * Looking into a slab: its live objects, its figures and its report. */

struct visit {
    const struct fb_slab *slab;
    void (*visit)(void *context, void *object);
    void *context;
};

static void visit_if_live(void *context, void *object)
{
    const struct visit *visit = context;
    if (object && fb_slab_tag(visit->slab, object) != 0)
        visit->visit(visit->context, object);
}

void fb_slab_each(struct fb_slab *slab, void (*visit)(void *context, void *object), void *context)
{
    const struct slab *whole = slab_of(slab);
    struct visit live = {slab, visit, context};
    if (whole->pool)
        fbi_slab_pool_each(whole->pool, visit_if_live, &live);
    for (const struct slab_heap *heap = whole->heaps; heap; heap = heap->next)
        for (size_t i = 0; i < heap->objects.capacity; i++)
            visit_if_live(&live, heap->objects.slots[i]);
}

struct fb_slab_stats fb_slab_measure(struct fb_slab *slab)
{
    const struct slab *whole = slab_of(slab);
    size_t live = whole->out - slab_ready_count(whole) - slab_freed_count(whole);
    struct fb_slab_stats stats = {
        .allocations = whole->tag_wraps * UINT32_MAX + slab->last_tag,
        .double_frees = whole->double_frees,
        .live_count = live,
        .peak_count = MAX(whole->peak_count, live),
        .held_bytes = whole->pool ? fbi_slab_pool_resident_bytes(whole->pool) : 0,
    };
    for (const struct slab_heap *heap = whole->heaps; heap; heap = heap->next)
        stats.held_bytes =
            add_known(add_known(stats.held_bytes, heap->objects.capacity * sizeof(void *)),
                      fb_heap_measure(heap->heap).held_bytes);
    return stats;
}

/* The heap's set still has the objects that were freed in this tick, so those are subtracted. */
static size_t count_live(const struct slab *slab, const struct slab_heap *heap)
{
    size_t count = heap->objects.count;
    for (size_t i = 0; i < slab_freed_count(slab); i++)
        count -= address_set_has(&heap->objects, slab->freed_base[i]);
    return count;
}

static void list_draining(const struct fb_backend *backend, size_t count, struct fb_buffer *out)
{
    if (count > 0)
        fb_buffer_printf(out, "Draining: %s still has %zu of these objects.\n", backend->name,
                         count);
}

void fb_slab_report(struct fb_slab *slab, struct fb_buffer *out)
{
    const struct slab *whole = slab_of(slab);
    struct fb_slab_stats stats = fb_slab_measure(slab);
    const struct fb_backend *backend =
        whole->current ? fb_heap_backend(whole->current->heap) : &fbi_pool_backend;
    size_t size = whole->layout.size;
    fb_buffer_printf(out, "%-9s %11s %10s %10s %10s %10s\n", "backend", "objects", "live", "peak",
                     "held", "reserve");
    fb_buffer_printf(out, "%-9s %11zu %10s %10s %10s %10s\n", backend->name, stats.live_count,
                     fbi_text_bytes(stats.live_count * size).text,
                     fbi_text_bytes(stats.peak_count * size).text,
                     fbi_text_bytes(stats.held_bytes).text,
                     fbi_text_bytes(whole->is_watched ? 0 : whole->settings.heap.reserve).text);

    size_t in_pool = stats.live_count;
    for (const struct slab_heap *heap = whole->heaps; heap; heap = heap->next) {
        size_t count = count_live(whole, heap);
        in_pool -= count;
        if (heap != whole->current)
            list_draining(fb_heap_backend(heap->heap), count, out);
    }
    if (whole->current)
        list_draining(&fbi_pool_backend, in_pool, out);

    if (stats.double_frees > 0)
        fb_buffer_printf(out, "Double frees: %" PRIu64 ".\n", stats.double_frees);
    if (whole->is_watched && whole->settings.backend != backend)
        fb_buffer_printf(out, "ASan or Valgrind is watching, so %s is used in place of %s.\n",
                         backend->name, whole->settings.backend->name);
}
