/* When maps return to their published state, and what outlasts that. */
#include "test/unit/support_world.h"

#include <firebreak/loader.h>

#include <stdio.h>

#define RESET (300 * SECOND)

static void write_inn(const char *header)
{
    write_map("/inn", 4, 1, format("reset_timeout 300\n%s", header),
              "arch apple\nend\narch vault\nx 1\nend\narch coin\nx 1\nend\n"
              "arch crown\nx 2\nend\narch apple\nx 2\nend\narch sack\nx 3\narch crown\nend\nend\n");
}

static void setup(void)
{
    rig_setup_and_open();
    write_inn("");
}

static void take_top(struct fb_map *map, int x)
{
    fb_object_destroy(rig.world, fb_map_top(map, x, 0));
}

/* Leaves the inn held, and a coin where the apple was. */
static void change_inn(void)
{
    struct fb_map *inn = hold("/inn");
    take_top(inn, 0);
    drop_new("coin", inn, 0, 0);
}

static void change_inn_and_leave(void)
{
    change_inn();
    release("/inn");
}

/* Looks through the store, since a visit would move the deadline. */
static bool is_as_published(void)
{
    return strcmp(names_at(stored_map("/inn"), 0, 0), "grass, apple") == 0;
}

static void expect_reset_in(int64_t milliseconds)
{
    ck_assert_int_eq(fb_site_describe(site("/inn")).resets_in, milliseconds);
    run(milliseconds - 1);
    ck_assert(!is_as_published());
    run(1);
    ck_assert(is_as_published());
}

START_TEST(a_map_resets_when_its_time_is_up)
{
    change_inn_and_leave();
    expect_reset_in(RESET);
    ck_assert(stats()->resets == 1 && rig.events[FB_EVENT_RESET] == 1);
    ck_assert_int_eq(query("SELECT (SELECT count(*) FROM squares) + count(*) FROM maps"), 0);
    ck_assert_str_eq(names_at(hold("/inn"), 0, 0), "grass, apple");
}
END_TEST

START_TEST(a_map_that_is_still_in_memory_resets_too)
{
    rig.options.policy.timeout = FB_NEVER;
    apply_policy();
    change_inn_and_leave();
    expect_reset_in(RESET);
    ck_assert_str_eq(names_at(hold("/inn"), 0, 0), "grass, apple");
}
END_TEST

START_TEST(a_visit_puts_the_reset_off_but_a_prefetch_does_not)
{
    change_inn_and_leave();
    run(RESET - SECOND);
    hold("/inn");
    release("/inn");
    run(2 * TIMEOUT);
    run(TIMEOUT);
    fb_site_prefetch(site("/inn"));
    fb_world_settle(rig.world);
    ck_assert_uint_eq(stats()->prefetches, 1);
    expect_reset_in(RESET - 3 * TIMEOUT);
}
END_TEST

START_TEST(a_fixed_reset_ignores_visits)
{
    write_inn("fixed_resettime 1");
    change_inn_and_leave();
    run(100 * SECOND);
    restart_after(50 * SECOND);
    hold("/inn");
    release("/inn");
    expect_reset_in(RESET - 150 * SECOND);
}
END_TEST

START_TEST(a_held_map_never_resets)
{
    change_inn();
    for (int i = 0; i < 3; i++)
        run(RESET + SECOND);
    ck_assert_int_eq(fb_site_describe(site("/inn")).resets_in, FB_NEVER);
    release("/inn");
    expect_reset_in(RESET);
}
END_TEST

START_TEST(a_fixed_reset_waits_only_for_the_last_to_leave)
{
    write_inn("fixed_resettime 1");
    change_inn();
    run(RESET + SECOND);
    ck_assert(!is_as_published());
    release("/inn");
    run(0);
    ck_assert(is_as_published());
}
END_TEST

START_TEST(resets_can_be_turned_off)
{
    rig.options.policy.reset = false;
    apply_policy();
    change_inn_and_leave();
    run(2 * RESET);
    restart_after(2 * RESET);
    ck_assert_str_eq(names_at(hold("/inn"), 0, 0), "grass, coin");
}
END_TEST

START_TEST(the_deadline_outlasts_a_restart)
{
    change_inn_and_leave();
    restart_after(100 * SECOND);
    expect_reset_in(RESET - 100 * SECOND);
}
END_TEST

START_TEST(a_deadline_may_pass_while_no_world_is_open)
{
    change_inn_and_leave();
    restart_after(RESET);
    ck_assert_str_eq(names_at(hold("/inn"), 0, 0), "grass, apple");
}
END_TEST

