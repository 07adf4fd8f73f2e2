/* per_thread.h - one record per thread, owned by whoever owns the set and not by the thread.
 *
 * A record outlives its thread, so that totals stay right and what it cached can still be taken
 * back. A later thread with the same id inherits it.
 *
 * The records are found by a hash of the thread's id. That needs no global, as a thread-local
 * variable would, and no call, as pthread_getspecific() would. Most hosts have one thread that
 * allocates, so the first thread's record is tried before the hash. */
#ifndef COMMON_MEMORY_PER_THREAD_H
#define COMMON_MEMORY_PER_THREAD_H

#include "common/base/util.h"

#include <stdatomic.h>
#include <stdbool.h>

enum { CACHE_LINE = 64, THREAD_BUCKET_BITS = 6 };

/* The first member of each record. */
struct thread_record {
    const void *thread;
    struct thread_record *next_in_bucket, *next;
};

/* Its lists only grow, so any thread may walk them. */
struct per_thread {
    _Atomic(struct thread_record *) first; /* The first thread's record, and until then `nobody`. */
    struct thread_record nobody;
    _Atomic(struct thread_record *) buckets[1 << THREAD_BUCKET_BITS];
    _Atomic(struct thread_record *) records;
    size_t record_size;
    void (*init_record)(void *record);
};

/* `set` is all zeroes. Records start zeroed and then pass through `init_record`, unless it is NULL.
 */
void fbi_per_thread_init(struct per_thread *set, size_t record_size, void (*init_record)(void *));
void fbi_per_thread_destroy(struct per_thread *set);

/* For a thread that has no record yet. Returns NULL if memory ran out. */
void *fbi_per_thread_join(struct per_thread *set);

static inline size_t thread_bucket(const void *thread)
{
    return spread((uintptr_t)thread, THREAD_BUCKET_BITS);
}

/* The calling thread's record, or NULL if it has none. */
static inline void *per_thread_find(struct per_thread *set)
{
    const void *thread = __builtin_thread_pointer();
    struct thread_record *record = atomic_load_explicit(&set->first, memory_order_acquire);
    if (LIKELY(record->thread == thread))
        return record;
    record = atomic_load_explicit(&set->buckets[thread_bucket(thread)], memory_order_acquire);
    while (record && record->thread != thread)
        record = record->next_in_bucket;
    return record;
}

/* The same, but makes the record if need be. Returns NULL if memory ran out. */
static inline void *per_thread_mine(struct per_thread *set)
{
    void *record = per_thread_find(set);
    return LIKELY(record) ? record : fbi_per_thread_join(set);
}

#endif
