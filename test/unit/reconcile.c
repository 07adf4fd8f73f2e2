/* When a map's file is edited the new file wins, and what players put down is kept. */
#include "test/unit/support_world.h"

/* The map has left, with a sack dropped at 3,3, a rat wandered to 1,1 and its apple eaten. */
static void setup(void)
{
    rig_setup_and_open();
    write_map("/yard", 5, 5, "", "arch apple\nend\n");
    struct fb_map *yard = hold("/yard");
    fb_object_give(rig.world, create("coin"), drop_new("sack", yard, 3, 3));
    put_new("rat", yard, 1, 1);
    fb_object_destroy(rig.world, fb_map_top(yard, 0, 0));
    swap_out("/yard");
}

/* Every square that has more than its grass. */
static const char *describe_squares(const struct fb_map *map)
{
    struct fb_buffer text = {0};
    for (int x = 0; x < map->width; x++)
        for (int y = 0; y < map->height; y++)
            if (strcmp(names_at(map, x, y), "grass") != 0)
                fb_buffer_printf(&text, "%d,%d: %s; ", x, y, names_at(map, x, y));
    return keep(&text);
}

/* Once as it is rescued, and once as the store then has it. The warning comes only once. */
static void expect_yard_and_warning(const char *expected, const char *addition)
{
    unsigned warnings = rig.events[FB_EVENT_WARNING];
    ck_assert_str_eq(describe_squares(hold("/yard")), expected);
    restart_after(SECOND);
    ck_assert_str_eq(describe_squares(hold("/yard")), expected);
    swap_out("/yard");
    ck_assert_uint_eq(rig.events[FB_EVENT_WARNING], warnings + 1);
    ck_assert_str_eq(rig.messages[FB_EVENT_WARNING],
                     format("world/yard: the file has been edited; only what players put down "
                            "there is restored%s",
                            addition));
}

static void expect_yard(const char *expected)
{
    expect_yard_and_warning(expected, "");
}

START_TEST(saving_the_same_bytes_again_is_no_edit)
{
    write_map("/yard", 5, 5, "", "arch apple\nend\n");
    ck_assert_str_eq(describe_squares(hold("/yard")),
                     "1,1: grass, rat (tooth); 3,3: grass, sack (coin); ");
    ck_assert_uint_eq(rig.events[FB_EVENT_WARNING], 0);
}
END_TEST

START_TEST(the_new_file_wins_and_what_was_dropped_stays)
{
    write_map("/yard", 5, 5, "", "arch apple\nend\narch tooth\nx 3\ny 3\nend\n");
    expect_yard("0,0: grass, apple; 3,3: grass, tooth, sack (coin); ");
    write_map("/yard", 5, 5, "", "");
    expect_yard("3,3: grass, sack (coin); ");
}
END_TEST

START_TEST(what_a_new_wall_would_bury_moves_aside)
{
    write_map("/yard", 4, 4, "", "arch wall\nx 3\ny 3\nend\narch wall\nx 2\ny 3\nend\n");
    expect_yard("2,3: grass, wall; 3,2: grass, sack (coin); 3,3: grass, wall; ");
}
END_TEST

START_TEST(what_a_new_building_would_bury_moves_aside)
{
    write_map("/yard", 4, 4, "", "arch barn\nx 2\ny 3\nend\n");
    expect_yard("2,3: grass, barn, sack (coin); 3,3: grass, barn's tail; ");
}
END_TEST

START_TEST(what_a_smaller_map_would_lose_moves_in)
{
    write_map("/yard", 2, 3, "", "");
    expect_yard("1,2: grass, sack (coin); ");
}
END_TEST

START_TEST(a_map_with_no_open_square_still_loses_nothing)
{
    write_map("/yard", 1, 1, "", "arch wall\nend\n");
    expect_yard("0,0: grass, wall, sack (coin); ");
}
END_TEST

