/* Seeds, and the levels that are built from them. */
#include "test/unit/support_world.h"

#include <firebreak/lifetime.h>
#include <firebreak/source.h>
#include <firebreak/store.h>

#include <inttypes.h>
#include <stdio.h>

#define RESET (600 * SECOND)

/* The map's name shows what it was built from. */
static bool build(void *context UNUSED, const char *path UNUSED, struct fb_builder *builder,
                  uint64_t *version UNUSED, struct fb_error *error UNUSED)
{
    const char *parameters = fb_builder_parameters(builder);
    char header[256];
    snprintf(header, sizeof header,
             "arch map\nname %s %" PRIu64 "\nwidth 2\nheight 1\nreset_timeout 600\nend\n",
             parameters ? parameters : "shop", fb_builder_seed(builder));
    fb_builder_start(builder, header);
    fb_builder_put(builder, "vault", 0, 0);
    fb_builder_put(builder, "rat", 1, 0);
    return true;
}

static bool has_none(void *context UNUSED, const char *path UNUSED)
{
    return false;
}

static void setup(void)
{
    rig_setup();
    struct fb_error error;
    EXPECT(fb_folder_add_source(rig.folder, "/shop", &(struct fb_source){.build = build}, &error));
    EXPECT(fb_folder_add_source(rig.folder, "/random",
                                &(struct fb_source){.has = has_none, .build = build}, &error));
    open_world();
}

/* Returns its path. */
static const char *open_level(const char *key, const char *beside)
{
    struct fb_site *level = fb_world_open_level(
        rig.world, &(struct fb_level){key, "cave", "deep", beside ? site(beside) : NULL});
    EXPECT(level);
    return format("%s", fb_site_path(level));
}

static void reset_site(struct fb_site *level)
{
    fb_site_reset(level);
    run(0);
}

static const char *name_on_visit(const char *path)
{
    const char *name = format("%s", hold(path)->name);
    swap_out(path);
    return name;
}

static void expect_nothing_left(void)
{
    ck_assert_ptr_null(fb_world_next_site(rig.world, NULL));
    static const char *const tables[] = {"maps",   "squares",    "map_details",
                                         "pieces", "piece_uses", "damaged"};
    for (size_t i = 0; i < COUNT_OF(tables); i++)
        ck_assert_msg(query(format("SELECT count(*) FROM %s", tables[i])) == 0, "%s has rows",
                      tables[i]);
}

START_TEST(a_seed_holds_until_the_map_resets)
{
    const char *first = name_on_visit("/shop");
    ck_assert_str_eq(first, format("shop %" PRIu64, fb_site_seed(site("/shop"))));
    ck_assert_str_ne(first, name_on_visit("/shop/annex"));
    ck_assert_str_eq(stored_map("/shop")->name, first);
    restart_after(SECOND);
    ck_assert_str_eq(name_on_visit("/shop"), first);
    ck_assert(!fb_site_describe(site("/shop")).changed);
    ck_assert_int_eq(query("SELECT count(*) FROM squares"), 0);

    /* It is untouched, and its deadline passes while no world is open. */
    const char *foreseen = format("%s", stored_map_at("/shop", rig.now.wall + RESET + 1)->name);
    restart_after(RESET + 1);
    run(0);
    ck_assert_str_ne(foreseen, first);
    ck_assert_str_eq(stored_map("/shop")->name, foreseen);
    ck_assert_str_eq(name_on_visit("/shop"), foreseen);

    run(RESET);
    const char *third = name_on_visit("/shop");
    ck_assert(strcmp(third, first) != 0 && strcmp(third, foreseen) != 0);
    ck_assert_str_eq(stored_map("/shop")->name, third);
}
END_TEST

START_TEST(another_store_has_other_seeds)
{
    const char *first = name_on_visit("/shop");
    rig.options.state = "other";
    restart_after(0);
    ck_assert_str_ne(name_on_visit("/shop"), first);
}
END_TEST

START_TEST(a_level_returns_the_same_after_a_swap_and_a_restart)
{
    const char *path = open_level("door", NULL);
    ck_assert_str_eq(path, "/random/cave0000");
    ck_assert_str_eq(open_level("door", NULL), path);
    drop_new("coin", hold(path), 0, 0);
    const char *name = name_on_visit(path);
    ck_assert_str_eq(name, format("deep %" PRIu64, fb_site_seed(site(path))));
    ck_assert_str_eq(stored_map(path)->name, name);

    restart_after(SECOND);
    ck_assert_ptr_eq(fb_world_find_level(rig.world, "door"), site(path));
    ck_assert_int_eq(fb_site_lifetime(site(path)), FB_LIFETIME_LEVEL);
    ck_assert_str_eq(hold(path)->name, name);
    ck_assert_str_eq(names_at(hold(path), 0, 0), "vault, coin");

    struct fb_store_census census;
    struct fb_error error;
    ck_assert(fb_store_verify("state", rig.folder, NULL, &census, &error));
    ck_assert_uint_eq(census.squares, 1);
    ck_assert_uint_eq(census.damaged + census.orphaned, 0);
}
END_TEST

