/* Maps that reset together. */
#include "test/unit/support_world.h"

#include <firebreak/lifetime.h>

static void setup(void)
{
    rig_setup_and_open();
    write_map("/hall", 1, 1, "reset_timeout 10\nreset_group keep", "");
    write_map("/tower", 1, 1, "reset_group keep \nreset_timeout 100", "");
    write_map("/inn", 1, 1, "reset_timeout 10\nreset_group Keep", "");
}

static void drop_coin(const char *path)
{
    drop_new("coin", hold(path), 0, 0);
    release(path);
}

static bool has_coin(const char *path)
{
    return query(format("SELECT count(*) FROM squares WHERE map = '%s'", path)) > 0;
}

START_TEST(members_reset_at_the_latest_deadline_in_one_checkpoint)
{
    drop_coin("/hall");
    drop_coin("/tower");
    drop_coin("/inn");
    ck_assert_str_eq(fb_site_reset_group(site("/tower")), "keep");
    ck_assert_int_eq(fb_site_describe(site("/hall")).resets_in, 100 * SECOND);
    swap_out("/hall");
    run(99 * SECOND);
    ck_assert(has_coin("/hall") && has_coin("/tower") && !has_coin("/inn"));

    uint64_t checkpoints = stats()->checkpoints;
    run(SECOND);
    ck_assert(!has_coin("/hall") && !has_coin("/tower"));
    ck_assert_uint_eq(stats()->checkpoints, checkpoints + 1);
    ck_assert_int_eq(query("SELECT count(*) FROM maps"), 0);
}
END_TEST

/* The held member is in turn an ordinary one, one with a fixed deadline, and a unique one. */
START_TEST(no_member_resets_while_another_is_held)
{
    static const char *const headers[] = {"", "fixed_resettime 1", "unique 1"};
    write_map("/tower", 1, 1, format("reset_timeout 10\nreset_group keep\n%s", headers[_i]), "");
    drop_coin("/hall");
    hold("/tower");
    for (int i = 0; i < 5; i++)
        run(11 * SECOND);
    ck_assert(has_coin("/hall"));
    ck_assert_int_eq(fb_site_describe(site("/hall")).resets_in, FB_NEVER);
    ck_assert_ptr_eq(fb_site_held_in_group(site("/hall")), site("/tower"));
    ck_assert_ptr_null(fb_site_held_in_group(site("/tower")));
    release("/tower");
    run(10 * SECOND);
    ck_assert(!has_coin("/hall"));
}
END_TEST

START_TEST(a_visit_to_an_untouched_member_counts_across_a_restart)
{
    drop_coin("/hall");
    visit("/tower");
    restart_after(50 * SECOND);
    run(0);
    ck_assert(has_coin("/hall"));
    ck_assert_str_eq(names_at(stored_map_at("/hall", rig.now.wall), 0, 0), "grass, coin");
    ck_assert_str_eq(names_at(stored_map_at("/hall", rig.now.wall + 51 * SECOND), 0, 0), "grass");
    restart_after(49 * SECOND);
    run(0);
    ck_assert(has_coin("/hall"));
    restart_after(2 * SECOND);
    run(0);
    ck_assert(!has_coin("/hall"));
}
END_TEST

START_TEST(a_member_that_is_still_loading_holds_the_group)
{
    drop_coin("/hall");
    visit("/tower");
    restart_after(SECOND);
    fb_site_hold(site("/tower"));
    tick(200 * SECOND);
    run(0);
    ck_assert(has_coin("/hall"));
}
END_TEST

START_TEST(a_request_resets_the_group_unless_another_member_is_held)
{
    drop_coin("/hall");
    drop_coin("/tower");
    reset("/hall");
    ck_assert(!has_coin("/hall") && !has_coin("/tower"));

    drop_coin("/hall");
    drop_new("coin", hold("/tower"), 0, 0);
    reset("/hall");
    ck_assert(!has_coin("/hall") && has_coin("/tower"));
}
END_TEST

START_TEST(a_group_still_resets_when_its_latest_member_leaves_it)
{
    drop_coin("/hall");
    visit("/tower");
    run(70 * SECOND);
    write_map("/tower", 1, 1, _i ? "reset_group keep\nunique 1" : "", "");
    visit("/tower");
    ck_assert(has_coin("/hall"));
    run(10 * SECOND);
    ck_assert(!has_coin("/hall"));
}
END_TEST

/* A store from release 0.1 is in the same position. */
START_TEST(stored_maps_join_a_new_group_before_they_can_reset)
{
    write_map("/hall", 1, 1, "reset_timeout 10", "");
    write_map("/tower", 1, 1, "reset_timeout 100", "");
    drop_coin("/hall");
    drop_coin("/tower");
    write_map("/hall", 1, 1, "reset_timeout 10\nreset_group keep", "");
    write_map("/tower", 1, 1, "reset_timeout 100\nreset_group keep", "");
    restart_after(50 * SECOND);
    run(0);
    ck_assert(has_coin("/hall"));
    run(50 * SECOND);
    ck_assert(!has_coin("/hall") && !has_coin("/tower"));
}
END_TEST

Suite *reset_groups_suite(void)
{
    TCase *tests;
    Suite *suite = new_suite("reset_groups", setup, rig_teardown, &tests);
    tcase_add_test(tests, members_reset_at_the_latest_deadline_in_one_checkpoint);
    tcase_add_loop_test(tests, no_member_resets_while_another_is_held, 0, 3);
    tcase_add_test(tests, a_visit_to_an_untouched_member_counts_across_a_restart);
    tcase_add_test(tests, a_member_that_is_still_loading_holds_the_group);
    tcase_add_test(tests, a_request_resets_the_group_unless_another_member_is_held);
    tcase_add_loop_test(tests, a_group_still_resets_when_its_latest_member_leaves_it, 0, 2);
    tcase_add_test(tests, stored_maps_join_a_new_group_before_they_can_reset);
    return suite;
}
