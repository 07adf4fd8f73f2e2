/* statistics.h - summaries of samples, and Student's t-test between two of them. */
#ifndef SERVER_LAB_STATISTICS_STATISTICS_H
#define SERVER_LAB_STATISTICS_STATISTICS_H

#include <stdbool.h>
#include <stddef.h>

struct summary {
    size_t n;
    double min, max, median, mean;
    double stddev; /* The sample's, which divides by n - 1. Zero for a single value. */
};

/* Sorts `values`, of which there is at least one. */
struct summary stats_summarise(double *values, size_t count);

/* The least of the sorted values that `fraction` of them do not exceed. */
double stats_percentile(const double *sorted, size_t count, double fraction);

/* The difference between two means. A margin is half the width of a 95% confidence interval. */
struct difference {
    double absolute, absolute_margin;

    /* The margin also carries the baseline's own uncertainty. Against a mean of 0 they are NaN. */
    double percent, percent_margin;
    double pooled_stddev;
    bool proven;
};

/* With fewer than three values in all, nothing is proven and the margins are zero. */
struct difference stats_compare(const struct summary *baseline, const struct summary *other);

#endif
