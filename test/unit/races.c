/* Things that happen to a map while it is on its way in or out. */
#include "test/unit/support_gate.h"

static void setup(void)
{
    gate_setup();
    write_map("/a", 2, 1, "reset_timeout 300", "");
    write_map("/b", 2, 1, "", "");
}

/* Leaves /a usable, but waiting for the commit of the coin that lies on it. */
static struct fb_map *begin_to_leave(void)
{
    struct fb_map *map = hold("/a");
    drop_new("coin", map, 0, 0);
    release("/a");
    ck_assert(fb_site_swap(site("/a")));
    tick(1);
    ck_assert_int_eq(state_of("/a"), FB_SITE_LEAVING);
    return map;
}

static void store_a_coin(void)
{
    begin_to_leave();
    run(0);
    ck_assert_int_eq(state_of("/a"), FB_SITE_ABSENT);
}

START_TEST(a_hold_keeps_a_map_that_is_leaving)
{
    struct fb_map *map = begin_to_leave();
    struct fb_handle coin = fb_object_handle(rig.world, fb_map_top(map, 0, 0));
    fb_site_hold(site("/a"));
    run(TIMEOUT);
    ck_assert_ptr_eq(fb_site_map(site("/a")), map);
    ck_assert_ptr_nonnull(fb_object_resolve(rig.world, coin));
    ck_assert(stats()->loads == 1 && rig.events[FB_EVENT_SWAPPED] == 0);
}
END_TEST

START_TEST(a_change_to_a_map_that_is_leaving_is_not_lost)
{
    struct fb_map *map = begin_to_leave();
    fb_world_settle(rig.world);
    drop_new("apple", map, 1, 0);
    tick(1);
    ck_assert_int_eq(state_of("/a"), FB_SITE_LEAVING);
    run(0);
    ck_assert_int_eq(state_of("/a"), FB_SITE_ABSENT);
    ck_assert_str_eq(names_at(hold("/a"), 1, 0), "grass, apple");
}
END_TEST

START_TEST(a_map_may_be_wanted_while_a_worker_frees_it)
{
    begin_to_leave();
    fb_world_settle(rig.world);
    tick(1);
    ck_assert_int_eq(state_of("/a"), FB_SITE_ABSENT);
    ck_assert_str_eq(names_at(hold("/a"), 0, 0), "grass, coin");
}
END_TEST

START_TEST(two_holds_share_one_load)
{
    hold_up("/a");
    fb_site_hold(site("/a"));
    fb_site_prefetch(site("/a"));
    let_through("/a");
    release("/a");
    run(2 * TIMEOUT);
    ck_assert_str_eq(loads_begun(), "/a ");
    ck_assert_int_eq(fb_site_describe(site("/a")).leaves_in, FB_NEVER);
}
END_TEST

START_TEST(a_map_released_while_loading_arrives_idle)
{
    hold_up("/a");
    release("/a");
    tick(2 * TIMEOUT);
    ck_assert(!fb_site_swap(site("/a")));
    let_through("/a");
    run(1);
    ck_assert_int_eq(fb_site_describe(site("/a")).leaves_in, TIMEOUT);
}
END_TEST

START_TEST(a_load_that_a_reset_overtakes_is_discarded)
{
    store_a_coin();
    hold_up("/a");
    fb_site_reset(site("/a"));

    /* No tick has ended, so the load reads the coin from the store. */
    let_through("/a");
    fb_world_settle(rig.world);
    ck_assert_ptr_null(fb_site_map(site("/a")));
    run(0);
    ck_assert_str_eq(names_at(fb_site_map(site("/a")), 0, 0), "grass");
    ck_assert_uint_eq(stats()->loads, 2);
}
END_TEST

START_TEST(a_deadline_may_pass_during_a_load)
{
    store_a_coin();
    hold_up("/a");
    tick(300 * SECOND);
    tick(1);
    ck_assert_int_eq(state_of("/a"), FB_SITE_RESETTING);
    let_through("/a");
    run(0);
    ck_assert_str_eq(names_at(fb_site_map(site("/a")), 0, 0), "grass");
}
END_TEST