/* A player is on the map when the server stops, and has changed nothing for a long while. */
START_TEST(a_map_that_is_held_at_closing_has_its_whole_time_ahead)
{
    change_inn();
    run(SECOND);
    run(RESET - 2 * SECOND);
    restart_after(10 * SECOND);
    expect_reset_in(RESET - 10 * SECOND);
}
END_TEST

START_TEST(a_crash_never_brings_a_held_maps_reset_forward)
{
    change_inn();
    for (int i = 0; i < 12; i++) {
        run(RESET / 4 - 1);
        ck_assert_int_ge(query("SELECT reset_at FROM maps"), rig.now.wall + RESET);
        ck_assert_int_le(query("SELECT reset_at FROM maps"), rig.now.wall + 2 * RESET);
    }
    release("/inn");
    run(SECOND);
    ck_assert_int_eq(query("SELECT reset_at FROM maps"), rig.now.wall - SECOND + RESET);
}
END_TEST

static const int64_t clock_jumps[] = {3 * 3600 * SECOND, -3 * 3600 * SECOND};

START_TEST(a_brief_jump_of_the_wall_clock_changes_nothing)
{
    change_inn_and_leave();
    int64_t due = rig.now.wall + RESET;
    rig.now.wall += clock_jumps[_i];
    run(SECOND);
    ck_assert_int_eq(fb_site_describe(site("/inn")).resets_in, RESET - SECOND);
    rig.now.wall -= clock_jumps[_i];
    run(SECOND);
    ck_assert_int_eq(query("SELECT reset_at FROM maps"), due);
    expect_reset_in(RESET - 2 * SECOND);
}
END_TEST

START_TEST(a_wall_clock_that_stays_set_is_right_for_the_next_start)
{
    change_inn_and_leave();
    swap_out("/inn");
    rig.now.wall += clock_jumps[_i];
    run(SECOND);
    ck_assert_int_eq(query("SELECT reset_at FROM maps"), rig.now.wall + RESET - SECOND);
    restart_after(10 * SECOND);
    expect_reset_in(RESET - 11 * SECOND);
}
END_TEST

START_TEST(many_deadlines_fall_due_in_order)
{
    enum { COUNT = 40 };
    int seconds[COUNT];
    rig.options.policy.timeout = FB_NEVER;
    apply_policy();
    for (int i = 0; i < COUNT; i++) {
        seconds[i] = 1 + random_below(COUNT);
        write_map(format("/cell_%d", i), 1, 1, format("reset_timeout %d", seconds[i]), "");
        hold(format("/cell_%d", i));
        release(format("/cell_%d", i));
    }
    for (int elapsed = 1; elapsed <= COUNT; elapsed++) {
        run(SECOND);
        for (int i = 0; i < COUNT; i++)
            EXPECT((state_of(format("/cell_%d", i)) == FB_SITE_ABSENT) == (seconds[i] <= elapsed));
    }
}
END_TEST

START_TEST(a_held_map_that_is_reset_on_request_loads_again)
{
    change_inn();
    fb_site_reset(site("/inn"));
    ck_assert_ptr_null(fb_site_map(site("/inn")));
    run(0);
    ck_assert_str_eq(names_at(fb_site_map(site("/inn")), 0, 0), "grass, apple");
}
END_TEST

START_TEST(a_unique_floor_keeps_its_square_whole)
{
    struct fb_map *inn = hold("/inn");
    take_top(inn, 1);
    reset("/inn");
    inn = hold("/inn");
    ck_assert_str_eq(names_at(inn, 1, 0), "grass, vault");

    drop_new("rat", inn, 1, 0);
    reset("/inn");
    restart_after(2 * RESET);
    ck_assert_str_eq(names_at(hold("/inn"), 1, 0), "grass, vault, rat (tooth)");
}
END_TEST

START_TEST(a_unique_object_stays_where_it_was_left_and_never_regrows)
{
    struct fb_map *inn = hold("/inn");
    take_top(inn, 2);
    fb_object_drop(rig.world, fb_map_top(inn, 2, 0), inn, 0, 0);
    drop_new("coin", inn, 0, 0);

    /* The second round rewrites the squares that the first reset left behind. */
    for (int round = 0; round < 2; round++) {
        reset("/inn");
        inn = hold("/inn");
        ck_assert_str_eq(names_at(inn, 0, 0), "grass, apple, crown");
        ck_assert_str_eq(names_at(inn, 2, 0), "grass, apple");
        drop_new("coin", inn, 0, 0);
        drop_new("coin", inn, 2, 0);
    }
}
END_TEST

