/* size_class.h - the sizes of the pool's slots, by which every heap also sorts its counts.
 *
 *   up to 128 bytes   steps of 16
 *   up to 512         4 steps to each doubling, which wastes less than a fifth
 *   up to 4096        16 steps to each doubling, which wastes less than a sixteenth
 *
 * A group leaves a part-filled block in each class that it uses. So the middle sizes, of which a
 * map has a few, share classes. Sizes above those come in numbers when they are a host's own
 * objects, and there the rounding is what costs.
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
    LARGEST_SMALL = 128,
    LARGEST_MIDDLE = 512,
    LARGEST_SLOT = 4096,

    TINY_CLASSES = LARGEST_TINY / SMALLEST_SLOT,
    FIRST_MIDDLE_CLASS = LARGEST_SMALL / SMALLEST_SLOT,
    FIRST_BIG_CLASS = FIRST_MIDDLE_CLASS + 2 * 4,
    SLOT_CLASSES = FIRST_BIG_CLASS + 3 * 16, /* Which is also the class of everything larger. */
};

/* Counts the steps from 2^`from` up to `size`, where each doubling has 2^`bits` of them. */
static inline unsigned steps_up_to(size_t size, unsigned from, unsigned bits)
{
    unsigned log = 63 - (unsigned)__builtin_clzll(size - 1);
    return ((log - from - 1) << bits) + (unsigned)((size - 1) >> (log - bits));
}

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
    if (last < LARGEST_MIDDLE)
        return FIRST_MIDDLE_CLASS + steps_up_to(last + 1, 7, 2);
    return last < LARGEST_SLOT ? FIRST_BIG_CLASS + steps_up_to(last + 1, 9, 4) : SLOT_CLASSES;
}

static inline uint32_t size_of_class(unsigned size_class)
{
    if (size_class < FIRST_MIDDLE_CLASS)
        return (size_class + 1) * SMALLEST_SLOT;
    unsigned middle = size_class - FIRST_MIDDLE_CLASS, big = size_class - FIRST_BIG_CLASS;
    return size_class < FIRST_BIG_CLASS ? (5 + middle % 4) << (5 + middle / 4)
                                        : (17 + big % 16) << (5 + big / 16);
}

/* The row of fb_heap_classes() that a class counts toward. Each row has four of the big classes. */
static inline unsigned row_of_class(unsigned size_class)
{
    return size_class < FIRST_BIG_CLASS ? size_class
                                        : FIRST_BIG_CLASS + (size_class - FIRST_BIG_CLASS) / 4;
}

_Static_assert(FIRST_BIG_CLASS + (SLOT_CLASSES - FIRST_BIG_CLASS) / 4 == FB_SIZE_CLASSES - 1,
               "the last row is for what is larger than a slot");

#endif
