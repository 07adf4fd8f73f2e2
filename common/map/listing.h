/* listing.h - objects as rows, with their kinds numbered. A host's table and a compiled copy are
 * both made from this. One thread at a time. */
#ifndef COMMON_MAP_LISTING_H
#define COMMON_MAP_LISTING_H

#include <firebreak/rows.h>

#include "common/base/array.h"

struct listed_kind {
    const struct fb_kind *kind; /* Borrowed from the map. */
    size_t rows;
};

struct kind_slot {
    const struct fb_kind *kind; /* NULL if the slot is free. */
    uint32_t number;
};

/* All zeroes is an empty listing. The caller may truncate `rows`, and the kinds then keep their
 * numbers. */
struct listing {
    ARRAY(struct fb_row) rows;
    ARRAY(struct listed_kind) kinds; /* In the order in which they were met. */
    struct kind_slot *slots;         /* A hash table of `kinds`, at most a quarter full. */
    size_t slot_count;
};

/* Appends a row for each of the objects, followed by the rows of what it holds. None may be a tail.
 * Returns false if memory ran out, and the listing is then only fit to be freed. */
bool fbi_listing_add(struct listing *listing, struct fb_object *const *objects, size_t count);

void fbi_listing_free(struct listing *listing);

#endif
