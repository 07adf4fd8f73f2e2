/* per_thread.h - one record per thread, owned by whoever owns the set and not by the thread.
 *
 * A record outlives its thread, so that totals stay right and what it cached can still be taken
 * back. A later thread with the same id inherits it. */
#ifndef COMMON_MEMORY_PER_THREAD_H
#define COMMON_MEMORY_PER_THREAD_H

#include "common/base/util.h"

#include <pthread.h>
#include <stdatomic.h>
#include <stdbool.h>

/* The first member of each record. */
struct thread_record {
    struct thread_record *next;
    pthread_t thread;
};

struct per_thread {
    pthread_key_t key;
    size_t record_size;
    void (*init_record)(void *record);
    _Atomic(struct thread_record *) records; /* Only grows, so any thread may walk it. */
};

/* Records start zeroed and then pass through `init_record`, which may be NULL. */
bool fbi_per_thread_init(struct per_thread *set, size_t record_size, void (*init_record)(void *));
void fbi_per_thread_destroy(struct per_thread *set);
void *fbi_per_thread_join(struct per_thread *set);

/* The calling thread's record, or NULL if it has none and memory ran out. */
static inline void *per_thread_mine(struct per_thread *set)
{
    void *record = pthread_getspecific(set->key);
    return LIKELY(record) ? record : fbi_per_thread_join(set);
}

#endif
