#include "server/lab/singles_loops.h"

#include "common/base/util.h"
#include "server/lab/workloads.h"

#include <stdlib.h>

#ifdef HAVE_JEMALLOC
#include <jemalloc/jemalloc.h>
#endif

/* `who` and `size` are constants wherever these functions are inlined, so no switch is left. */
#define TEMPLATE static inline __attribute__((always_inline))

/* Hides a constant from the compiler, which then calls the C library's memset() for it. */
TEMPLATE size_t hide(size_t size)
{
    __asm__("" : "+r"(size));
    return size;
}

/* In the quicker way for each size. */
TEMPLATE void *zeroed(void *object, size_t size)
{
    return object ? memset(object, 0, size == SMALL_OBJECT ? size : hide(size)) : NULL;
}

TEMPLATE void *allocate(enum contender who, size_t size, struct singles_allocators *from)
{
    switch (who) {
    case BY_GLIBC:
        return calloc(1, size);
#ifdef HAVE_JEMALLOC
    case BY_JEMALLOC:
        return mallocx(size, MALLOCX_ZERO);
#endif
    case BY_JEMALLOC_MALLOC:
        return zeroed(from->jemalloc.malloc(size), size);
    case BY_MIMALLOC:
        return from->mimalloc.zalloc(size);
    case BY_MIMALLOC_MALLOC:
        return zeroed(from->mimalloc.malloc(size), size);
    case BY_POOL:
        return fb_heap_alloc(from->heap, NULL, (struct fb_layout){(uint32_t)size, sizeof(void *)});
    case BY_FREE_LIST:
        return free_list_new(&from->list, size);
    case BY_FREE_LIST_CALL:
        return free_list_new(&from->list, hide(size));
    case BY_SLAB:
        return fb_slab_new(from->slab, singles_slab_type(size));
    default:
        return NULL;
    }
}

/* The compiler must assume that the empty assembly reads and writes the object and the allocator,
 * so it can drop neither the zeroing nor a pair of calls. */
TEMPLATE void *make(enum contender who, size_t size, struct singles_allocators *from)
{
    void *object = allocate(who, size, from);
    __asm__ volatile("" : "+r"(object) : : "memory");
    return object;
}

TEMPLATE void destroy(enum contender who, size_t size, struct singles_allocators *from,
                      void *object)
{
    switch (who) {
    case BY_GLIBC:
        free(object);
        break;
#ifdef HAVE_JEMALLOC
    case BY_JEMALLOC:
        sdallocx(object, size, 0);
        break;
#endif
    case BY_JEMALLOC_MALLOC:
        from->jemalloc.free(object);
        break;
    case BY_MIMALLOC:
    case BY_MIMALLOC_MALLOC:
        from->mimalloc.free(object);
        break;
    case BY_POOL:
        fb_heap_free(from->heap, object, (struct fb_layout){(uint32_t)size, sizeof(void *)});
        break;
    case BY_FREE_LIST:
    case BY_FREE_LIST_CALL:
        free_list_free(&from->list, object);
        break;
    case BY_SLAB:
        fb_slab_free(from->slab, singles_slab_type(size), object);
        break;
    default:
        break;
    }

    /* Without this, a push and the pop after it could cancel out. */
    __asm__ volatile("" : : : "memory");
}

/* The clock stands still, because a run is far shorter than any allocator keeps freed memory. */
TEMPLATE void end_tick(enum contender who, struct singles_allocators *from)
{
    if (who == BY_SLAB)
        fb_slab_end_tick(from->slab, 0);
}

TEMPLATE bool fill(enum contender who, size_t size, struct singles_allocators *from,
                   struct singles_work work)
{
    for (size_t i = 0; i < work.count; i++)
        if (!(work.slots[i] = make(who, size, from)))
            return false;
    return true;
}

TEMPLATE void empty(enum contender who, size_t size, struct singles_allocators *from,
                    struct singles_work work)
{
    for (size_t i = 0; i < work.count; i++)
        destroy(who, size, from, work.slots[i]);
}

/* Returns false if memory ran out. */
TEMPLATE bool run_tick(enum contender who, size_t size, struct singles_allocators *from,
                       struct singles_work work, uint64_t *random)
{
    switch (work.pattern) {
    case SINGLES_PAIR:
        for (size_t i = 0; i < work.tick; i++) {
            void *object = make(who, size, from);
            if (!object)
                return false;
            destroy(who, size, from, object);
        }
        break;
    case SINGLES_FILL:
        if (!fill(who, size, from, work))
            return false;
        empty(who, size, from, work);
        break;
    case SINGLES_CHURN:
        for (size_t i = 0; i < work.tick; i++) {
            void **slot = &work.slots[workload_random(random, work.count)];
            destroy(who, size, from, *slot);
            if (!(*slot = make(who, size, from)))
                return false;
        }
        break;
    }
    end_tick(who, from);
    return true;
}

TEMPLATE double run(enum contender who, size_t size, struct singles_allocators *from,
                    struct singles_work work)
{
    if (work.pattern == SINGLES_CHURN && !fill(who, size, from, work))
        return OUT_OF_MEMORY;

    uint64_t random = 1;
    int64_t began = 0;
    size_t ticks_per_round = howmany(work.count, work.tick);
    for (size_t round = 0; round <= work.rounds; round++) {
        if (round == 1)
            began = clock_ns(CLOCK_MONOTONIC);
        for (size_t i = 0; i < ticks_per_round; i++)
            if (!run_tick(who, size, from, work, &random))
                return OUT_OF_MEMORY;
    }
    double cost = workload_cost_since(began, work.rounds * ticks_per_round * work.tick);

    if (work.pattern == SINGLES_CHURN)
        empty(who, size, from, work);
    return cost;
}

/* A function for each contender, so that none has its registers or its layout set by another's. */
#define SPECIALISE(name, who)                                                            \
    static double name(struct singles_allocators *from, const struct singles_work *work) \
    {                                                                                    \
        return work->size == SMALL_OBJECT ? run(who, SMALL_OBJECT, from, *work)          \
                                          : run(who, HOST_OBJECT, from, *work);          \
    }

SPECIALISE(run_glibc, BY_GLIBC)
SPECIALISE(run_jemalloc, BY_JEMALLOC)
SPECIALISE(run_jemalloc_malloc, BY_JEMALLOC_MALLOC)
SPECIALISE(run_mimalloc, BY_MIMALLOC)
SPECIALISE(run_mimalloc_malloc, BY_MIMALLOC_MALLOC)
SPECIALISE(run_pool, BY_POOL)
SPECIALISE(run_free_list, BY_FREE_LIST)
SPECIALISE(run_free_list_call, BY_FREE_LIST_CALL)
SPECIALISE(run_slab, BY_SLAB)

double singles_time(enum contender who, struct singles_allocators *allocators,
                    const struct singles_work *work)
{
    static double (*const loops[CONTENDERS])(struct singles_allocators *,
                                             const struct singles_work *) = {
        [BY_GLIBC] = run_glibc,
        [BY_JEMALLOC] = run_jemalloc,
        [BY_JEMALLOC_MALLOC] = run_jemalloc_malloc,
        [BY_MIMALLOC] = run_mimalloc,
        [BY_MIMALLOC_MALLOC] = run_mimalloc_malloc,
        [BY_POOL] = run_pool,
        [BY_FREE_LIST] = run_free_list,
        [BY_FREE_LIST_CALL] = run_free_list_call,
        [BY_SLAB] = run_slab,
    };
    return loops[who](allocators, work);
}
