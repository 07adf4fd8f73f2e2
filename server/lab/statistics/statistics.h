/* statistics.h - summaries of samples, and two tests of whether two of them differ. */
#ifndef SERVER_LAB_STATISTICS_STATISTICS_H
#define SERVER_LAB_STATISTICS_STATISTICS_H

#include <stdbool.h>
#include <stddef.h>

struct sample_summary {
    size_t n;
    double min, max, median, mean;
    double stddev; /* The sample's, which divides by n - 1. Zero for a single value. */
    double low_fence, high_fence; /* A value beyond these is an outlier. */
};

/* Orders doubles for qsort(). */
int stats_ascending(const void *left, const void *right);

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

/* Mann and Whitney's test, two-sided. It goes by the order of the values alone, so an outlier
 * counts for no more than any other value. */
struct rank_test {
    double p;
    double share_higher; /* Of the pairs of values, those in which the other is the higher. */
    bool proven;         /* At 95% confidence. */
    bool too_few;        /* No values could prove anything, with so few of them. */
};

/* Each set has at least one value. If memory runs out, nothing is proven. */
struct rank_test stats_rank_test(const double *baseline, size_t baseline_count, const double *other,
                                 size_t other_count);

#endif
