/* walk.h - what a tick costs with a crowd of players walking the outdoors. */
#ifndef SERVER_LAB_WALK_H
#define SERVER_LAB_WALK_H

#include "server/lab/bench.h"

struct walk_plan {
    long players[16];
    size_t crowds;
    long seconds, monsters;
    bool graphical;
};

bool bench_walk(struct bench *bench, const struct walk_plan *plan, struct fb_error *error);

#endif
