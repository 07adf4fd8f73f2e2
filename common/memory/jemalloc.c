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
    /* jemalloc will not split an extent for a slab that is under 1/64 of its size. So most of the
     * reserve is made of the objects' own slabs, and one modest extent serves the other sizes. */
    SMALL_PIECE = 48,
    LARGE_PIECE = 192 * 1024,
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

static void **take_pieces(size_t bytes, size_t size)
{
    void **last = NULL;
    for (void **piece; bytes >= size && (piece = mallocx(size, 0)); bytes -= size) {
        memset(piece, 0, size);
        *piece = last;
        last = piece;
    }
    return last;
}

static void free_pieces(void **last, size_t size)
{
    for (void **next; last; last = next) {
        next = *last;
        sdallocx(last, size, 0);
    }
}

static void warm(void *state UNUSED, size_t bytes)
{
    size_t large = MIN(bytes / 8, LARGE_PIECE);
    void **extent = large > 0 ? take_pieces(large, MAX(large, SMALL_PIECE)) : NULL;
    free_pieces(take_pieces(bytes - large, SMALL_PIECE), SMALL_PIECE);
    free_pieces(extent, large);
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
