/* What the report concludes from given samples. */
#include "test/unit/support.h"

#include "server/lab/report/report.h"

static json_t *report, *verdict;

static void set_up(void)
{
    report = json_object();
    verdict = NULL;
}

static void tear_down(void)
{
    json_decref(verdict);
    json_decref(report);
}

/* Gives pool, calloc and jemalloc the lists in `samples`, which is JSON, each value times
 * `unit`. */
static void add(const char *part, const char *key, double unit, const char *samples)
{
    static const char *const backends[] = {"pool", "calloc", "jemalloc"};
    json_t *lists = json_loads(samples, 0, NULL), *results = json_array();
    ck_assert_ptr_nonnull(lists);
    for (size_t i = 0; i < COUNT_OF(backends) && json_array_get(lists, i); i++) {
        json_t *result = json_pack("{s:s}", "backend", backends[i]), *value;
        size_t n;
        json_array_foreach (json_array_get(lists, i), n, value)
            field_append(result, key, json_number_value(value) * unit);
        json_array_append_new(results, result);
    }
    json_object_set_new(report, part, json_pack("{s:o}", "results", results));
    json_decref(lists);
}

static void add_loads(const char *samples)
{
    add("load", "samples_us", 1, samples);
}

/* Both measures of memory have the same samples, in MiB. */
static void add_memory(const char *samples)
{
    add("memory", "peak_bytes", MIB, samples);
    json_t *result;
    size_t i;
    json_array_foreach (json_object_get(json_object_get(report, "memory"), "results"), i, result)
        json_object_set(result, "after_bytes", json_object_get(result, "peak_bytes"));
}

static const char *headline(void)
{
    json_decref(verdict);
    verdict = verdict_reach(report);
    return field_text(verdict, "headline");
}

static const char *reason(size_t index)
{
    return json_string_value(json_array_get(json_object_get(verdict, "reasons"), index));
}

static const char *of_finding(size_t index, const char *key)
{
    return field_text(json_array_get(json_object_get(verdict, "findings"), index), key);
}

#define POOL_FASTEST "[[99, 100, 101], [199, 200, 201], [399, 400, 401]]"

START_TEST(the_only_winner_is_favoured)
{
    add_loads(POOL_FASTEST);
    add_memory("[[400, 400], [500, 500], [600, 600]]");
    ck_assert_str_eq(headline(), "The figures favour pool.");
    ck_assert_str_eq(field_text(verdict, "favoured"), "pool");
    ck_assert_str_eq(reason(0), "pool wins on map load: 100.0 us, against 200.0 us on calloc.");
    ck_assert_str_eq(
        reason(2),
        "pool wins on memory after the maps leave: 400.0 MiB, against 500.0 MiB on calloc.");
    ck_assert_ptr_null(reason(3));
    ck_assert_str_eq(of_finding(0, "text"), "pool takes 50.0% +/- 0.9% less time than calloc, and "
                                            "75.0% +/- 0.4% less than jemalloc");
    ck_assert_double_eq(field_number(verdict, "more_samples"), 0);
}
END_TEST

START_TEST(memory_counts_against_the_fastest)
{
    add_loads(POOL_FASTEST);
    add_memory("[[485, 485], [450, 450], [398, 398]]");
    ck_assert_str_eq(headline(), "The fastest backend is pool, and the leanest is jemalloc.");
    ck_assert(json_is_null(json_object_get(verdict, "favoured")));

    add_memory("[[485, 485], [399, 399], [398, 398]]");
    ck_assert_str_eq(headline(), "The figures favour pool.");
    ck_assert_str_eq(reason(1), "pool is beaten on memory with every map: 485.0 MiB, against "
                                "398.0 MiB on jemalloc.");
}
END_TEST

