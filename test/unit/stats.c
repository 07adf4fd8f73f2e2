/* The statistics that the benchmarks print. */
#include "test/unit/support.h"

#include "server/lab/statistics/statistics.h"

START_TEST(a_summary_has_the_textbook_values)
{
    double values[] = {9, 2, 4, 4, 5, 4, 7, 5};
    struct sample_summary summary = stats_summarise(values, COUNT_OF(values));
    ck_assert_uint_eq(summary.n, 8);
    ck_assert_double_eq(summary.min, 2);
    ck_assert_double_eq(summary.max, 9);
    ck_assert_double_eq(summary.median, 4.5);
    ck_assert_double_eq(summary.mean, 5);
    ck_assert_double_eq_tol(summary.stddev, 2.13809, 1e-5);
    ck_assert_double_eq(stats_percentile(values, COUNT_OF(values), 0.75), 5);
    ck_assert_double_eq(stats_percentile(values, COUNT_OF(values), 0.99), 9);
}
END_TEST

/* Crossfire's developers published this comparison, as ministat printed it. */
START_TEST(a_difference_agrees_with_a_published_one)
{
    struct sample_summary before = {.n = 10, .mean = 17148.7, .stddev = 579.95633};
    struct sample_summary after = {.n = 10, .mean = 19021.9, .stddev = 1033.7963};
    struct difference difference = stats_compare(&before, &after);
    ck_assert(difference.proven);
    ck_assert_double_eq_tol(difference.absolute, 1873.2, 1e-6);
    ck_assert_double_eq_tol(difference.absolute_margin, 787.548, 1e-3);
    ck_assert_double_eq_tol(difference.pooled_stddev, 838.178, 1e-3);
    ck_assert_double_eq_tol(difference.percent, 10.9233, 1e-4);
    ck_assert_double_eq_tol(difference.percent_margin, 4.71741, 1e-5);
}
END_TEST

START_TEST(noise_and_single_samples_prove_nothing)
{
    struct sample_summary a = {.n = 5, .mean = 100, .stddev = 10},
                          b = {.n = 5, .mean = 110, .stddev = 10};
    ck_assert(!stats_compare(&a, &b).proven);
    a.n = b.n = 1;
    a.stddev = b.stddev = 0;
    ck_assert(!stats_compare(&a, &b).proven);
}
END_TEST

Suite *stats_suite(void)
{
    TCase *tests;
    Suite *suite = new_suite("stats", NULL, NULL, &tests);
    tcase_add_test(tests, a_summary_has_the_textbook_values);
    tcase_add_test(tests, a_difference_agrees_with_a_published_one);
    tcase_add_test(tests, noise_and_single_samples_prove_nothing);
    return suite;
}
