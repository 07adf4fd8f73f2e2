/* A host that is not linked with the library, and opens it with dlopen(). A thread that has used a
 * heap then ends after dlclose(), and the host forks, so that nothing of the library's is called.
 */
#include <firebreak/backend.h>

#include <dlfcn.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#define FIND(name) __extension__(__typeof__(&(name))) dlsym(library, #name)

static void *use_library(void *file)
{
    void *library = dlopen(file, RTLD_NOW);
    if (!library) {
        fprintf(stderr, "%s\n", dlerror());
        return NULL;
    }
    const struct fb_heap_options options = (FIND(fb_heap_defaults))();
    const struct fb_backend *backend;
    for (size_t i = 0; (backend = (FIND(fb_backend_at))(i)); i++) {
        struct fb_error error;
        struct fb_heap *heap = (FIND(fb_heap_create))(backend, &options, &error);
        void *memory = heap ? (FIND(fb_heap_alloc))(heap, NULL, FB_LAYOUT_OF(double)) : NULL;
        if (!memory)
            return NULL;
        (FIND(fb_heap_free))(heap, memory, FB_LAYOUT_OF(double));
        (FIND(fb_heap_destroy))(heap);
        printf("%s ", backend->name);
    }
    fflush(stdout);
    dlclose(library);
    return file;
}

int main(int argc, char **argv)
{
    pthread_t thread;
    void *worked = NULL;
    if (argc == 2 && pthread_create(&thread, NULL, use_library, argv[1]) == 0)
        pthread_join(thread, &worked);
    return worked && fork() >= 0 ? EXIT_SUCCESS : EXIT_FAILURE;
}
