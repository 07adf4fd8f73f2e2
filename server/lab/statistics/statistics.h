/* statistics.h - summaries of samples, and Student's t-test between two of them. */
#ifndef SERVER_LAB_STATISTICS_STATISTICS_H
#define SERVER_LAB_STATISTICS_STATISTICS_H

#include <stdbool.h>
#include <stddef.h>

struct sample_summary {
    size_t n;
    double min, max, median, mean;
    double stddev; /* The sample's, which divides by n - 1. Zero for a single value. */
};

/* Sorts `values`, of which there is at least one. */
struct sample_summary stats_summarise(double *values, size_t count);

/* The least of the sorted values that `fraction` of them do not exceed. */
double stats_percentile(const double *sorted, size_t count, double fraction);

/* The difference between two means. A margin is half the width of a 95% confidence interval. */
struct difference {
    double absolute, absolute_margin;

    /* The relative difference, and its margin, which includes the baseline's own uncertainty. Both
     * are NaN if the baseline's mean is 0. */
    double percent, percent_margin;
    double pooled_stddev;
    bool proven;
};

/* With fewer than three values in all, nothing is proven and the margins are zero. */
struct difference stats_compare(const struct sample_summary *baseline,
                                const struct sample_summary *other);

#endif
