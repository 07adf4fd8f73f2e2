/* slab.h - the whole of a slab, of which firebreak/slab.h shows the first part. */
#ifndef COMMON_MEMORY_SLAB_H
#define COMMON_MEMORY_SLAB_H

#include <firebreak/slab.h>

#include "common/memory/slab_pool.h"

#include <stdbool.h>
#include <stddef.h>

/* -------------------------------------------------------------------------------------------------
 * A set of pointers that never reads what they point to. One thread at a time.
 *
 * It is a flat table with linear probing. uthash would keep its links in the objects, and the point
 * here is to ask about one that may have been freed. */

/* All zeroes is an empty set. To visit the members, skip the NULLs among `slots`. */
struct address_set {
    void **slots;
    size_t count, capacity;
};

/* -------------------------------------------------------------------------------------------------
 * The whole of a slab, of which firebreak/slab.h shows the first part.
 *
 *        new               free               end of tick
 *   ready ---> the host's ------> freed ----+---------------> ready
 *     ^                                     |
 *     | refill, warm                        +---------------> the heap that it came from
 *     v release
 *   the pool's free slots ------> the system
 *
 * On the pool, `ready` is the free list: it keeps every freed object until a release. Other
 * backends skip it, so that each object is one call of their allocator. */

/* A backend other than the pool, and the objects that it has given. */
struct slab_heap {
    struct slab_heap *next;
    struct fb_heap *heap;
    struct address_set objects;
};

struct slab {
    struct fb_slab public;
    struct fb_layout layout;
    struct fb_allocator_settings settings;
    bool is_checked;

    /* Each stack has room for all the objects that are out, so that freeing cannot fail. */
    void **freed_base;
    size_t ready_capacity, freed_capacity;
    size_t out; /* Taken from a backend: live, freed or ready. */

    struct slab_pool *pool;    /* NULL if it has never been the backend. */
    struct slab_heap *heaps;   /* The one in use, if any, and those that are draining. */
    struct slab_heap *current; /* NULL while the pool is the backend. */
    size_t reserve_count, batch_count;

    enum { KEEPING, WAITING, EMPTYING_READY, GIVING_BACK } release;
    int64_t waiting_since;
    bool
        has_returned; /* Since the last release, an object has gone straight back to its backend. */

    uint64_t tag_wraps, double_frees;
    size_t peak_count;
    char freed[]; /* What a freed object reads as. */
};

/* fb_slab_open(), told whether a memory checker is watching. Tests use it to run the pool under
 * one. */
struct fb_slab *fbi_slab_open(const struct fb_slab_type *type,
                              const struct fb_allocator_settings *settings, bool is_checked,
                              struct fb_error *error);

#endif
