/* Maps that never reset: players' own copies, and those whose header has `unique 1`. */
#include "test/unit/support_world.h"

#include <firebreak/lifetime.h>
#include <firebreak/store.h>

#define DAY (86400 * SECOND)
#define FURNITURE \
    "arch apple\nend\narch sack\nno_pick 1\nx 1\narch coin\nend\nend\narch rat\ny 1\nend\n"

/* The looping tests run on each. */
static const char *const paths[] = {"/~Ada/town/flat", "/town/bank"};

static void publish(int width, const char *objects)
{
    write_map("/town/flat", width, 2, "reset_timeout 10\nreset_group town", objects);
    write_map("/town/bank", width, 2, "reset_timeout 10\nunique 1", objects);
}

static void setup(void)
{
    rig_setup_and_open();
    publish(3, FURNITURE);
}

/* Takes the apple, kills the rat, swaps the coin in the sack for a tooth, and drops a coin. */
static void live_in(const char *path)
{
    struct fb_map *map = hold(path);
    fb_object_destroy(rig.world, fb_map_top(map, 0, 0));
    fb_object_destroy(rig.world, fb_map_top(map, 0, 1));
    fb_object_destroy(rig.world, fb_map_top(map, 1, 0)->inventory);
    fb_object_stow(rig.world, create("tooth"), fb_map_top(map, 1, 0));
    drop_new("coin", map, 2, 1);
    swap_out(path);
}

static void expect_lived_in(const struct fb_map *map)
{
    ck_assert_str_eq(names_at(map, 0, 0), "grass");
    ck_assert_str_eq(names_at(map, 0, 1), "grass");
    ck_assert_str_eq(names_at(map, 1, 0), "grass, sack (tooth)");
    ck_assert_str_eq(names_at(map, 2, 1), "grass, coin");
}

START_TEST(a_private_path_names_its_owner_and_its_original)
{
    char path[FB_MAX_PATH], owner[FB_MAX_PATH];
    ck_assert(fb_path_make_private("Ada_B", "town/../my_flat", path));
    ck_assert_str_eq(path, "/~Ada_B/my_flat");
    ck_assert_str_eq(fb_path_split_private(path, owner), "/my_flat");
    ck_assert_str_eq(owner, "Ada_B");
    ck_assert(fb_path_make_private("Bo", "/~Ada/flat", path));
    ck_assert_str_eq(path, "/~Bo/flat");

    ck_assert(!fb_path_make_private("", "/flat", path));
    ck_assert(!fb_path_make_private("a/b", "/flat", path));
    ck_assert(!fb_path_make_private("Ada", "/", path));
    ck_assert(!fb_path_make_private("Ada", repeat("x", FB_MAX_PATH - 3), path));
    static const char *const ordinary[] = {"/", "/~", "/~Ada", "/~/flat", "/a/~Ada/flat"};
    for (size_t i = 0; i < COUNT_OF(ordinary); i++)
        ck_assert_ptr_null(fb_path_split_private(ordinary[i], NULL));
}
END_TEST

START_TEST(each_owner_has_a_copy_that_stores_only_its_changes)
{
    visit("/~Bo/town/flat");
    run(SECOND);
    ck_assert_int_eq(query("SELECT (SELECT count(*) FROM maps) + count(*) FROM map_details"), 0);

    live_in("/~Ada/town/flat");
    ck_assert_int_eq(query("SELECT count(*) FROM squares"), 4);
    ck_assert_str_eq(names_at(hold("/~Bo/town/flat"), 0, 0), "grass, apple");
    ck_assert_str_eq(names_at(hold("/town/flat"), 0, 0), "grass, apple");
    ck_assert_str_eq(hold("/~Ada/town/flat")->path, "/~Ada/town/flat");
    ck_assert_int_eq(fb_site_lifetime(site("/~Ada/town/flat")), FB_LIFETIME_PRIVATE);
    ck_assert_ptr_null(fb_site_reset_group(site("/~Ada/town/flat")));
    ck_assert_uint_ne(fb_site_seed(site("/~Ada/town/flat")), fb_site_seed(site("/~Bo/town/flat")));
}
END_TEST

START_TEST(neither_time_nor_a_request_resets_it)
{
    const char *path = paths[_i];
    live_in(path);
    uint64_t seed = fb_site_seed(site(path));
    ck_assert_int_eq(fb_site_describe(site(path)).resets_in, FB_NEVER);
    run(DAY);
    reset(path);
    restart_after(DAY);
    reset(path); /* The world has yet to load it. */
    expect_lived_in(stored_map(path));
    expect_lived_in(hold(path));
    ck_assert_uint_eq(fb_site_seed(site(path)), seed);

    struct fb_store_census census;
    struct fb_error error;
    ck_assert(fb_store_verify("state", rig.folder, NULL, &census, &error));
    ck_assert_uint_eq(census.squares, 4);
    ck_assert_uint_eq(census.damaged + census.orphaned, 0);
}
END_TEST

START_TEST(it_leaves_memory_at_a_limit)
{
    rig.options.policy.max_objects = 1;
    apply_policy();
    drop_new("coin", hold(paths[_i]), 0, 0);
    ck_assert_uint_eq(stats()->objects, 11);
    release(paths[_i]);
    run(1);
    ck_assert_uint_eq(stats()->swaps[FB_SWAP_LIMIT], 1);
    ck_assert_uint_eq(stats()->objects, 0);
}
END_TEST

