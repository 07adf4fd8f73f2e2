/* walk.h - what a tick costs with a crowd of players walking the outdoors. */
#ifndef SERVER_LAB_WALK_H
#define SERVER_LAB_WALK_H

#include "server/lab/bench.h"

struct walk_plan {
    long players[16];
    size_t player_counts; /* How many entries of `players` are in use. */
    long seconds, monsters;
    bool graphical;
};

/* Measures each number of players on each backend, and prints the comparison. */
bool bench_walk(struct bench *bench, const struct walk_plan *plan, struct fb_error *error);

#endif
