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

/* The bits of a range that lie in the same word as its first. */
static inline uint64_t bits_in_word(size_t first, size_t end)
{
    uint64_t bits = UINT64_MAX << first % 64;
    return end - first < 64 - first % 64 ? bits & (bit(end) - 1) : bits;
}

/* Whether every bit of the range is set. That is true of an empty range. */
static inline bool bits_are_set(const uint64_t *words, size_t first, size_t end)
{
    for (size_t at = first; at < end; at = (at | 63) + 1)
        if (~words[at / 64] & bits_in_word(at, end))
            return false;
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

/* Gives every bit of a range the `value`. Returns how many changed. */
static inline size_t bits_assign(uint64_t *words, size_t first, size_t end, bool value)
{
    size_t changed = 0;
    for (size_t at = first; at < end; at = (at | 63) + 1) {
        uint64_t wrong = (value ? ~words[at / 64] : words[at / 64]) & bits_in_word(at, end);
        words[at / 64] ^= wrong;
        changed += (size_t)__builtin_popcountll(wrong);
    }
    return changed;
}

#endif