START_TEST(the_one_that_keeps_least_is_not_the_leanest_if_it_takes_most)
{
    add_loads(POOL_FASTEST);
    add_memory("[[387, 387], [483, 483], [388, 388]]");
    json_t *result;
    size_t i;
    json_array_foreach (json_object_get(json_object_get(report, "memory"), "results"), i, result)
        json_object_set_new(result, "after_bytes",
                            json_pack("[f, f]", i == 1 ? 9e6 : 2e7, i == 1 ? 9e6 : 2e7));
    ck_assert_str_eq(headline(), "The figures favour no one backend.");
}
END_TEST

START_TEST(two_winners_on_time_favour_neither)
{
    add_loads(POOL_FASTEST);
    add("compiled", "samples_us", 1, "[[50, 51], [20, 21], [80, 81]]");
    ck_assert_str_eq(headline(), "The figures favour no one backend.");
    ck_assert_str_eq(reason(0), "pool wins on map load: 100.0 us, against 200.0 us on calloc.");
    ck_assert_str_eq(reason(1), "calloc wins on compiled load: 20.5 us, against 50.5 us on pool.");
}
END_TEST

START_TEST(a_small_difference_is_level_whether_or_not_it_is_proven)
{
    add_loads("[[100, 100.1, 100.2], [104, 104.1, 104.2], [100, 100.2, 100.4]]");
    add_memory("[[12.0, 12.0], [12.9, 12.9], [12.5, 12.5]]");
    ck_assert_str_eq(headline(), "The leading backends are level, so the figures favour none.");
    ck_assert_str_eq(of_finding(0, "text"), "pool is level with calloc and jemalloc");
    ck_assert_str_eq(of_finding(1, "outcome"), "level");
    ck_assert_double_eq(field_number(verdict, "more_samples"), 0);
}
END_TEST

START_TEST(too_few_samples_are_not_taken_for_no_difference)
{
    static const struct {
        const char *samples;
        int more;
    } cases[] = {
        {"[[100], [900]]", 8},
        {"[[100], [100]]", 8},
        {"[[90, 100, 110], [110, 120, 130]]", 2},
        {"[[90, 100, 110], [102, 112, 122]]", 4},
        {"[[50, 100, 150], [51, 101, 151]]", 8},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        add_loads(cases[i].samples);
        ck_assert_str_eq(headline(), "There are too few samples to favour a backend.");
        ck_assert_str_eq(reason(0), "There are too few samples to judge map load.");
        ck_assert_str_eq(of_finding(0, "text"), "too few samples to tell pool from calloc");
        ck_assert_double_eq(field_number(verdict, "more_samples"), cases[i].more);
    }
}
END_TEST

START_TEST(a_winner_is_provisional_while_a_measure_lacks_samples)
{
    add_loads(POOL_FASTEST);
    add_memory("[[485], [450], [398]]");
    ck_assert_str_eq(headline(), "So far, the figures favour pool.");
    ck_assert_str_eq(reason(1), "There are too few samples to judge memory with every map and "
                                "memory after the maps leave.");
}
END_TEST

START_TEST(one_backend_has_figures_but_no_verdict)
{
    add_loads("[[1, 2, 3]]");
    ck_assert_str_eq(headline(), "Only one backend was measured, so the figures favour none.");
    ck_assert_str_eq(of_finding(0, "outcome"), "alone");
    ck_assert_ptr_null(reason(0));
    ck_assert_double_eq(field_number(verdict, "more_samples"), 0);
}
END_TEST

Suite *verdicts_suite(void)
{
    TCase *tests;
    Suite *suite = new_suite("verdicts", set_up, tear_down, &tests);
    tcase_add_test(tests, the_only_winner_is_favoured);
    tcase_add_test(tests, memory_counts_against_the_fastest);
    tcase_add_test(tests, the_one_that_keeps_least_is_not_the_leanest_if_it_takes_most);
    tcase_add_test(tests, two_winners_on_time_favour_neither);
    tcase_add_test(tests, a_small_difference_is_level_whether_or_not_it_is_proven);
    tcase_add_test(tests, too_few_samples_are_not_taken_for_no_difference);
    tcase_add_test(tests, a_winner_is_provisional_while_a_measure_lacks_samples);
    tcase_add_test(tests, one_backend_has_figures_but_no_verdict);
    return suite;
}