START_TEST(an_edit_elsewhere_shows_and_changes_nothing_else)
{
    live_in(paths[_i]);
    for (int width = 4; width < 6; width++) {
        publish(width, FURNITURE "arch wall\nx 3\nend\n");
        expect_lived_in(hold(paths[_i]));
        ck_assert_str_eq(names_at(hold(paths[_i]), 3, 0), "grass, wall");
        swap_out(paths[_i]);
    }
}
END_TEST

START_TEST(a_rebuilt_square_loses_and_doubles_nothing)
{
    live_in(paths[_i]);
    for (int width = 3; width < 5; width++) {
        publish(width, FURNITURE "arch cloud\nend\narch cloud\ny 1\nend\narch wall\nx 1\nend\n");
        const struct fb_map *map = hold(paths[_i]);
        ck_assert_str_eq(names_at(map, 0, 0), "grass, cloud");
        ck_assert_str_eq(names_at(map, 2, 0), "grass, tooth");
        ck_assert_str_eq(names_at(map, 0, 1), "grass, cloud");
        ck_assert_str_eq(names_at(map, 1, 0), "grass, sack, wall");
        ck_assert_str_eq(names_at(map, 2, 1), "grass, coin");
        swap_out(paths[_i]);
    }
}
END_TEST

START_TEST(what_is_moved_onto_a_square_that_stays_whole_is_kept)
{
    struct fb_map *map = hold(paths[_i]);
    drop_new("crown", map, 0, 0);
    drop_new("tooth", map, 1, 0);
    swap_out(paths[_i]);
    publish(3, FURNITURE "arch wall\nend\n");
    ck_assert_str_eq(names_at(hold(paths[_i]), 1, 0), "grass, sack (coin), tooth, crown");
}
END_TEST

START_TEST(a_copy_of_a_missing_map_fails_and_keeps_its_squares)
{
    live_in("/~Ada/town/flat");
    remove_tree("world/town");
    fb_site_hold(site("/~Ada/town/flat"));
    run(DAY);
    ck_assert_ptr_nonnull(strstr(rig.messages[FB_EVENT_LOAD_FAILED], "world/town/flat"));
    ck_assert(!fb_folder_has(rig.folder, "/~Ada/town/flat"));
    restart_after(DAY);
    publish(3, FURNITURE);
    expect_lived_in(hold("/~Ada/town/flat"));
}
END_TEST

START_TEST(a_file_with_a_private_path_is_an_ordinary_map)
{
    write_map("/~Ada/town/flat", 1, 1, "reset_timeout 10", "");
    drop_new("coin", hold("/~Ada/town/flat"), 0, 0);
    ck_assert_int_eq(fb_site_lifetime(site("/~Ada/town/flat")), FB_LIFETIME_RESETS);
    restart_after(11 * SECOND);
    ck_assert_str_eq(names_at(hold("/~Ada/town/flat"), 0, 0), "grass");
}
END_TEST

START_TEST(no_tile_link_leads_to_another_owners_copy)
{
    write_map("/town/yard", 1, 1,
              "tile_path_1 flat\ntile_path_2 /town/bank\ntile_path_3 /~Adam/town/flat", "");
    const struct fb_map *own = hold("/~Ada/town/yard");
    ck_assert_str_eq(own->tiles[FB_NORTH], "/~Ada/town/flat");
    ck_assert_str_eq(own->tiles[FB_EAST], "/town/bank");
    ck_assert_ptr_null(own->tiles[FB_SOUTH]);
    ck_assert_ptr_null(hold("/town/yard")->tiles[FB_SOUTH]);
}
END_TEST

/* A store from release 0.1 is in the same position. */
START_TEST(a_header_that_became_unique_stops_the_reset_that_is_stored)
{
    write_map("/town/bank", 3, 2, "reset_timeout 10", FURNITURE);
    live_in("/town/bank");
    publish(3, FURNITURE);
    restart_after(DAY);
    restart_after(DAY);
    reset("/town/bank");
    expect_lived_in(hold("/town/bank"));
}
END_TEST

START_TEST(a_header_that_is_unique_no_more_resets_again)
{
    live_in("/town/bank");
    write_map("/town/bank", 3, 2, "reset_timeout 10\nunique 0", FURNITURE);
    visit("/town/bank");
    run(11 * SECOND);
    ck_assert_str_eq(names_at(hold("/town/bank"), 2, 1), "grass");
}
END_TEST

Suite *endless_maps_suite(void)
{
    TCase *tests;
    Suite *suite = new_suite("endless_maps", setup, rig_teardown, &tests);
    tcase_add_test(tests, a_private_path_names_its_owner_and_its_original);
    tcase_add_test(tests, each_owner_has_a_copy_that_stores_only_its_changes);
    tcase_add_loop_test(tests, neither_time_nor_a_request_resets_it, 0, 2);
    tcase_add_loop_test(tests, it_leaves_memory_at_a_limit, 0, 2);
    tcase_add_loop_test(tests, an_edit_elsewhere_shows_and_changes_nothing_else, 0, 2);
    tcase_add_loop_test(tests, a_rebuilt_square_loses_and_doubles_nothing, 0, 2);
    tcase_add_loop_test(tests, what_is_moved_onto_a_square_that_stays_whole_is_kept, 0, 2);
    tcase_add_test(tests, a_copy_of_a_missing_map_fails_and_keeps_its_squares);
    tcase_add_test(tests, a_file_with_a_private_path_is_an_ordinary_map);
    tcase_add_test(tests, no_tile_link_leads_to_another_owners_copy);
    tcase_add_test(tests, a_header_that_became_unique_stops_the_reset_that_is_stored);
    tcase_add_test(tests, a_header_that_is_unique_no_more_resets_again);
    return suite;
}
