/* slab_pool.h - the pool behind a slab: slots of one size that can be read for ever. One thread at
 * a time. A slot that has been put back reads as a freed object, even once its memory has gone
 * back. */
#ifndef COMMON_MEMORY_SLAB_POOL_H
#define COMMON_MEMORY_SLAB_POOL_H

#include "common/memory/memory.h"

struct slab_pool;

/* `freed` is what a freed object reads as. It is `slot_size` bytes, and must outlive the pool.
 * Returns NULL on failure. */
struct slab_pool *fbi_slab_pool_open(const void *freed, size_t slot_size, struct fb_error *error);
void fbi_slab_pool_close(struct slab_pool *pool); /* Accepts NULL. */

/* Takes from 1 to `wanted` slots, in ascending order, and faults them in; or none, if memory ran
 * out. The oldest memory is filled first, so that the rest can empty. */
size_t fbi_slab_pool_take(struct slab_pool *pool, void **slots, size_t wanted);

/* The slots must read as freed. Their memory is not touched. */
void fbi_slab_pool_put(struct slab_pool *pool, void *const *slots, size_t count);

/* Gives back pages that have only free slots, about `budget` bytes at most. Returns whether it is
 * done. */
bool fbi_slab_pool_release(struct slab_pool *pool, size_t budget);

/* Visits each slot that is taken. */
void fbi_slab_pool_each(const struct slab_pool *pool, void (*visit)(void *context, void *slot),
                        void *context);

bool fbi_slab_pool_contains(const struct slab_pool *pool, const void *address);
size_t fbi_slab_pool_resident_bytes(const struct slab_pool *pool);

#endif
