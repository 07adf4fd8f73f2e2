/* gate.h - the latency test as a pass or a fail, for continuous integration. */
#ifndef SERVER_LAB_GATE_H
#define SERVER_LAB_GATE_H

#include "server/lab/load.h"

/* All zeroes lets everything pass. */
struct gate {
    double budget_us; /* For each median, or 0 for none. */
    long tolerance;   /* Percent. A regression counts if it is proven to be larger than this. */
    const char *baseline_path;
    json_t *baseline;
};

/* Reads a time such as `2ms` or `250us`. Fails with FB_INVALID. */
bool gate_set_budget(struct gate *gate, const char *text, struct fb_error *error);

/* Reads a saved report, and borrows `path`. Fails with FB_INVALID unless its loads were of the kind
 * that are planned. Close the gate even then. */
bool gate_set_baseline(struct gate *gate, const char *path, const struct load_plan *plan,
                       struct fb_error *error);
void gate_close(struct gate *gate);

/* Adds a list of `failures` to a report of load_measure()'s, each with its `kind`, `map`, `label`
 * and `message`. Returns false, with FB_INVALID, only if the baseline can judge none of it. */
bool gate_judge(const struct gate *gate, json_t *report, struct fb_error *error);

/* Says on standard error what was found, and returns whether the report passed. */
bool gate_announce(const struct gate *gate, const json_t *report);

#endif
