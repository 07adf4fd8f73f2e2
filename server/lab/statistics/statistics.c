#include "server/lab/statistics/statistics.h"

#include "common/base/util.h"

#include <math.h>
#include <stdlib.h>

static int ascending(const void *left, const void *right)
{
    double a = *(const double *)left, b = *(const double *)right;
    return (a > b) - (a < b);
}

struct sample_summary stats_summarise(double *values, size_t count)
{
    qsort(values, count, sizeof *values, ascending);
    struct sample_summary summary = {
        .n = count,
        .min = values[0],
        .max = values[count - 1],
        .median = (values[(count - 1) / 2] + values[count / 2]) / 2,
    };
    for (size_t i = 0; i < count; i++)
        summary.mean += values[i];
    summary.mean /= (double)count;

    double squares = 0;
    for (size_t i = 0; i < count; i++)
        squares += (values[i] - summary.mean) * (values[i] - summary.mean);
    summary.stddev = count > 1 ? sqrt(squares / (double)(count - 1)) : 0;
    return summary;
}

double stats_percentile(const double *sorted, size_t count, double fraction)
{
    size_t rank = (size_t)ceil(fraction * (double)count);
    return sorted[MAX(rank, 1) - 1];
}

/* The two-sided 95% point of Student's t, to the three decimals of the printed tables. */
static double student_t(size_t freedom)
{
    static const double table[] = {12.706, 4.303, 3.182, 2.776, 2.571,
                                   2.447,  2.365, 2.306, 2.262, 2.228};
    if (freedom <= COUNT_OF(table))
        return table[freedom - 1];

    /* From here on, Fisher's expansion about the normal distribution is as good. */
    double v = (double)freedom;
    double t = 1.959964 + (2.372271 + (2.822499 + (2.555850 + 1.589534 / v) / v) / v) / v;
    return round(t * 1000) / 1000;
}

struct difference stats_compare(const struct sample_summary *baseline,
                                const struct sample_summary *other)
{
    struct difference difference = {.absolute = other->mean - baseline->mean};
    double ratio = baseline->mean != 0 ? other->mean / baseline->mean : NAN;
    difference.percent = 100 * (ratio - 1);
    size_t freedom = baseline->n + other->n - 2;
    if (freedom == 0)
        return difference;

    double baseline_squares = (double)(baseline->n - 1) * baseline->stddev * baseline->stddev;
    double other_squares = (double)(other->n - 1) * other->stddev * other->stddev;
    double reach = student_t(freedom) * sqrt(1 / (double)baseline->n + 1 / (double)other->n);
    difference.pooled_stddev = sqrt((baseline_squares + other_squares) / (double)freedom);
    difference.absolute_margin = reach * difference.pooled_stddev;
    difference.percent_margin =
        100 * reach / fabs(baseline->mean) *
        sqrt((baseline_squares * ratio * ratio + other_squares) / (double)freedom);
    difference.proven = fabs(difference.absolute) > difference.absolute_margin;
    return difference;
}
