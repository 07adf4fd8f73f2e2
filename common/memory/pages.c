#include "common/memory/pages.h"

#include "common/base/util.h"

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
