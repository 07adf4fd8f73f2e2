/* Summaries of samples, Student's t-test and a rank test. */
#include "server/lab/statistics/statistics.h"

#include "common/base/util.h"

#include <math.h>
#include <stdlib.h>

int stats_ascending(const void *left, const void *right)
{
    double a = *(const double *)left, b = *(const double *)right;
    return (a > b) - (a < b);
}

struct sample_summary stats_summarise(double *values, size_t count)
{
    qsort(values, count, sizeof *values, stats_ascending);
    struct sample_summary summary = {
        .n = count,
        .min = values[0],
        .max = values[count - 1],
        .median = (values[(count - 1) / 2] + values[count / 2]) / 2,
    };

    /* Tukey's outer fences. Fewer values than this have no quartiles to speak of, and values that
     * are nearly all the same need some room too. */
    enum { LEAST_FOR_FENCES = 5 };
    double lower = values[count / 4], upper = values[count - 1 - count / 4];
    double reach =
        count < LEAST_FOR_FENCES ? INFINITY : fmax(3 * (upper - lower), fabs(summary.median) / 20);
    summary.low_fence = lower - reach;
    summary.high_fence = upper + reach;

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

/* -------------------------------------------------------------------------------------------------
 * The rank test. Ranks are doubled, so that the mean rank of tied values is a whole number. */

/* Up to this many values in all, the test counts every way of choosing the ranks. */
enum { MOST_EXACT = 40, MOST_RANK_SUM = MOST_EXACT * (MOST_EXACT + 1) };

struct ranked {
    double value; /* First, for stats_ascending(). */
    bool is_other;
    size_t rank;
};

/* Returns the sum of the other set's ranks, and sets `*ties` to the usual correction. */
static double assign_ranks(struct ranked *all, size_t count, double *ties)
{
    double sum = 0;
    *ties = 0;
    qsort(all, count, sizeof *all, stats_ascending);
    for (size_t first = 0, end; first < count; first = end) {
        for (end = first + 1; end < count && all[end].value == all[first].value;)
            end++;
        *ties += pow((double)(end - first), 3) - (double)(end - first);
        for (size_t i = first; i < end; i++) {
            all[i].rank = first + 1 + end;
            sum += all[i].is_other ? (double)all[i].rank : 0;
        }
    }
    return sum;
}

/* The share of all choices of `chosen` ranks whose sum is at least `distance` from the usual. */
static double exact_chance(const struct ranked *all, size_t count, size_t chosen, double distance)
{
    double(*ways)[MOST_RANK_SUM + 1] = calloc(chosen + 1, sizeof *ways);
    if (!ways)
        return 1;
    ways[0][0] = 1;
    for (size_t i = 0; i < count; i++)
        for (size_t taken = MIN(i + 1, chosen); taken > 0; taken--)
            for (size_t sum = all[i].rank; sum <= MOST_RANK_SUM; sum++)
                ways[taken][sum] += ways[taken - 1][sum - all[i].rank];
    double far = 0, total = 0;
    for (size_t sum = 0; sum <= MOST_RANK_SUM; sum++) {
        total += ways[chosen][sum];
        far +=
            fabs((double)sum - (double)(chosen * (count + 1))) >= distance ? ways[chosen][sum] : 0;
    }
    free(ways);
    return far / total;
}

struct rank_test stats_rank_test(const double *baseline, size_t baseline_count, const double *other,
                                 size_t other_count)
{
    size_t count = baseline_count + other_count;
    struct ranked *all = calloc(count, sizeof *all);
    if (!all)
        return (struct rank_test){.p = 1, .share_higher = 0.5};
    for (size_t i = 0; i < count; i++)
        all[i] = (struct ranked){i < baseline_count ? baseline[i] : other[i - baseline_count],
                                 i >= baseline_count, 0};

    double n = (double)count, pairs = (double)baseline_count * (double)other_count, ties;
    double excess = assign_ranks(all, count, &ties) - (double)other_count * (n + 1);
    double variance = pairs / 12 * (n + 1 - ties / (n * (n - 1)));
    struct rank_test test = {.p = 1, .share_higher = 0.5 + excess / 2 / pairs};
    if (count <= MOST_EXACT)
        test.p = exact_chance(all, count, other_count, fabs(excess));
    else if (variance > 0)
        test.p = fmin(1, erfc((fabs(excess) / 2 - 0.5) / sqrt(2 * variance)));
    test.proven = test.p < 0.05;

    /* At best p is 2 over the number of orders that the sets can come in. With ties it can be half
     * of that. */
    double orders = 1;
    for (size_t i = 1; i <= MIN(baseline_count, other_count) && orders <= 40; i++)
        orders = orders * (double)(count + 1 - i) / (double)i;
    test.too_few = !test.proven && orders <= 40;
    free(all);
    return test;
}
