/* size_class.h - the sizes of the pool's slots, by which every heap also sorts its counts.
 *
 *   up to 256 bytes   steps of 16
 *   up to 4096        16 steps to each doubling, which wastes less than a sixteenth
 *
 * A multiple of 32 or 64 always lands in a class that is a multiple too, and blocks are aligned, so
 * alignment costs nothing but the rounding. */
#ifndef COMMON_MEMORY_SIZE_CLASS_H
#define COMMON_MEMORY_SIZE_CLASS_H

#include <firebreak/heap.h>

#include "common/base/util.h"

enum {
    SMALLEST_SLOT = 16,
    LARGEST_TINY =
        64, /* Four stores zero such a slot, which is less than a call of memset() costs. */
    LARGEST_SMALL = 256,
    LARGEST_SLOT = 4096,

    TINY_CLASSES = LARGEST_TINY / SMALLEST_SLOT,
    SMALL_CLASSES = LARGEST_SMALL / SMALLEST_SLOT,
    SLOT_CLASSES = SMALL_CLASSES + 4 * 16, /* Which is also the class of everything larger. */
};

/* The size, rounded up to the alignment, less 1. */
static inline uint32_t last_byte_of(struct fb_layout layout)
{
    return (layout.size - 1) | (layout.alignment - 1);
}

static inline unsigned class_of(struct fb_layout layout)
{
    size_t last = last_byte_of(layout);
    if (LIKELY(last < LARGEST_SMALL))
        return (unsigned)last / SMALLEST_SLOT;
    if (last >= LARGEST_SLOT)
        return SLOT_CLASSES;
    unsigned log = 63 - (unsigned)__builtin_clzll(last);
    return (log - 8) * 16 + (unsigned)(last >> (log - 4));
}

static inline uint32_t size_of_class(unsigned size_class)
{
    return size_class < SMALL_CLASSES ? (size_class + 1) * SMALLEST_SLOT
                                      : (17 + size_class % 16) << (3 + size_class / 16);
}

/* The row of fb_heap_classes() that a class counts toward. Above 128 bytes there are four rows to
 * each doubling. */
static inline unsigned row_of_class(unsigned size_class)
{
    return size_class < 8 ? size_class : size_class < 16 ? 4 + size_class / 2 : 8 + size_class / 4;
}

_Static_assert(8 + SLOT_CLASSES / 4 == FB_SIZE_CLASSES - 1,
               "the last row is for what is larger than a slot");

#endif
