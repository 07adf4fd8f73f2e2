/* The jemalloc backend: one mallocx() per allocation.
 *
 * It uses only jemalloc's own names. The program is linked with the C library first, so malloc()
 * and calloc() stay glibc's, and memory from one allocator must never be passed to the other. */
#include "common/memory/backends.h"

#include "common/base/util.h"

#include <jemalloc/jemalloc.h>
#include <string.h>

#define QUOTE(text) #text
#define ARENA_CONTROL(arena, name) "arena." QUOTE(arena) "." name

enum {
    NATURAL_ALIGNMENT = 8,
    /* jemalloc will not split a large free extent for a small slab, so the reserve is made of
     * slabs from the start. */
    WARM_PIECE = 48,
};

static int flags_for(struct fb_layout layout)
{
    /* Without flags jemalloc takes its quickest path. */
    return layout.alignment <= NATURAL_ALIGNMENT ? 0
                                                 : MALLOCX_LG_ALIGN(lowest_bit(layout.alignment));
}

static size_t alloc(void *state UNUSED, struct fb_group *group UNUSED, struct fb_layout layout,
                    void **memory, size_t count)
{
    int flags = flags_for(layout);
    size_t made = 0;
    while (made < count && (memory[made] = mallocx(layout.size, flags)))
        memset(memory[made++], 0, layout.size);
    return made;
}

static void free_many(void *state UNUSED, void *const *memory, size_t count,
                      struct fb_layout layout)
{
    int flags = flags_for(layout);
    for (size_t i = 0; i < count; i++)
        sdallocx(memory[i], layout.size, flags);
}

static void warm(void *state UNUSED, size_t bytes)
{
    void **last = NULL;
    for (size_t i = 0; i < bytes / WARM_PIECE; i++) {
        void **piece = mallocx(WARM_PIECE, 0);
        if (!piece)
            break;
        *piece = last;
        last = piece;
    }
    for (void **next; last; last = next) {
        next = *last;
        sdallocx(last, WARM_PIECE, 0);
    }
}

static void release(void *state UNUSED)
{
    mallctl("thread.tcache.flush", NULL, NULL, NULL, 0);
    mallctl(ARENA_CONTROL(MALLCTL_ARENAS_ALL, "purge"), NULL, NULL, NULL, 0);
}

static void measure(void *state UNUSED, struct fb_heap_stats *stats)
{
    /* The statistics are a snapshot, which writing the epoch renews. */
    uint64_t epoch = 1;
    mallctl("epoch", NULL, NULL, &epoch, sizeof epoch);
    size_t size = sizeof stats->held_bytes;
    mallctl("stats.resident", &stats->held_bytes, &size, NULL, 0);
}

const struct fb_backend fbi_jemalloc_backend = {
    .name = "jemalloc",
    .alloc = alloc,
    .free = free_many,
    .destroy = release,
    .warm = warm,
    .release = release,
    .measure = measure,
};
