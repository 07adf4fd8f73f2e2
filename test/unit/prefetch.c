/* Loading maps ahead of need. */
#include "test/unit/support_gate.h"

static void setup(void)
{
    gate_setup();
    for (int letter = 'a'; letter <= 'f'; letter++)
        write_map(format("/%c", letter), 2, 2, "", "");
}

static void prefetch(const char *path)
{
    fb_site_prefetch(site(path));
}

START_TEST(a_map_that_was_ready_is_a_hit)
{
    prefetch("/a");
    prefetch("/a");
    run(1);
    ck_assert_int_eq(fb_site_describe(site("/a")).leaves_in, TIMEOUT);
    visit("/a");
    visit("/a");
    swap_out("/a");
    ck_assert(stats()->prefetches == 1 && stats()->prefetch_hits == 1);
    ck_assert(stats()->prefetch_misses == 0 && stats()->prefetch_wasted == 0);
}
END_TEST

START_TEST(a_map_that_was_not_is_a_miss)
{
    hold("/a");
    prefetch("/b");
    hold("/b");
    ck_assert(stats()->prefetch_misses == 2 && stats()->prefetch_hits == 0 && stats()->loads == 2);
}
END_TEST

START_TEST(a_wasted_load_is_not_repeated_at_once)
{
    prefetch("/a");
    run(1);
    run(TIMEOUT);
    ck_assert_uint_eq(stats()->prefetch_wasted, 1);
    prefetch("/a");
    ck_assert_int_eq(state_of("/a"), FB_SITE_ABSENT);
    run(5 * SECOND);
    prefetch("/a");
    ck_assert_int_eq(state_of("/a"), FB_SITE_LOADING);
}
END_TEST

START_TEST(a_missing_map_is_not_prefetched_twice)
{
    for (int i = 0; i < 3; i++) {
        prefetch("/missing");
        run(5 * SECOND);
    }
    ck_assert_uint_eq(stats()->loads_failed, 1);
}
END_TEST

START_TEST(nothing_is_prefetched_only_to_be_pushed_out)
{
    rig.options.policy.max_objects = 7;
    apply_policy();
    hold("/a");
    prefetch("/b");
    ck_assert_int_eq(state_of("/b"), FB_SITE_ABSENT);

    /* Now there is an idle map to push out instead. */
    release("/a");
    prefetch("/b");
    run(1);
    ck_assert(state_of("/a") == FB_SITE_ABSENT && state_of("/b") == FB_SITE_RESIDENT);
}
END_TEST

START_TEST(a_need_goes_ahead_of_a_guess)
{
    hold_up("/a");
    hold_up("/b");
    prefetch("/c");
    prefetch("/d");
    fb_site_hold(site("/e"));
    fb_site_hold(site("/d"));

    /* With one worker still held up, the other takes them strictly in order. */
    let_through("/a");
    await_state("/c", FB_SITE_RESIDENT);
    ck_assert_str_eq(loads_begun(), "/a /b /e /d /c ");
    let_through("/b");
}
END_TEST

START_TEST(guesses_do_not_pile_up)
{
    for (int i = 0; i < 200; i++)
        prefetch(format("/far_%d", i));
    ck_assert_uint_eq(stats()->prefetches, 64);
    run(1);
    prefetch("/a");
    ck_assert_uint_eq(stats()->prefetches, 65);
}
END_TEST

Suite *prefetch_suite(void)
{
    TCase *tests;
    Suite *suite = new_suite("prefetch", setup, rig_teardown, &tests);
    tcase_add_test(tests, a_map_that_was_ready_is_a_hit);
    tcase_add_test(tests, a_map_that_was_not_is_a_miss);
    tcase_add_test(tests, a_wasted_load_is_not_repeated_at_once);
    tcase_add_test(tests, a_missing_map_is_not_prefetched_twice);
    tcase_add_test(tests, nothing_is_prefetched_only_to_be_pushed_out);
    tcase_add_test(tests, a_need_goes_ahead_of_a_guess);
    tcase_add_test(tests, guesses_do_not_pile_up);
    return suite;
}
