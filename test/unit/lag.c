/* The record of what ticks cost. */
#include "test/unit/support.h"

#include "server/base/lag.h"

#define MS INT64_C(1000000)

static struct lag lag;

static void setup(void)
{
    lag = (struct lag){0};
}

START_TEST(percentiles_are_of_the_latest_ticks)
{
    ck_assert_uint_eq(lag_summary(&lag).ticks, 0);
    lag_end_tick(&lag, 5000 * MS, 120, 0);
    for (int64_t cost = LAG_HISTORY; cost > 0; cost--)
        lag_end_tick(&lag, cost * MS, 900, 0);
    struct lag_summary summary = lag_summary(&lag);
    ck_assert_double_eq_tol(summary.median_ms, 500, 0.01);
    ck_assert_double_eq_tol(summary.p90_ms, 900, 0.01);
    ck_assert_double_eq_tol(summary.p99_ms, 990, 0.01);
    ck_assert_double_eq_tol(summary.max_ms, 1000, 0.01);
    ck_assert_uint_eq(lag.overruns, 101);
}
END_TEST

START_TEST(the_costliest_phase_and_its_longest_map_take_the_blame)
{
    lag_note(&lag, LAG_COMMANDS, "/busy", 25 * MS);
    lag_note(&lag, LAG_CHECKPOINT, "/small", 10 * MS);
    lag_note(&lag, LAG_CHECKPOINT, "/large", 20 * MS);
    lag_end_tick(&lag, 60 * MS, 120, 7);
    lag_note(&lag, LAG_COMMANDS, "/busy", 1 * MS);
    lag_end_tick(&lag, 50 * MS, 120, 8);

    const struct slow_tick *latest = lag_slow_tick(&lag, 0), *first = lag_slow_tick(&lag, 1);
    ck_assert_int_eq(first->phase, LAG_CHECKPOINT);
    ck_assert_int_eq(first->phase_ns, 30 * MS);
    ck_assert_str_eq(first->map, "/large");
    ck_assert_int_eq(latest->phase, LAG_OTHER);
    ck_assert_str_eq(latest->map, "");
    ck_assert_ptr_null(lag_slow_tick(&lag, 2));
}
END_TEST

START_TEST(a_steady_load_is_not_slow_but_a_spike_in_it_is)
{
    for (int i = 0; i < 200; i++)
        lag_end_tick(&lag, 5 * MS, 120, 0);
    uint64_t while_settling = lag.slow_count;
    lag_end_tick(&lag, 9 * MS, 120, 0);
    ck_assert_uint_eq(lag.slow_count, while_settling);
    lag_end_tick(&lag, 25 * MS, 120, 0);
    ck_assert_uint_eq(lag.slow_count, while_settling + 1);
}
END_TEST

Suite *lag_suite(void)
{
    TCase *tests;
    Suite *suite = new_suite("lag", setup, NULL, &tests);
    tcase_add_test(tests, percentiles_are_of_the_latest_ticks);
    tcase_add_test(tests, the_costliest_phase_and_its_longest_map_take_the_blame);
    tcase_add_test(tests, a_steady_load_is_not_slow_but_a_spike_in_it_is);
    return suite;
}
