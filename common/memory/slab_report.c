/* Looking into a slab: its live objects, and its figures. */
#include "common/memory/slab.h"

struct visitor {
    const struct fb_slab *slab;
    void (*visit)(void *context, void *object);
    void *context;
};

static void visit_if_live(void *context, void *object)
{
    const struct visitor *visitor = context;
    if (fb_slab_tag(visitor->slab, object) != 0)
        visitor->visit(visitor->context, object);
}

void fb_slab_each(struct fb_slab *slab, void (*visit)(void *context, void *object), void *context)
{
    const struct slab *whole = slab_of(slab);
    struct visitor visitor = {slab, visit, context};
    if (whole->pool)
        fbi_slab_pool_each(whole->pool, visit_if_live, &visitor);
    for (const struct slab_heap *heap = whole->heaps; heap; heap = heap->next)
        for (size_t i = 0; i < heap->objects.capacity; i++)
            if (heap->objects.slots[i])
                visit_if_live(&visitor, heap->objects.slots[i]);
}

struct fb_slab_stats fb_slab_measure(struct fb_slab *slab)
{
    const struct slab *whole = slab_of(slab);
    size_t live = whole->out - slab_ready_count(whole) - slab_freed_count(whole);
    struct fb_slab_stats stats = {
        .allocations = whole->tag_wraps * UINT32_MAX + slab->last_tag,
        .double_frees = whole->double_frees,
        .live_count = live,
        .peak_count = MAX(whole->peak_count, live),
        .held_bytes = whole->pool ? whole->pool->resident_bytes : 0,
    };
    for (const struct slab_heap *heap = whole->heaps; heap; heap = heap->next)
        stats.held_bytes +=
            fb_heap_measure(heap->heap).held_bytes + heap->objects.capacity * sizeof(void *);
    return stats;
}
