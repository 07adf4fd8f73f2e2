/* The calloc backend: one call of the C library's calloc() per allocation. It changes none of
 * malloc's settings, because those belong to the host program. */
#include "common/memory/memory.h"

#include <dlfcn.h>
#include <gnu/lib-names.h>
#include <malloc.h>
#include <stdalign.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>

enum {
    /* Too large for the bins that glibc never merges, too small for it to use mmap(). */
    WARM_PIECE = 4000,
    /* glibc considers trimming a thread's arena only when a chunk of 64 KiB or more is freed. */
    TRIM_TRIGGER = 80 * 1024,
};

struct piece {
    struct piece *next;
};

struct calloc_state {
    _Atomic(struct piece *) fences; /* See warm(). */
};

const char *fb_calloc_provider(void)
{
    Dl_info info;
    if (!dladdr(dlsym(RTLD_DEFAULT, "calloc"), &info) || !info.dli_fname)
        return "unknown";
    const char *slash = strrchr(info.dli_fname, '/');
    return slash ? slash + 1 : info.dli_fname;
}

static void *alloc_one(struct fb_layout layout)
{
    if (layout.alignment <= alignof(max_align_t))
        return calloc(1, layout.size);
    void *memory = aligned_alloc(layout.alignment, round_up(layout.size, layout.alignment));
    return memory ? memset(memory, 0, layout.size) : NULL;
}

static size_t alloc(void *state UNUSED, struct fb_group *group UNUSED, struct fb_layout layout,
                    void **memory, size_t count)
{
    size_t made = 0;
    while (made < count && (memory[made] = alloc_one(layout)))
        made++;
    return made;
}

static void free_many(void *state UNUSED, void *const *memory, size_t count,
                      struct fb_layout layout UNUSED)
{
    for (size_t i = 0; i < count; i++)
        free(memory[i]);
}

static void free_pieces(struct piece *piece)
{
    for (struct piece *next; piece; piece = next) {
        next = piece->next;
        free(piece);
    }
}

/* Grows this thread's arena and frees all but the last piece, which stays as a fence: without it
 * the free memory would reach the top of the arena, and glibc would give it straight back. */
static void warm(void *opaque, size_t bytes)
{
    struct calloc_state *state = opaque;
    struct piece *last = NULL;
    for (size_t i = 0; i < bytes / WARM_PIECE; i++) {
        struct piece *piece = malloc(WARM_PIECE);
        if (!piece)
            break;
        piece->next = last;
        last = piece;
    }
    if (!last)
        return;
    free_pieces(last->next);
    last->next = state->fences;
    while (!atomic_compare_exchange_weak(&state->fences, &last->next, last))
        continue;
}

static void release(void *state UNUSED)
{
    /* malloc_trim() returns the free pages inside every arena, but shrinks only the main arena's
     * top. Freeing a large chunk makes glibc shrink the top of this thread's arena too. */
    malloc_trim(0);
    void *volatile trigger = malloc(TRIM_TRIGGER);
    free(trigger);
}

static bool create(void **state, const struct fb_heap_options *options UNUSED,
                   struct fb_error *error)
{
    /* Where another malloc has replaced glibc's, as under ASan, glibc's allocator is initialised
     * only by the first malloc_trim(). If two threads make that call at once, glibc aborts when
     * they exit. So the first call is made here. */
    if (strcmp(fb_calloc_provider(), LIBC_SO) != 0)
        malloc_trim(0);
    *state = calloc(1, sizeof(struct calloc_state));
    return *state || fb_fail_memory(error);
}

static void destroy(void *opaque)
{
    struct calloc_state *state = opaque;
    free_pieces(state->fences);
    free(state);
    release(NULL);
}

/* These figures are left out of `measure` because they are slow: mallinfo2() locks each arena and
 * walks its free lists. It knows nothing of an allocator that has been preloaded. */
static void inspect(void *state UNUSED, struct fb_heap_stats *stats, struct fb_buffer *details)
{
    if (strcmp(fb_calloc_provider(), LIBC_SO) != 0) {
        if (details)
            fb_buffer_printf(details, "  calloc() comes from %s, and not from glibc.\n",
                             fb_calloc_provider());
        return;
    }
    struct mallinfo2 info = mallinfo2();
    stats->held_bytes = MAX(stats->live_bytes, info.arena + info.hblkhd);
    stats->wasted_bytes = info.fordblks;
    if (details)
        fb_buffer_printf(
            details,
            "  glibc, for the whole process: %zu KiB in use, and %zu KiB free in %zu chunks.\n"
            "  It counts free pages as held even after they have gone back to the system.\n",
            (info.uordblks + info.hblkhd) / KIB, info.fordblks / KIB, info.ordblks + info.smblks);
}

const struct fb_backend fbi_calloc_backend = {
    .name = "calloc",
    .uses_malloc = true,
    .alloc = alloc,
    .free = free_many,
    .create = create,
    .destroy = destroy,
    .warm = warm,
    .release = release,
    .inspect = inspect,
};
