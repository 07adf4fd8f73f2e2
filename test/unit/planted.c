/* Commits a memory bug on purpose, so that planted.sh can see whether a tool reports it. */
#include <firebreak/backend.h>

#include "common/object/archetype.h"
#include "common/object/object.h"

#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { EXIT_USAGE = 2 };

struct plot {
    struct origin origin;
    const struct fb_archetype *archetype;
    const char *bug;
};

/* Two objects that point at each other: a leaked cycle is what ASan and Valgrind most easily
 * miss. */
static struct fb_object *make_stack(const struct plot *plot)
{
    struct fb_object *top = NULL;
    for (int i = 0; i < 2; i++) {
        struct fb_object *object = fbi_object_new(&plot->origin, plot->archetype);
        if (!object)
            abort();
        object_push(&top, object);
    }
    return top;
}

static void *commit_bug(void *argument)
{
    const struct plot *plot = argument;
    struct fb_object *first = make_stack(plot);
    if (strcmp(plot->bug, "leak") != 0)
        fbi_objects_free(plot->origin.table, first);

    /* Without a quarantine these would take the freed slots, and the stale read would pass. */
    struct fb_object *second = make_stack(plot);
    printf("%d\n", (strcmp(plot->bug, "use-after-free") == 0 ? first : second)->elevation);
    fbi_objects_free(plot->origin.table, second);
    return NULL;
}

static bool is_known(const char *bug)
{
    return strcmp(bug, "use-after-free") == 0 || strcmp(bug, "leak") == 0 ||
           strcmp(bug, "clean") == 0;
}

int main(int argc, char **argv)
{
    const struct fb_backend *backend = argc == 3 ? fb_backend_find(argv[1]) : NULL;
    if (!backend || !is_known(argv[2])) {
        fputs("usage: planted pool|calloc|jemalloc use-after-free|leak|clean\n", stderr);
        return EXIT_USAGE;
    }

    struct fb_heap_options options = fb_heap_defaults();
    struct fb_error error;
    struct heap_table table = {{fb_heap_create(backend, &options, &error)}};
    struct fb_archetypes *archetypes = fbi_archetypes_create();
    if (!table.heaps[0] || !archetypes)
        abort();

    /* On a thread that ends, so that no pointer left on a stack makes the leak look reachable. */
    struct plot plot = {{.table = &table}, fb_archetype_at(archetypes, 0), argv[2]};
    pthread_t thread;
    if (pthread_create(&thread, NULL, commit_bug, &plot) != 0 || pthread_join(thread, NULL) != 0)
        abort();

    fb_heap_destroy(table.heaps[0]);
    fb_archetypes_free(archetypes);
    return EXIT_SUCCESS;
}
