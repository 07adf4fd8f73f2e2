/* The jemalloc backend: one mallocx() per allocation.
 *
 * It uses only jemalloc's own names. The program is linked with the C library first, so malloc()
 * and calloc() stay glibc's, and memory from one allocator must never be passed to the other. */
#include "common/memory/memory.h"

#ifdef HAVE_JEMALLOC

#include <jemalloc/jemalloc.h>
#include <stdio.h>
#include <string.h>

#define QUOTE(text) #text
#define ARENA_CONTROL(arena, name) "arena." QUOTE(arena) "." name

enum {
    NATURAL_ALIGNMENT = 8,
    /* The sizes that warm() allocates. jemalloc will not split a free extent for a slab that is
     * under 1/64 of its size. So most of the reserve is faulted in as objects of 48 bytes, and one
     * modest extent serves the other sizes. */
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

/* Reads one of jemalloc's figures that is `size` bytes wide, or returns 0 if there is no such
 * figure. */
static unsigned long long FB_PRINTF(2, 3) figure(size_t size, const char *format, ...)
{
    char name[96];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(name, sizeof name, format, arguments);
    va_end(arguments);
    union {
        uint32_t narrow;
        uint64_t wide;
    } value = {.wide = 0};
    mallctl(name, &value, &size, NULL, 0);
    return size == sizeof value.narrow ? value.narrow : value.wide;
}

static void measure(void *state UNUSED, struct fb_heap_stats *stats)
{
    /* The statistics are a snapshot, which writing the epoch renews. */
    uint64_t epoch = 1;
    mallctl("epoch", NULL, NULL, &epoch, sizeof epoch);
    stats->held_bytes = figure(sizeof(size_t), "stats.resident");
    size_t active = figure(sizeof(size_t), "stats.active");
    stats->wasted_bytes = active - MIN(active, stats->live_bytes);
}

static void inspect(void *state UNUSED, struct fb_heap_stats *stats UNUSED,
                    struct fb_buffer *details)
{
    if (!details)
        return;
    const int all = MALLCTL_ARENAS_ALL;
    fb_buffer_printf(details, "  %12s %9s %7s %9s %11s %8s %8s\n", "jemalloc bin", "regions",
                     "slabs", "not full", "requests", "fills", "flushes");
    for (unsigned bin = 0; bin < figure(sizeof(unsigned), "arenas.nbins"); bin++) {
        unsigned long long requests =
            figure(sizeof(uint64_t), "stats.arenas.%d.bins.%u.nrequests", all, bin);
        unsigned long long slabs =
            figure(sizeof(size_t), "stats.arenas.%d.bins.%u.curslabs", all, bin);
        if (requests + slabs > 0)
            fb_buffer_printf(
                details, "  %12llu %9llu %7llu %9llu %11llu %8llu %8llu\n",
                figure(sizeof(size_t), "arenas.bin.%u.size", bin),
                figure(sizeof(size_t), "stats.arenas.%d.bins.%u.curregs", all, bin), slabs,
                figure(sizeof(size_t), "stats.arenas.%d.bins.%u.nonfull_slabs", all, bin), requests,
                figure(sizeof(uint64_t), "stats.arenas.%d.bins.%u.nfills", all, bin),
                figure(sizeof(uint64_t), "stats.arenas.%d.bins.%u.nflushes", all, bin));
    }
    fb_buffer_printf(details, "  %llu purges have returned %llu pages; %llu dirty pages wait.\n",
                     figure(sizeof(uint64_t), "stats.arenas.%d.dirty_npurge", all),
                     figure(sizeof(uint64_t), "stats.arenas.%d.dirty_purged", all),
                     figure(sizeof(size_t), "stats.arenas.%d.pdirty", all));
}

const struct fb_backend fbi_jemalloc_backend = {
    .name = "jemalloc",
    .alloc = alloc,
    .free = free_many,
    .destroy = release,
    .warm = warm,
    .release = release,
    .measure = measure,
    .inspect = inspect,
};

#endif
