/* load_criteria.h - the budget and the baseline that `bench load` passes or fails by. */
#ifndef SERVER_LAB_LOAD_CRITERIA_H
#define SERVER_LAB_LOAD_CRITERIA_H

#include "server/lab/load.h"

/* All zeroes lets everything pass. */
struct load_criteria {
    double budget_us; /* For each median, or 0 for none. */
    long tolerance;   /* Percent. A regression counts if it is proven to be larger than this. */
    const char *baseline_path;
    json_t *baseline;
};

/* Reads a time such as `2ms` or `250us`. Fails with FB_INVALID. */
bool load_criteria_set_budget(struct load_criteria *criteria, const char *text,
                              struct fb_error *error);

/* Reads a saved measurement, and borrows `path`. Fails with FB_INVALID unless its loads were of the
 * kind that are planned. Close the criteria even then. */
bool load_criteria_set_baseline(struct load_criteria *criteria, const char *path,
                                const struct load_plan *plan, struct fb_error *error);
void load_criteria_close(struct load_criteria *criteria);

/* Adds a list of `failures` to a measurement from load_measure(), each with its `kind`, `map`,
 * `label` and `message`. Returns false, with FB_INVALID, only if the baseline can judge none of
 * it. */
bool load_criteria_judge(const struct load_criteria *criteria, json_t *measurement,
                         struct fb_error *error);

/* Says on standard error what was found, and returns whether the measurement passed. */
bool load_criteria_announce(const struct load_criteria *criteria, const json_t *measurement);

#endif
