/* singles_loops.h - the timed loops that allocate, zero and free one object at a time. Each
 * contender is called as its own users call it, in a loop that is compiled for it and for one size.
 */
#ifndef SERVER_LAB_SINGLES_LOOPS_H
#define SERVER_LAB_SINGLES_LOOPS_H

#include <firebreak/slab.h>

#include "server/lab/free_list.h"
#include "server/lab/mimalloc_backend.h"

enum { SMALL_OBJECT = 48, HOST_OBJECT = 664 };

/* Each peer is timed in more than one way, and its best counts. An allocator's malloc() followed by
 * memset() can be quicker than its own call for zeroed memory. A free list's memset() is expanded
 * inline, which for a large object can be slower than a call of the C library's. */
enum contender {
    BY_GLIBC,
    BY_JEMALLOC, /* It zeroes by MALLOCX_ZERO. */
    BY_JEMALLOC_MALLOC,
    BY_MIMALLOC,
    BY_MIMALLOC_MALLOC,
    BY_POOL,
    BY_FREE_LIST,
    BY_FREE_LIST_CALL,
    BY_SLAB,
    CONTENDERS
};

static inline const struct fb_slab_type *singles_slab_type(size_t size)
{
    enum {
        TAG = offsetof(struct free_list_object, count),
        FLAGS = offsetof(struct free_list_object, flags),
    };
    static const struct fb_slab_type
        small = {{SMALL_OBJECT, sizeof(void *)}, TAG, FLAGS, FREE_LIST_FREED, NULL},
        host = {{HOST_OBJECT, sizeof(void *)}, TAG, FLAGS, FREE_LIST_FREED, NULL};
    return size == SMALL_OBJECT ? &small : &host;
}

enum singles_pattern {
    SINGLES_PAIR,  /* Each object is freed as soon as it is made. */
    SINGLES_FILL,  /* `count` objects are made, and then freed in the same order. */
    SINGLES_CHURN, /* Of `count` live objects, one chosen at random is freed and replaced. */
};

struct singles_work {
    enum singles_pattern pattern;
    uint32_t size;        /* SMALL_OBJECT or HOST_OBJECT. */
    size_t count, rounds; /* A round makes and frees `count` objects, rounded up to whole ticks. */
    size_t tick;          /* How many objects are freed in each of the slab's ticks. */
    void **slots;         /* Room for `count` pointers. */
};

/* Only the member that the contender uses need be set. */
struct singles_allocators {
    struct {
        void *(*malloc)(size_t size);
        void (*free)(void *memory);
    } jemalloc;
    struct mimalloc mimalloc;
    struct fb_heap *heap;
    struct free_list list;
    struct fb_slab *slab;
};

/* Runs a round to warm up, and then times the rounds. Returns the nanoseconds per object, with all
 * of them freed. If memory runs out it returns a negative number, and what it had made is lost.
 * jemalloc must not be asked for in a build without it. */
double singles_time(enum contender who, struct singles_allocators *allocators,
                    const struct singles_work *work);

#endif
