/* A slab, as text for an operator. */
#include "common/base/text.h"
#include "common/memory/backends.h"
#include "common/memory/slab.h"

#include <inttypes.h>

/* A heap still has the objects that were freed in this tick. */
static size_t count_live(const struct slab *slab, const struct slab_heap *heap)
{
    size_t count = heap->objects.count;
    for (size_t i = 0; i < slab_freed_count(slab); i++)
        count -= fbi_address_set_has(&heap->objects, slab->freed_base[i]);
    return count;
}

static void list_draining(const struct fb_backend *backend, size_t count, struct fb_buffer *out)
{
    if (count > 0)
        fb_buffer_printf(out, "Draining: %s still has %zu of these objects.\n", backend->name,
                         count);
}

void fb_slab_report(struct fb_slab *slab, struct fb_buffer *out)
{
    const struct slab *whole = slab_of(slab);
    struct fb_slab_stats stats = fb_slab_measure(slab);
    const struct fb_backend *backend =
        whole->current ? fb_heap_backend(whole->current->heap) : &fbi_pool_backend;
    size_t size = whole->layout.size;
    fb_buffer_printf(out, "%-9s %11s %10s %10s %10s %10s\n", "backend", "objects", "live", "peak",
                     "held", "reserve");
    fb_buffer_printf(out, "%-9s %11zu %10s %10s %10s %10s\n", backend->name, stats.live_count,
                     fbi_text_bytes(stats.live_count * size).text,
                     fbi_text_bytes(stats.peak_count * size).text,
                     fbi_text_bytes(stats.held_bytes).text,
                     fbi_text_bytes(whole->is_checked ? 0 : whole->settings.heap.reserve).text);

    size_t in_pool = stats.live_count;
    for (const struct slab_heap *heap = whole->heaps; heap; heap = heap->next) {
        size_t count = count_live(whole, heap);
        in_pool -= count;
        if (heap != whole->current)
            list_draining(fb_heap_backend(heap->heap), count, out);
    }
    if (whole->current)
        list_draining(&fbi_pool_backend, in_pool, out);

    if (stats.double_frees > 0)
        fb_buffer_printf(out, "Double frees: %" PRIu64 ".\n", stats.double_frees);
    if (whole->is_checked && whole->settings.backend != backend)
        fb_buffer_printf(out, "A memory checker is watching, so %s is used in place of %s.\n",
                         backend->name, whole->settings.backend->name);
}
