/* Pages from the system. */
#include "common/memory/memory.h"

#include <sys/mman.h>
#include <unistd.h>

void *fbi_pages_map(size_t size)
{
    void *pages = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    return pages == MAP_FAILED ? NULL : pages;
}

void *fbi_pages_map_aligned(size_t size, bool is_huge)
{
    char *start = fbi_pages_map(2 * size);
    if (!start)
        return NULL;
    size_t lead = round_up((uintptr_t)start, size) - (uintptr_t)start;
    if (lead > 0)
        munmap(start, lead);
    munmap(start + lead + size, size - lead);
    madvise(start + lead, size, is_huge ? MADV_HUGEPAGE : MADV_NOHUGEPAGE);
    return start + lead;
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

bool fbi_pages_give_back(void *start, size_t size)
{
    size_t page_size = (size_t)getpagesize();
    size_t lead = round_up((uintptr_t)start, page_size) - (uintptr_t)start;
    return size < lead + page_size ||
           madvise((char *)start + lead, (size - lead) & ~(page_size - 1), MADV_DONTNEED) == 0;
}
