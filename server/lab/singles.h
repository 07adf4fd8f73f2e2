/* singles.h - the part of `bench alloc` that takes one object at a time: the pool against glibc,
 * jemalloc and mimalloc called directly, and the slab against a plain free list. */
#ifndef SERVER_LAB_SINGLES_H
#define SERVER_LAB_SINGLES_H

#include "server/lab/bench.h"

/* Adds the lists `singles` and `footprints` to the measurement. A peer that is not installed is
 * left out. */
bool singles_measure(const struct config *config, long runs, bool quick, json_t *measurement,
                     struct fb_error *error);

void singles_print(const json_t *measurement);

#endif
