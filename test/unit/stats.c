/* The statistics that the benchmarks print. */
#include "test/unit/support.h"

#include "server/lab/statistics/statistics.h"

#include <math.h>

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

START_TEST(the_rank_test_has_the_textbook_values)
{
    /* Of the 252 ways to choose five of ten ranks, two are as extreme as this, and four as the
     * next. */
    const double low[] = {1, 2, 3, 4, 5}, high[] = {6, 7, 8, 9, 1e9}, mixed[] = {4.5, 7, 8, 9, 10};
    ck_assert_double_eq_tol(stats_rank_test(low, 5, high, 5).p, 2.0 / 252, 1e-12);
    ck_assert_double_eq_tol(stats_rank_test(mixed, 5, low, 5).p, 4.0 / 252, 1e-12);
    ck_assert_double_eq_tol(stats_rank_test(mixed, 5, low, 5).share_higher, 1.0 / 25, 1e-12);
    ck_assert(!stats_rank_test(low, 3, high, 3).proven);
    ck_assert_double_eq(stats_rank_test(low, 5, low, 5).p, 1);
}
END_TEST

/* One more value takes the test from counting to the normal distribution. */
START_TEST(the_rank_test_for_many_values_agrees_with_the_exact_one)
{
    double a[21], b[20], same[21] = {0};
    for (int i = 0; i < 21; i++)
        a[i] = i < 20 ? floor(i / 2.0) : 4.5;
    for (int i = 0; i < 20; i++)
        b[i] = floor(i / 2.0) + 2;
    double exact = stats_rank_test(a, 20, b, 20).p;
    ck_assert(exact > 0.03 && exact < 0.08);
    ck_assert_double_eq_tol(stats_rank_test(a, 21, b, 20).p, exact, 0.01);
    ck_assert_double_eq(stats_rank_test(same, 21, same, 21).p, 1);
}
END_TEST

Suite *stats_suite(void)
{
    TCase *tests;
    Suite *suite = new_suite("stats", NULL, NULL, &tests);
    tcase_add_test(tests, a_summary_has_the_textbook_values);
    tcase_add_test(tests, a_difference_agrees_with_a_published_one);
    tcase_add_test(tests, noise_and_single_samples_prove_nothing);
    tcase_add_test(tests, the_rank_test_has_the_textbook_values);
    tcase_add_test(tests, the_rank_test_for_many_values_agrees_with_the_exact_one);
    return suite;
}
