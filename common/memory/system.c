/* What the allocators need from the system: pages, and a record for each thread. */
#include "common/memory/memory.h"

#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

void *fbi_pages_map(size_t size)
{
    void *pages = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    return pages == MAP_FAILED ? NULL : pages;
}

void fbi_pages_unmap(void *pages, size_t size)
{
    if (pages)
        munmap(pages, size);
}

void *fbi_pages_resize(void *pages, size_t old_size, size_t size)
{
    if (!pages)
        return fbi_pages_map(size);
    pages = mremap(pages, old_size, size, MREMAP_MAYMOVE);
    return pages == MAP_FAILED ? NULL : pages;
}

void fbi_pages_fault_in(void *pages, size_t size)
{
    /* One call for the whole run costs about half as much as a fault for each page. */
#ifdef MADV_POPULATE_WRITE
    if (madvise(pages, size, MADV_POPULATE_WRITE) == 0)
        return;
#endif
    volatile char *bytes = pages;
    for (size_t offset = 0; offset < size; offset += (size_t)getpagesize())
        bytes[offset] = bytes[offset];
}

void fbi_pages_give_back(void *start, size_t size)
{
    size_t page_size = (size_t)getpagesize();
    size_t lead = round_up((uintptr_t)start, page_size) - (uintptr_t)start;
    if (size >= lead + page_size)
        madvise((char *)start + lead, (size - lead) & ~(page_size - 1), MADV_DONTNEED);
}

/* -------------------------------------------------------------------------------------------------
 * One record for each thread. */

/* Records are rounded up to whole cache lines, because each thread writes to its own all the
 * time. */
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