START_TEST(levels_that_have_reset_leave_nothing)
{
    const char *above = NULL;
    for (int i = 0; i < 300; i++) {
        const char *path = open_level(format("%d", i), i % 3 ? above : NULL);
        above = path;
        if (i % 10 == 9)
            continue; /* Nobody ever enters it. */
        struct fb_map *map = hold(path);
        for (int count = i % 50 ? 1 : 200; count > 0; count--)
            drop_new("crown", map, i % 2, 0);
        release(path);
    }
    run(SECOND);
    ck_assert_int_eq(query("SELECT count(*) FROM map_details"), 300);
    ck_assert_int_gt(query("SELECT count(*) FROM pieces"), 0);
    if (_i)
        restart_after(SECOND);
    for (int i = 0; i < 3; i++)
        run(7200 * SECOND);
    ck_assert_uint_eq(stats()->resets, 300);
    ck_assert_uint_eq(fb_heap_measure(fb_world_heap(rig.world, 0)).live_count, 0);
    expect_nothing_left();
}
END_TEST

START_TEST(a_dungeon_lasts_while_any_level_is_held)
{
    const char *top = open_level("top", NULL), *bottom = open_level("bottom", top);
    visit(top);
    hold(bottom);
    run(2 * RESET);
    ck_assert_ptr_nonnull(fb_world_find_level(rig.world, "top"));
    release(bottom);
    run(RESET);
    expect_nothing_left();
}
END_TEST

START_TEST(a_number_is_never_used_again)
{
    reset_site(site(open_level("door", NULL)));
    restart_after(SECOND);
    expect_nothing_left();
    ck_assert_str_eq(open_level("door", NULL), "/random/cave0001");

    write_map("/random/cave0041", 1, 1, "", "");
    restart_after(SECOND);
    site("/random/cave0042");
    ck_assert_str_eq(open_level("hatch", NULL), "/random/cave0043");
    struct fb_level odd = {"odd", "../a b1", "", NULL};
    ck_assert_str_eq(fb_site_path(fb_world_open_level(rig.world, &odd)), "/random/___a_b1_0044");
}
END_TEST

START_TEST(a_reference_keeps_only_the_site)
{
    const char *path = open_level("door", NULL);
    struct fb_site *level = site(path);
    fb_site_ref(level);
    visit(path);
    run(RESET);
    ck_assert_int_eq(fb_site_lifetime(level), FB_LIFETIME_GONE);
    ck_assert_ptr_null(fb_world_find_level(rig.world, "door"));

    fb_site_hold(level);
    fb_site_unref(level);
    run(SECOND);
    ck_assert_str_eq(fb_site_describe(level).failure,
                     "/random/cave0000: the level has reset, and is gone");
    fb_site_release(level);
    run(SECOND);
    expect_nothing_left();
}
END_TEST

START_TEST(a_held_level_that_is_reset_is_built_again)
{
    const char *top = open_level("top", NULL), *bottom = open_level("bottom", top);
    const char *name = name_on_visit(bottom);
    drop_new("coin", hold(bottom), 1, 0);
    run(SECOND);
    fb_site_reset(site(bottom));
    run(0);
    restart_after(SECOND);
    ck_assert_str_eq(names_at(hold(bottom), 1, 0), "rat");
    ck_assert_str_eq(hold(bottom)->name, name);
    ck_assert_ptr_nonnull(fb_world_find_level(rig.world, "top"));
}
END_TEST

START_TEST(a_level_may_end_while_it_loads)
{
    struct fb_site *level = site(open_level("door", NULL));
    fb_site_prefetch(level);
    reset_site(level);
    expect_nothing_left();
}
END_TEST

START_TEST(a_stray_goes_with_its_level)
{
    write_map("/field", 1, 1, "", "");
    const char *path = open_level("door", NULL);
    ck_assert(fb_object_put(rig.world, fb_map_top(hold(path), 1, 0), hold("/field"), 0, 0));
    swap_out("/field");
    release(path);
    run(RESET);
    ck_assert_str_eq(names_at(hold("/field"), 0, 0), "grass");
    ck_assert_ptr_null(fb_world_find_site(rig.world, NULL, path));
}
END_TEST

Suite *levels_suite(void)
{
    TCase *tests;
    Suite *suite = new_suite("levels", setup, rig_teardown, &tests);
    tcase_add_test(tests, a_seed_holds_until_the_map_resets);
    tcase_add_test(tests, another_store_has_other_seeds);
    tcase_add_test(tests, a_level_returns_the_same_after_a_swap_and_a_restart);
    tcase_add_loop_test(tests, levels_that_have_reset_leave_nothing, 0, 2);
    tcase_add_test(tests, a_dungeon_lasts_while_any_level_is_held);
    tcase_add_test(tests, a_number_is_never_used_again);
    tcase_add_test(tests, a_reference_keeps_only_the_site);
    tcase_add_test(tests, a_held_level_that_is_reset_is_built_again);
    tcase_add_test(tests, a_level_may_end_while_it_loads);
    tcase_add_test(tests, a_stray_goes_with_its_level);
    return suite;
}
