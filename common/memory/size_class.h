/* size_class.h - the sizes of the pool's slots, by which every heap also sorts its counts.
 *
 * They go in steps of 16 up to 128, and then in four steps to each doubling, which wastes less than
 * a fifth. A multiple of 32 or 64 always lands in a class that is a multiple too, and blocks are
 * aligned, so alignment costs nothing but the rounding. */
#ifndef COMMON_MEMORY_SIZE_CLASS_H
#define COMMON_MEMORY_SIZE_CLASS_H

#include <firebreak/heap.h>

#include "common/base/util.h"

enum {
    SMALLEST_SLOT = 16,
    FINE_CLASSES = 8,
    FINE_LIMIT = 128,
    LARGEST_SLOT = 4096,
    SLOT_CLASSES = FB_SIZE_CLASSES - 1, /* Which is also the class of everything larger. */
};

static inline unsigned class_of(struct fb_layout layout)
{
    size_t size = round_up(layout.size, layout.alignment);
    if (size <= FINE_LIMIT)
        return (unsigned)(size - 1) / SMALLEST_SLOT;
    if (size > LARGEST_SLOT)
        return SLOT_CLASSES;
    unsigned log = 63 - (unsigned)__builtin_clzll(size - 1);
    return FINE_CLASSES + (log - 7) * 4 + (unsigned)((size - 1) >> (log - 2)) % 4;
}

static inline uint32_t size_of_class(unsigned size_class)
{
    if (size_class < FINE_CLASSES)
        return (size_class + 1) * SMALLEST_SLOT;
    unsigned coarse = size_class - FINE_CLASSES;
    return (5 + coarse % 4) << (5 + coarse / 4);
}

#endif
