/* A host that uses every backend, and then says whose malloc() it has. It is C and C++ alike. */
#include <firebreak/backend.h>

#include <malloc.h>
#include <stdio.h>
#include <stdlib.h>

enum { SIZE = 50000 }; /* Too large for glibc's thread cache, and too small for mmap(). */

int main(void)
{
    const struct fb_heap_options options = fb_heap_defaults();
    for (size_t i = 0; fb_backend_at(i); i++) {
        struct fb_error error;
        struct fb_heap *heap = fb_heap_create(fb_backend_at(i), &options, &error);
        void *memory = heap ? fb_heap_alloc(heap, NULL, FB_LAYOUT_OF(double)) : NULL;
        if (!memory)
            return EXIT_FAILURE;
        fb_heap_free(heap, memory, FB_LAYOUT_OF(double));
        fb_heap_destroy(heap);
    }

    size_t before = mallinfo2().uordblks;
    void *volatile memory = malloc(SIZE);
    bool is_glibcs = mallinfo2().uordblks >= before + SIZE;
    free(memory);
    printf("malloc is %s, calloc is from %s\n", is_glibcs ? "glibc's" : "another's",
           fb_calloc_provider());
    return EXIT_SUCCESS;
}
