/* report.h - `bench report`: the benchmarks that compare backends on one world, and a verdict. */
#ifndef SERVER_LAB_REPORT_H
#define SERVER_LAB_REPORT_H

#include "server/lab/bench.h"

#define REPORT_DEFAULT_OUTPUT "report.html"
enum { REPORT_MOST_REPEATS = 100 };

struct report_plan {
    const char *map;    /* To load and to enter, or NULL for the largest. */
    const char *output; /* The HTML file. It is replaced whole, or not at all. */
    bool quick;         /* Too few samples for reliable figures. */
    long repeat;        /* Multiplies each number of samples. */
};

/* Writes the HTML file and prints the verdict. A benchmark that the world cannot support is left
 * out, with a note. */
bool bench_report(struct bench *bench, const struct report_plan *plan, struct fb_error *error);

#endif