START_TEST(the_only_open_square_is_found_however_far)
{
    struct fb_buffer walls = {0};
    for (int x = 0; x < 30; x++)
        for (int y = x == 29; y < 2; y++)
            fb_buffer_printf(&walls, "arch wall\nx %d\ny %d\nend\n", x, y);
    write_map("/yard", 30, 2, "", keep(&walls));
    ck_assert_str_eq(names_at(hold("/yard"), 29, 0), "grass, sack (coin)");
}
END_TEST

START_TEST(an_edit_while_the_map_is_in_memory_counts_from_its_next_load)
{
    struct fb_map *yard = hold("/yard");
    write_map("/yard", 5, 5, "", "");
    drop_new("apple", yard, 4, 4);
    swap_out("/yard");
    expect_yard("3,3: grass, sack (coin); 4,4: grass, apple; ");
}
END_TEST

START_TEST(a_unique_object_outlasts_a_reset_and_then_an_edit)
{
    drop_new("crown", hold("/yard"), 3, 3);
    reset("/yard");
    write_map("/yard", 2, 2, "", "");
    expect_yard("1,1: grass, crown; ");
}
END_TEST

START_TEST(what_lay_on_a_unique_floor_follows_it_and_so_outlasts_the_next_reset)
{
    write_map("/yard", 5, 5, "", "arch vault\nx 4\ny 4\nend\n");
    drop_new("apple", hold("/yard"), 4, 4);
    swap_out("/yard");
    write_map("/yard", 4, 4, "", "arch vault\nend\n");
    expect_yard("0,0: grass, vault, apple; 3,3: grass, sack (coin); ");
    reset("/yard");
    ck_assert_str_eq(describe_squares(hold("/yard")), "0,0: grass, vault, apple; ");
    swap_out("/yard");

    write_map("/yard", 4, 4, "", "");
    expect_yard("0,0: grass, apple; ");
}
END_TEST

START_TEST(a_unique_item_that_was_taken_stays_taken_through_every_edit)
{
    static const char treasury[] = "arch crown\nend\narch sack\nx 1\narch crown\nend\nend\n"
                                   "arch rat\nx 2\narch crown\nname tiara\nend\nend\n";
    write_map("/yard", 3, 2, "", treasury);
    reset("/yard");
    struct fb_map *yard = hold("/yard");
    fb_object_destroy(rig.world, fb_map_top(yard, 0, 0));
    fb_object_destroy(rig.world, fb_map_top(yard, 1, 0)->inventory);
    fb_object_put(rig.world, fb_map_top(yard, 2, 0), yard, 2, 1);
    swap_out("/yard");

    for (int edit = 0; edit < 2; edit++) {
        write_map("/yard", 3, 2, format("difficulty %d\n", edit), treasury);
        expect_yard_and_warning("1,0: grass, sack; 2,0: grass, rat (tiara); ",
                                "; unique items left out as taken: 2");
    }
}
END_TEST

START_TEST(a_unique_item_that_was_not_taken_may_be_renamed)
{
    write_map("/yard", 1, 1, "", "arch crown\nend\n");
    reset("/yard");
    drop_new("coin", hold("/yard"), 0, 0);
    swap_out("/yard");
    write_map("/yard", 1, 1, "", "arch crown\nname tiara\nend\n");
    expect_yard("0,0: grass, tiara, coin; ");
}
END_TEST

START_TEST(what_is_left_of_a_unique_stack_stays_so_and_vouches_for_no_other)
{
    static const char ruby[] = "arch crown\nname ruby\nend\n",
                      pearls[] = "arch crown\nnrof 5\nx 1\nend\n";
    write_map("/yard", 3, 1, "", format("%s%sarch crown\nname opal\nx 2\nend\n", ruby, pearls));
    reset("/yard");
    struct fb_map *yard = hold("/yard");
    fb_object_destroy(rig.world, fb_map_top(yard, 0, 0));
    fb_object_set(rig.world, fb_map_top(yard, 1, 0), FB_KEY_NROF, "2");
    drop_new("coin", yard, 2, 0);
    swap_out("/yard");

    /* The ruby is edited out, and then in again. */
    write_map("/yard", 3, 1, "", pearls);
    expect_yard("1,0: grass, crown; 2,0: grass, coin; ");
    write_map("/yard", 3, 1, "", format("%s%s", ruby, pearls));
    expect_yard_and_warning("1,0: grass, crown; 2,0: grass, coin; ",
                            "; unique items left out as taken: 1");
    ck_assert_int_eq(fb_object_int(fb_map_top(hold("/yard"), 1, 0), FB_KEY_NROF), 2);
}
END_TEST