START_TEST(a_unique_object_is_found_inside_others)
{
    struct fb_map *inn = hold("/inn");
    fb_object_drop(rig.world, fb_map_top(inn, 3, 0), inn, 0, 0);
    reset("/inn");
    inn = hold("/inn");
    ck_assert_str_eq(names_at(inn, 0, 0), "grass, apple, crown");
    ck_assert_str_eq(names_at(inn, 3, 0), "grass, sack");
}
END_TEST

START_TEST(an_untaken_unique_object_stays_in_its_holder_with_its_contents)
{
    struct fb_map *inn = hold("/inn");
    fb_object_stow(rig.world, create("coin"), fb_map_top(inn, 3, 0)->inventory);
    drop_new("apple", inn, 3, 0);
    for (int i = 0; i < 2; i++) {
        reset("/inn");
        inn = hold("/inn");
        ck_assert_str_eq(names_at(inn, 3, 0), "grass, sack (crown (coin))");
        expect_sound(inn);
    }
}
END_TEST

START_TEST(a_map_whose_file_is_gone_keeps_its_rows)
{
    change_inn_and_leave();
    ck_assert_int_eq(rename("world/inn", "inn"), 0);
    run(2 * RESET);
    restart_after(2 * RESET);
    ck_assert_int_eq(rename("inn", "world/inn"), 0);
    ck_assert_str_eq(names_at(hold("/inn"), 0, 0), "grass, coin");
}
END_TEST

START_TEST(a_loader_can_count_an_overdue_map_as_reset)
{
    change_inn();
    drop_new("crown", fb_site_map(site("/inn")), 0, 0);
    struct fb_loader_options options = {.folder = rig.options.folder,
                                        .heap = fb_world_heap(rig.world, 0),
                                        .state = "state",
                                        .reset_before = rig.now.wall + 3 * RESET};
    run(SECOND);
    struct fb_error error;
    struct fb_loader *loader = fb_loader_open(&options, &error);
    struct fb_map *inn = fb_loader_load(loader, "/inn", &error);
    ck_assert_str_eq(names_at(inn, 0, 0), "grass, apple, crown");
    ck_assert_str_eq(names_at(stored_map("/inn"), 0, 0), "grass, coin, crown");
    fb_map_free(inn);
    fb_loader_close(loader);
}
END_TEST

Suite *resets_suite(void)
{
    TCase *tests;
    Suite *suite = new_suite("resets", setup, rig_teardown, &tests);
    tcase_add_test(tests, a_map_resets_when_its_time_is_up);
    tcase_add_test(tests, a_map_that_is_still_in_memory_resets_too);
    tcase_add_test(tests, a_visit_puts_the_reset_off_but_a_prefetch_does_not);
    tcase_add_test(tests, a_fixed_reset_ignores_visits);
    tcase_add_test(tests, a_held_map_never_resets);
    tcase_add_test(tests, a_fixed_reset_waits_only_for_the_last_to_leave);
    tcase_add_test(tests, resets_can_be_turned_off);
    tcase_add_test(tests, the_deadline_outlasts_a_restart);
    tcase_add_test(tests, a_deadline_may_pass_while_no_world_is_open);
    tcase_add_test(tests, a_map_that_is_held_at_closing_has_its_whole_time_ahead);
    tcase_add_test(tests, a_crash_never_brings_a_held_maps_reset_forward);
    tcase_add_loop_test(tests, a_brief_jump_of_the_wall_clock_changes_nothing, 0,
                        (int)COUNT_OF(clock_jumps));
    tcase_add_loop_test(tests, a_wall_clock_that_stays_set_is_right_for_the_next_start, 0,
                        (int)COUNT_OF(clock_jumps));
    tcase_add_test(tests, many_deadlines_fall_due_in_order);
    tcase_add_test(tests, a_held_map_that_is_reset_on_request_loads_again);
    tcase_add_test(tests, a_unique_floor_keeps_its_square_whole);
    tcase_add_test(tests, a_unique_object_stays_where_it_was_left_and_never_regrows);
    tcase_add_test(tests, a_unique_object_is_found_inside_others);
    tcase_add_test(tests, an_untaken_unique_object_stays_in_its_holder_with_its_contents);
    tcase_add_test(tests, a_map_whose_file_is_gone_keeps_its_rows);
    tcase_add_test(tests, a_loader_can_count_an_overdue_map_as_reset);
    return suite;
}
