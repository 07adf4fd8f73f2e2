/* support_same.h - comparing two maps in full. It needs no Check, so the corpus and the fuzzers use
 * it too. */
#ifndef TEST_UNIT_SUPPORT_SAME_H
#define TEST_UNIT_SUPPORT_SAME_H

#include <firebreak/map.h>

/* Names the first thing in which they differ, or returns NULL. Their archetypes may be two readings
 * of one file. */
const char *map_difference(const struct fb_map *a, const struct fb_map *b);

#endif