START_TEST(a_unique_item_whose_sack_a_reset_took_outlasts_an_edit)
{
    fb_object_give(rig.world, create("crown"), fb_map_top(hold("/yard"), 3, 3));
    reset("/yard");
    write_map("/yard", 5, 5, "", "");
    expect_yard("3,3: grass, crown; ");
}
END_TEST

START_TEST(a_dropped_thing_whose_archetype_is_gone_is_kept_with_a_warning)
{
    write_map("/pit", 1, 1, "", "arch relic\nend\n");
    struct fb_object *relic = fb_map_top(hold("/pit"), 0, 0);
    fb_object_give(rig.world, relic, fb_map_top(hold("/yard"), 3, 3));
    restart_after(0);
    rig.events[FB_EVENT_WARNING] = 0;
    ck_assert_str_eq(names_at(hold("/yard"), 3, 3), "grass, sack (coin, relic)");
    ck_assert_uint_eq(rig.events[FB_EVENT_WARNING], 1);
    ck_assert_ptr_nonnull(
        strstr(rig.messages[FB_EVENT_WARNING], "unknown archetype `relic` on square 3,3 of /yard"));
}
END_TEST

START_TEST(a_file_that_is_broken_for_a_while_loses_nothing)
{
    write_file("world/yard", "arch map\n");
    fb_site_hold(site("/yard"));
    run(SECOND);
    ck_assert_int_eq(state_of("/yard"), FB_SITE_FAILED);
    write_map("/yard", 5, 5, "", "");
    run(SECOND);
    expect_yard("3,3: grass, sack (coin); ");
}
END_TEST

Suite *reconcile_suite(void)
{
    TCase *tests;
    Suite *suite = new_suite("reconcile", setup, rig_teardown, &tests);
    tcase_add_test(tests, saving_the_same_bytes_again_is_no_edit);
    tcase_add_test(tests, the_new_file_wins_and_what_was_dropped_stays);
    tcase_add_test(tests, what_a_new_wall_would_bury_moves_aside);
    tcase_add_test(tests, what_a_new_building_would_bury_moves_aside);
    tcase_add_test(tests, what_a_smaller_map_would_lose_moves_in);
    tcase_add_test(tests, a_map_with_no_open_square_still_loses_nothing);
    tcase_add_test(tests, the_only_open_square_is_found_however_far);
    tcase_add_test(tests, an_edit_while_the_map_is_in_memory_counts_from_its_next_load);
    tcase_add_test(tests, a_unique_object_outlasts_a_reset_and_then_an_edit);
    tcase_add_test(tests, what_lay_on_a_unique_floor_follows_it_and_so_outlasts_the_next_reset);
    tcase_add_test(tests, a_unique_item_that_was_taken_stays_taken_through_every_edit);
    tcase_add_test(tests, a_unique_item_that_was_not_taken_may_be_renamed);
    tcase_add_test(tests, what_is_left_of_a_unique_stack_stays_so_and_vouches_for_no_other);
    tcase_add_test(tests, a_unique_item_whose_sack_a_reset_took_outlasts_an_edit);
    tcase_add_test(tests, a_dropped_thing_whose_archetype_is_gone_is_kept_with_a_warning);
    tcase_add_test(tests, a_file_that_is_broken_for_a_while_loses_nothing);
    return suite;
}
