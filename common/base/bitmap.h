/* bitmap.h - ranges of bits in an array of words. A range is from `first` up to, but not including,
 * `end`. */
#ifndef COMMON_BASE_BITMAP_H
#define COMMON_BASE_BITMAP_H

#include "common/base/util.h"

#include <stdbool.h>

static inline bool bit_is_set(const uint64_t *words, size_t index)
{
    return words[index / 64] & bit(index);
}

/* Whether every bit of the range is set. That is true of an empty range. */
static inline bool bits_are_set(const uint64_t *words, size_t first, size_t end)
{
    for (size_t at = first; at < end; at = (at | 63) + 1) {
        uint64_t wanted = UINT64_MAX << at % 64;
        if (end - at < 64 - at % 64)
            wanted &= bit(end) - 1;
        if (~words[at / 64] & wanted)
            return false;
    }
    return true;
}

/* The first bit of a range that has `value`, or `end` if none has. */
static inline size_t bits_find(const uint64_t *words, size_t first, size_t end, bool value)
{
    for (size_t at = first; at < end; at = (at | 63) + 1) {
        uint64_t found = (value ? words[at / 64] : ~words[at / 64]) >> at % 64;
        if (found)
            return MIN(at + lowest_bit(found), end);
    }
    return end;
}

#endif
