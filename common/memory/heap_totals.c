#include "common/memory/heap_totals.h"

#include "common/base/util.h"
#include "common/memory/backends.h"

bool fbi_heap_share_figures(struct fb_heap *const *heaps, size_t count, size_t index,
                            struct fb_heap_stats *stats, size_t *live)
{
    const struct fb_backend *backend = fb_heap_backend(heaps[index]);
    bool is_jemalloc = backend == fb_backend_find("jemalloc");
    *live = stats->live_bytes;
    if (!is_jemalloc && backend != &fbi_calloc_backend)
        return true;

    for (size_t i = 0; i < count; i++) {
        if (i == index || fb_heap_backend(heaps[i]) != backend)
            continue;
        if (i < index) {
            stats->held_bytes = stats->wasted_bytes = 0;
            return false;
        }
        *live += fb_heap_measure(heaps[i]).live_bytes;
    }

    /* jemalloc's waste is its active bytes less this heap's, so it took in the other heaps'. */
    if (is_jemalloc)
        stats->wasted_bytes -= MIN(stats->wasted_bytes, *live - stats->live_bytes);
    stats->held_bytes = MAX(stats->held_bytes, *live);
    return true;
}

struct fb_heap_stats fb_heap_measure_all(struct fb_heap *const *heaps, size_t count)
{
    struct fb_heap_stats total = {0};
    for (size_t i = 0, live; i < count; i++) {
        struct fb_heap_stats stats = fb_heap_measure(heaps[i]);
        fbi_heap_share_figures(heaps, count, i, &stats, &live);
        total.allocations += stats.allocations;
        total.live_count += stats.live_count;
        total.live_bytes += stats.live_bytes;
        total.peak_bytes += stats.peak_bytes;
        total.wasted_bytes += stats.wasted_bytes;
        total.held_bytes += stats.held_bytes;
        total.cache_hits += stats.cache_hits;
        total.cache_refills += stats.cache_refills;
        total.cache_flushes += stats.cache_flushes;
    }
    return total;
}
