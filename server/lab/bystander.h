/* bystander.h - how long other players wait for their answers while one enters a large map. */
#ifndef SERVER_LAB_BYSTANDER_H
#define SERVER_LAB_BYSTANDER_H

#include "server/lab/bench.h"

struct bystander_plan {
    const char *map; /* NULL for the largest. */
    long runs;
};

/* Measures each backend, and prints the comparison. */
bool bench_bystander(struct bench *bench, const struct bystander_plan *plan,
                     struct fb_error *error);

#endif
