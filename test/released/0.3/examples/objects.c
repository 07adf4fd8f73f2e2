/* objects: the heap and handles alone, under a struct of the host's own.
 *
 * These stand in for Crossfire's object_new() and object_free(). Its object_was_destroyed() reads
 * an object that may be gone; resolving a handle asks the same question without doing so. */
#include <firebreak/backend.h>
#include <firebreak/handle.h>

#include <stdio.h>
#include <stdlib.h>

struct object {
    const char *name;
    struct fb_handle enemy;
};

struct host {
    struct fb_heap *heap;
    struct fb_handles *handles;
};

/* Returns NULL if memory ran out. The memory comes zeroed, so it has no enemy yet. */
static struct object *object_new(struct host *host, const char *name)
{
    struct object *object = fb_heap_alloc(host->heap, NULL, FB_LAYOUT_OF(struct object));
    if (object)
        object->name = name;
    return object;
}

/* Revoke first: the next object may be given the same address. Accepts NULL. */
static void object_free(struct host *host, struct object *object)
{
    if (!object)
        return;
    fb_handle_revoke(host->handles, object);
    fb_heap_free(host->heap, object, FB_LAYOUT_OF(struct object));
}

static void describe(const struct host *host, const struct object *object)
{
    const struct object *enemy = fb_handle_resolve(host->handles, object->enemy);
    printf("%s hunts %s\n", object->name, enemy ? enemy->name : "nobody");
}

static bool hunt(struct host *host, struct fb_error *error)
{
    struct object *wolf = object_new(host, "wolf"), *prey = object_new(host, "hare");
    bool ok = wolf && prey;
    if (ok) {
        wolf->enemy = fb_handle_make(host->handles, prey, NULL);
        describe(host, wolf);

        /* A plain pointer could now lead the wolf to the lamb. */
        object_free(host, prey);
        prey = object_new(host, "lamb");
        describe(host, wolf);
    }
    object_free(host, prey);
    object_free(host, wolf);
    printf("%zu objects are left\n", fb_heap_measure(host->heap).live_count);
    return ok || fb_fail_memory(error);
}

int main(void)
{
    struct fb_error error;
    struct fb_heap_options options = fb_heap_defaults();
    struct host host = {fb_heap_create(fb_backend_find("pool"), &options, &error),
                        fb_handles_create()};
    bool ok = host.heap && (host.handles ? hunt(&host, &error) : fb_fail_memory(&error));
    fb_handles_destroy(host.handles);
    fb_heap_destroy(host.heap);
    if (!ok)
        fprintf(stderr, "objects: %s\n", error.message);
    return ok ? EXIT_SUCCESS : EXIT_FAILURE;
}
