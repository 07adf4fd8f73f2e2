/* levels.h - whether the levels of random dungeons leave anything behind once they have reset. */
#ifndef SERVER_LAB_LEVELS_H
#define SERVER_LAB_LEVELS_H

#include "server/lab/bench.h"

/* Makes, changes and resets `count` levels on the first backend, and prints what is left. */
bool bench_levels(struct bench *bench, long count, struct fb_error *error);

#endif
