#include "common/memory/per_thread.h"

#include <stdlib.h>
#include <string.h>

/* Records are written all the time, so no two may share a cache line. */
enum { CACHE_LINE = 64 };

bool fbi_per_thread_init(struct per_thread *set, size_t record_size, void (*init_record)(void *))
{
    set->record_size = round_up(record_size, CACHE_LINE);
    set->init_record = init_record;
    atomic_init(&set->records, NULL);
    return pthread_key_create(&set->key, NULL) == 0;
}

void fbi_per_thread_destroy(struct per_thread *set)
{
    pthread_key_delete(set->key);
    for (struct thread_record *record = set->records, *next; record; record = next) {
        next = record->next;
        free(record);
    }
}

void *fbi_per_thread_join(struct per_thread *set)
{
    struct thread_record *record = set->records;
    while (record && !pthread_equal(record->thread, pthread_self()))
        record = record->next;

    if (!record) {
        record = aligned_alloc(CACHE_LINE, set->record_size);
        if (!record)
            return NULL;
        memset(record, 0, set->record_size);
        record->thread = pthread_self();
        if (set->init_record)
            set->init_record(record);
        record->next = set->records;
        while (!atomic_compare_exchange_weak(&set->records, &record->next, record))
            continue;
    }
    /* Should this fail, the next call finds the record by the search above. */
    pthread_setspecific(set->key, record);
    return record;
}
