#include "common/memory/per_thread.h"

#include <stdlib.h>
#include <string.h>

/* Records are written all the time, so no two may share a cache line. */
void fbi_per_thread_init(struct per_thread *set, size_t record_size, void (*init_record)(void *))
{
    set->record_size = round_up(record_size, CACHE_LINE);
    set->init_record = init_record;
    set->first = &set->nobody;
}

void fbi_per_thread_destroy(struct per_thread *set)
{
    for (struct thread_record *record = set->records, *next; record; record = next) {
        next = record->next;
        free(record);
    }
}

static void prepend(_Atomic(struct thread_record *) *list, struct thread_record *record,
                    struct thread_record **link)
{
    struct thread_record *first = *list;
    do
        *link = first;
    while (!atomic_compare_exchange_weak(list, &first, record));
}

void *fbi_per_thread_join(struct per_thread *set)
{
    struct thread_record *record = aligned_alloc(CACHE_LINE, set->record_size);
    if (!record)
        return NULL;
    memset(record, 0, set->record_size);
    record->thread = __builtin_thread_pointer();
    if (set->init_record)
        set->init_record(record);
    prepend(&set->records, record, &record->next);
    prepend(&set->buckets[thread_bucket(record->thread)], record, &record->next_in_bucket);
    struct thread_record *nobody = &set->nobody;
    atomic_compare_exchange_strong(&set->first, &nobody, record);
    return record;
}