START_TEST(a_reset_may_overtake_a_swap_and_another_reset)
{
    drop_new("crown", begin_to_leave(), 1, 0);
    fb_site_reset(site("/a"));
    tick(1);
    fb_site_reset(site("/a"));
    struct fb_map *map = hold("/a");
    ck_assert_str_eq(names_at(map, 0, 0), "grass");
    ck_assert_str_eq(names_at(map, 1, 0), "grass, crown");
}
END_TEST

START_TEST(a_slow_load_holds_up_nobody_else)
{
    hold_up("/a");
    fb_site_hold(site("/b"));
    await_state("/b", FB_SITE_RESIDENT);
    release("/b");
    tick(1);
    tick(TIMEOUT);
    ck_assert(state_of("/a") == FB_SITE_LOADING && state_of("/b") == FB_SITE_ABSENT);
    let_through("/a");
    await_state("/a", FB_SITE_RESIDENT);
}
END_TEST

START_TEST(a_heap_outlives_a_load_that_has_yet_to_touch_it)
{
    hold_up("/a");
    struct fb_heap *old = fb_world_heap(rig.world, 0);
    switch_heap(fb_backend_find("calloc"));
    tick(1);
    ck_assert_ptr_eq(fb_world_heap(rig.world, 1), old);
    let_through("/a");
    run(1);
    ck_assert_uint_gt(fb_heap_measure(old).live_count, 0);
}
END_TEST

START_TEST(closing_waits_for_loads)
{
    close_world();
    long before = live_mallocs();
    open_world();
    hold_up("/a");
    fb_site_prefetch(site("/b"));
    fb_site_reset(site("/a"));
    let_through("/a");
    close_world();
    ck_assert_int_eq(live_mallocs(), before);
}
END_TEST

START_TEST(the_tightest_policy_loses_nothing)
{
    enum { TRIPS = 40 };
    switch_heap(fb_backend_at((size_t)_i));
    rig.options.policy.max_objects = 1;
    rig.options.policy.timeout = 1;
    apply_policy();
    for (int trip = 0; trip < TRIPS; trip++) {
        const char *path = trip % 2 ? "/a" : "/b";
        fb_site_hold(site(path));
        await_state(path, FB_SITE_RESIDENT);
        struct fb_map *map = fb_site_map(site(path));
        EXPECT(map->objects == 2 + (size_t)trip / 2);
        drop_new("coin", map, 0, 0);
        tick(1);
        release(path);
        tick(1);
        if (one_in(3))
            run(1);
    }
    run(1);
    ck_assert_uint_eq(stats()->maps_resident, 0);
    ck_assert_uint_eq(stored_map("/a")->objects, 2 + TRIPS / 2);
    ck_assert_uint_eq(rig.events[FB_EVENT_OVER_LIMIT], 1);
}
END_TEST

Suite *races_suite(void)
{
    TCase *tests;
    Suite *suite = new_suite("races", setup, rig_teardown, &tests);
    tcase_add_test(tests, a_hold_keeps_a_map_that_is_leaving);
    tcase_add_test(tests, a_change_to_a_map_that_is_leaving_is_not_lost);
    tcase_add_test(tests, a_map_may_be_wanted_while_a_worker_frees_it);
    tcase_add_test(tests, two_holds_share_one_load);
    tcase_add_test(tests, a_map_released_while_loading_arrives_idle);
    tcase_add_test(tests, a_load_that_a_reset_overtakes_is_discarded);
    tcase_add_test(tests, a_deadline_may_pass_during_a_load);
    tcase_add_test(tests, a_reset_may_overtake_a_swap_and_another_reset);
    tcase_add_test(tests, a_slow_load_holds_up_nobody_else);
    tcase_add_test(tests, a_heap_outlives_a_load_that_has_yet_to_touch_it);
    tcase_add_test(tests, closing_waits_for_loads);
    add_test_per_backend(tests, the_tightest_policy_loses_nothing);
    return suite;
}
