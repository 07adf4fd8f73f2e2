/* heap_totals.h - the figures of several heaps that live side by side. Any thread.
 *
 * glibc and jemalloc report what they hold for the whole process. So the heaps on one of those
 * share one figure, which is given for the first of them and must not be counted again. */
#ifndef COMMON_MEMORY_HEAP_TOTALS_H
#define COMMON_MEMORY_HEAP_TOTALS_H

#include <firebreak/heap.h>

/* Corrects `stats`, the figures of `heaps[index]`, for the other heaps. Returns false if an earlier
 * heap has the figures for held and wasted bytes, and then sets both to 0. Otherwise sets `*live`
 * to the live bytes that those two figures go with. */
bool fbi_heap_share_figures(struct fb_heap *const *heaps, size_t count, size_t index,
                            struct fb_heap_stats *stats, size_t *live);

#endif
