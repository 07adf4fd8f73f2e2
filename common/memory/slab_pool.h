/* slab_pool.h - the pool behind a slab: slots of one size that can be read for ever.
 *
 *   the template: 1 MiB of shared memory    | freed | freed | freed | freed | ... | freed |
 *                                               ^       ^       ^       ^             ^
 *   a span: a private mapping of it         | slot  | slot  | slot  | slot  | ... | slot  |
 *
 * Writing to a page of a span makes a private copy of it. Giving that copy back to the system
 * uncovers the template again, so the page costs nothing and its slots read as freed objects. Spans
 * are never unmapped, and a slot never changes its place. Slots are packed with no rounding, and
 * the bookkeeping lives outside them. One thread at a time. */
#ifndef COMMON_MEMORY_SLAB_POOL_H
#define COMMON_MEMORY_SLAB_POOL_H

#include <firebreak/error.h>

#include "common/base/array.h"
#include "common/base/util.h"

/* Each span is a mapping, and Linux allows a process 65,530 of those: so about 60 GiB of objects.
 */
#define SPAN_SIZE MIB

struct span {
    char *memory;
    size_t number; /* Its place in `by_age`. */
    size_t free_count;
    bool may_have_free_pages;
    uint64_t resident[SPAN_SIZE / (4 * KIB) / 64]; /* A bit for each page that is a private copy. */
    uint64_t free[];                               /* A bit for each slot. */
};

struct slab_pool {
    size_t slot_size, slots_per_span, page_size;
    int template;
    size_t resident_bytes;
    ARRAY(struct span *) by_age, by_address;
    size_t first_with_room; /* No older span has a free slot. */
};

/* `freed` is `slot_size` bytes, which it copies. Returns NULL on failure. */
struct slab_pool *fbi_slab_pool_open(const void *freed, size_t slot_size, struct fb_error *error);
void fbi_slab_pool_close(struct slab_pool *pool); /* Accepts NULL. */

/* Takes from 1 to `wanted` slots and faults them in; or none, if memory ran out. They still read as
 * freed. The oldest spans are filled first, so that the others can empty. */
size_t fbi_slab_pool_take(struct slab_pool *pool, void **slots, size_t wanted);

/* The slots must read as freed. Their memory is not touched. */
void fbi_slab_pool_put(struct slab_pool *pool, void *const *slots, size_t count);

/* Gives back pages that have only free slots, about `budget` bytes at most. Returns whether it is
 * done. */
bool fbi_slab_pool_release(struct slab_pool *pool, size_t budget);

bool fbi_slab_pool_contains(const struct slab_pool *pool, const void *address);

/* Visits the slots that have been taken. */
void fbi_slab_pool_each(const struct slab_pool *pool, void (*visit)(void *context, void *slot),
                        void *context);

#endif
