/* survey.h - the whole set of benchmarks on one world, and the conclusion that they allow. */
#ifndef SERVER_LAB_SURVEY_H
#define SERVER_LAB_SURVEY_H

#include "server/lab/bench.h"

struct survey_plan {
    const char *map;    /* To load and to enter, or NULL for the largest. */
    const char *output; /* The page. It is replaced whole, or not at all. */
    bool quick;         /* Few samples, which shows that it all runs and little more. */
};

/* Writes the page and prints the verdict. A benchmark that the world cannot support is left out,
 * with a note. */
bool bench_survey(struct bench *bench, const struct survey_plan *plan, struct fb_error *error);

#endif
