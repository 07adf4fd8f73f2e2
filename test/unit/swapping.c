/* Maps come when they are held, leave when they have been idle, and come back as they were. */
#include "test/unit/support_world.h"

#include "common/world/world.h"

static void setup(void)
{
    rig_setup_and_open();
    write_map("/field", 4, 3, "",
              "arch sack\nmsg\nend\n\n#placed\nendmsg\narch coin\nx 7\nend\narch apple\nend\nend\n"
              "arch relic\nage 900\nx 1\nelevation -4\nend\narch barn\nx 2\ny 1\nend\n"
              "arch coin\nx 3\nend\narch barn_east\ny 2\nx 0\nend\n");
}

/* One of each sort of change. Returns the map as it then stands. */
static const char *make_changes(struct fb_map *map)
{
    fb_object_set(rig.world, fb_map_top(map, 0, 0)->inventory, FB_KEY_NAME, "caf\xE9  apple");
    drop_new("rat", map, 1, 0);
    drop_new("coin", map, 0, 2);
    fb_object_put(rig.world, fb_map_top(map, 2, 1), map, 1, 1);
    while (fb_map_top(map, 3, 0))
        fb_object_destroy(rig.world, fb_map_top(map, 3, 0));
    return map_text(map);
}

static void expect_changes(const struct fb_map *map, const char *text)
{
    expect_same_text(map_text(map), text, map->path);
    ck_assert_str_eq(names_at(map, 2, 2), "grass, barn's tail");
    ck_assert_str_eq(names_at(map, 3, 2), "grass");
    ck_assert(fb_map_top(map, 1, 0)->flags & FB_OBJECT_PLACED);
    ck_assert(!(fb_map_top(map, 0, 0)->flags & FB_OBJECT_PLACED));
}

START_TEST(a_path_has_one_site)
{
    struct fb_site *inn = site("/town/inn"), *cellar = fb_world_site(rig.world, inn, "cellar");
    ck_assert_ptr_eq(site("town/../town//inn"), inn);
    ck_assert_str_eq(fb_site_path(cellar), "/town/cellar");
    ck_assert_ptr_null(fb_world_site(rig.world, inn, repeat("p", FB_MAX_PATH)));
    ck_assert_ptr_eq(fb_world_next_site(rig.world, NULL), inn);
    ck_assert_ptr_eq(fb_world_next_site(rig.world, inn), cellar);
    ck_assert_ptr_null(fb_world_next_site(rig.world, cellar));
}
END_TEST

START_TEST(a_map_arrives_only_when_the_loop_takes_it_in)
{
    fb_site_hold(site("/field"));
    ck_assert_int_eq(state_of("/field"), FB_SITE_LOADING);
    ck_assert_ptr_null(fb_site_map(site("/field")));
    fb_world_settle(rig.world);

    const struct fb_map *map = fb_site_map(site("/field"));
    ck_assert_ptr_eq(fb_map_site(map), site("/field"));
    ck_assert(stats()->maps_resident == 1 && stats()->objects == map->objects);
    ck_assert_uint_eq(rig.events[FB_EVENT_LOADED], 1);
}
END_TEST

START_TEST(a_map_leaves_exactly_when_its_timeout_ends)
{
    visit("/field");
    run(TIMEOUT - 1);
    struct fb_site_info info = fb_site_describe(site("/field"));
    ck_assert(info.idle_for == TIMEOUT - 1 && info.leaves_in == 1);
    run(1);
    ck_assert_int_eq(state_of("/field"), FB_SITE_ABSENT);
    ck_assert(stats()->swaps[FB_SWAP_TIMEOUT] == 1 && rig.events[FB_EVENT_SWAPPED] == 1);
    ck_assert(stats()->maps_resident == 0 && stats()->objects == 0 && stats()->bytes == 0);
    ck_assert(fb_heap_is_empty(fb_world_heap(rig.world, 0)));
}
END_TEST

START_TEST(a_visit_starts_the_timeout_again)
{
    visit("/field");
    run(TIMEOUT - 1);
    visit("/field");
    run(TIMEOUT - 1);
    ck_assert_int_eq(state_of("/field"), FB_SITE_RESIDENT);
    ck_assert_uint_eq(stats()->loads, 1);
}
END_TEST

START_TEST(a_held_map_never_leaves)
{
    hold("/field");
    visit("/field");
    run(100 * TIMEOUT);
    ck_assert(!fb_site_swap(site("/field")));
    ck_assert_int_eq(state_of("/field"), FB_SITE_RESIDENT);
    ck_assert_int_eq(fb_site_describe(site("/field")).leaves_in, FB_NEVER);
}
END_TEST

START_TEST(the_timeout_can_be_turned_off_and_on)
{
    rig.options.policy.timeout = FB_NEVER;
    apply_policy();
    visit("/field");
    run(100 * TIMEOUT);
    ck_assert_int_eq(state_of("/field"), FB_SITE_RESIDENT);
    rig.options.policy.timeout = TIMEOUT;
    apply_policy();
    run(0);
    ck_assert_int_eq(state_of("/field"), FB_SITE_ABSENT);
}
END_TEST

START_TEST(many_timeouts_at_once_are_spread_over_ticks)
{
    enum { COUNT = MAPS_PER_TICK + 10 };
    for (int i = 0; i < COUNT; i++) {
        write_map(format("/cell_%d", i), 1, 1, "", "");
        visit(format("/cell_%d", i));
    }
    tick(TIMEOUT);
    ck_assert_uint_eq(stats()->maps_resident, COUNT - MAPS_PER_TICK);
    tick(1);
    ck_assert_uint_eq(stats()->maps_resident, 0);
}
END_TEST

START_TEST(a_map_that_was_only_walked_on_writes_nothing)
{
    struct fb_map *map = hold("/field");
    struct fb_object *hero = put_hero(map, 0, 0);
    fb_object_give(rig.world, create("apple"), hero);
    fb_object_put(rig.world, hero, map, 1, 0);
    run(5 * SECOND);
    fb_object_destroy(rig.world, hero);
    ck_assert(!fb_site_describe(site("/field")).changed);
    swap_out("/field");
    ck_assert_uint_eq(stats()->checkpoints, 0);
    ck_assert_int_eq(query("SELECT count(*) FROM squares"), 0);
}
END_TEST

START_TEST(a_map_comes_back_as_it_was_left)
{
    switch_heap(fb_backend_at((size_t)_i));
    const char *text = make_changes(hold("/field"));
    ck_assert(fb_site_describe(site("/field")).changed);
    swap_out("/field");
    expect_changes(hold("/field"), text);

    /* Only the squares that changed, and none for a tail. */
    ck_assert_int_eq(query("SELECT count(*) FROM squares"), 6);
    swap_out("/field");
    expect_changes(hold("/field"), text);
}
END_TEST

START_TEST(closing_saves_what_no_checkpoint_has)
{
    struct fb_map *map = hold("/field");
    const char *text = make_changes(map);
    put_hero(map, 1, 0);
    restart_after(SECOND);
    expect_changes(hold("/field"), text);
}
END_TEST

START_TEST(a_broken_map_fails_and_is_tried_again_later)
{
    write_file("world/ruin", "arch map\nwidth 0\n");
    fb_site_hold(site("/ruin"));
    run(SECOND - 1);
    ck_assert_int_eq(state_of("/ruin"), FB_SITE_FAILED);
    ck_assert_str_eq(fb_site_describe(site("/ruin")).failure,
                     "world/ruin:2: `width 0` is not from 1 to 32767");
    fb_site_hold(site("/ruin"));
    run(1);
    ck_assert_uint_eq(stats()->loads_failed, 1);

    /* The same failure is not told twice. */
    fb_site_hold(site("/ruin"));
    run(SECOND);
    ck_assert(stats()->loads_failed == 2 && rig.events[FB_EVENT_LOAD_FAILED] == 1);

    write_map("/ruin", 1, 1, "", "");
    hold("/ruin");
    ck_assert_ptr_null(fb_site_describe(site("/ruin")).failure);
}
END_TEST

START_TEST(a_files_warnings_are_passed_on_once)
{
    visit("/field");
    swap_out("/field");
    visit("/field");
    ck_assert_uint_eq(rig.events[FB_EVENT_WARNING], 1);
    ck_assert_str_eq(rig.messages[FB_EVENT_WARNING], "world/field:66: unknown archetype `relic`; "
                                                     "the object is kept, but does nothing");

    write_map("/noisy", 1, 1, "", repeat("arch ghost\nend\n", 500));
    visit("/noisy");
    ck_assert_uint_eq(rig.events[FB_EVENT_WARNING], 1 + 10);
}
END_TEST

Suite *swapping_suite(void)
{
    TCase *tests;
    Suite *suite = new_suite("swapping", setup, rig_teardown, &tests);
    tcase_add_test(tests, a_path_has_one_site);
    tcase_add_test(tests, a_map_arrives_only_when_the_loop_takes_it_in);
    tcase_add_test(tests, a_map_leaves_exactly_when_its_timeout_ends);
    tcase_add_test(tests, a_visit_starts_the_timeout_again);
    tcase_add_test(tests, a_held_map_never_leaves);
    tcase_add_test(tests, the_timeout_can_be_turned_off_and_on);
    tcase_add_test(tests, many_timeouts_at_once_are_spread_over_ticks);
    tcase_add_test(tests, a_map_that_was_only_walked_on_writes_nothing);
    add_test_per_backend(tests, a_map_comes_back_as_it_was_left);
    tcase_add_test(tests, closing_saves_what_no_checkpoint_has);
    tcase_add_test(tests, a_broken_map_fails_and_is_tried_again_later);
    tcase_add_test(tests, a_files_warnings_are_passed_on_once);
    return suite;
}
