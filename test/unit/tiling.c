/* Squares beyond a map's edges, and the multi-part objects that reach them. */
#include "test/unit/support_world.h"

/*   /west, 4 by 3  |  /east, 2 by 5      /below has no link back to /east.
 *   ---------------+---------------
 *      nothing     |  /below, 6 by 2 */
static void setup(void)
{
    rig_setup_and_open();
    write_map("/west", 4, 3, "tile_path_2 east", "arch barn\nx 3\nend\n");
    write_map("/east", 2, 5, "tile_path_4 west\ntile_path_3 below", "");
    write_map("/below", 6, 2, "tile_path_2 missing", "");
}

static const char *resolved(const char *path, int x, int y)
{
    struct fb_place place = {site(path), x, y};
    enum fb_reach reach = fb_place_resolve(&place);
    if (reach == FB_REACHED)
        return format("%s %d,%d", fb_site_path(place.site), place.x, place.y);
    return format("%s %s", fb_site_path(place.site), reach == FB_NOWHERE ? "ends" : "is not ready");
}

START_TEST(links_are_followed_as_written)
{
    hold("/west");
    hold("/east");
    hold("/below");
    ck_assert_str_eq(resolved("/west", 3, 2), "/west 3,2");
    ck_assert_str_eq(resolved("/west", 4, 2), "/east 0,2");
    ck_assert_str_eq(resolved("/east", -1, 0), "/west 3,0");
    ck_assert_str_eq(resolved("/east", 1, 6), "/below 1,1");
    ck_assert_str_eq(resolved("/below", 0, -1), "/below ends");

    /* x comes first, and y then goes by the map that was reached. */
    ck_assert_str_eq(resolved("/west", 5, 4), "/east 1,4");
    ck_assert_str_eq(resolved("/west", 5, 5), "/below 1,0");
    ck_assert_str_eq(resolved("/east", -1, 4), "/west ends");
}
END_TEST

START_TEST(resolving_loads_nothing)
{
    ck_assert_str_eq(resolved("/west", 0, 0), "/west is not ready");
    hold("/west");
    hold("/below");
    ck_assert_str_eq(resolved("/west", 5, 5), "/east is not ready");
    ck_assert_str_eq(resolved("/below", 6, 0), "/missing is not ready");
    ck_assert_int_eq(state_of("/east"), FB_SITE_ABSENT);
}
END_TEST

START_TEST(links_may_loop)
{
    write_map("/ring", 3, 2,
              "tile_path_1 ring\ntile_path_2 ring\ntile_path_3 ring\ntile_path_4 ring",
              "arch barn\nx 2\ny 1\nend\n");
    struct fb_map *ring = hold("/ring");
    ck_assert_str_eq(resolved("/ring", 100, -7), "/ring 1,1");
    ck_assert_str_eq(names_at(ring, 0, 0), "grass, barn's tail");
    swap_out("/ring");
    ck_assert(fb_heap_is_empty(fb_world_heap(rig.world, 0)));
}
END_TEST

START_TEST(an_edited_link_is_followed_after_the_next_load)
{
    hold("/below");
    ck_assert_str_eq(resolved("/below", 6, 0), "/missing is not ready");
    swap_out("/below");
    write_map("/below", 6, 2, "tile_path_2 below", "");
    hold("/below");
    ck_assert_str_eq(resolved("/below", 6, 0), "/below 0,0");
}
END_TEST

enum { VIEW = 15, TILES = 6 };

/* What the patches say of each square. One that is in none keeps a NULL site. */
struct view {
    struct fb_place squares[VIEW][VIEW];
};

static void fill_view(void *context, const struct fb_patch *patch)
{
    struct view *view = context;
    EXPECT(patch->map == fb_site_map(patch->site) && patch->width > 0 && patch->height > 0);
    EXPECT(patch->left + patch->width <= VIEW && patch->top + patch->height <= VIEW);
    for (int x = 0; x < patch->width; x++) {
        for (int y = 0; y < patch->height; y++) {
            struct fb_place *square = &view->squares[patch->left + x][patch->top + y];
            EXPECT(!square->site);
            *square = (struct fb_place){patch->site, patch->x + x, patch->y + y};
        }
    }
}

static void expect_cover_agrees(struct fb_place corner)
{
    struct view view = {0};
    fb_place_cover(corner, VIEW, VIEW, fill_view, &view);
    for (int x = 0; x < VIEW; x++) {
        for (int y = 0; y < VIEW; y++) {
            struct fb_place place = {corner.site, corner.x + x, corner.y + y};
            struct fb_place covered = view.squares[x][y];
            enum fb_reach reach = fb_place_resolve(&place);
            EXPECT(covered.site == (reach == FB_NOWHERE ? NULL : place.site));
            EXPECT(reach != FB_REACHED || (covered.x == place.x && covered.y == place.y));
        }
    }
}

/* Tiles of any size, linked at random. One of them is never loaded. */
START_TEST(covering_agrees_with_resolving)
{
    for (int tangle = 0; tangle < 20; tangle++) {
        for (int tile = 1; tile < TILES; tile++) {
            struct fb_buffer links = {0};
            for (int edge = 1; edge <= FB_EDGES; edge++)
                if (!one_in(6))
                    fb_buffer_printf(&links, "tile_path_%d %d\n", edge, random_below(TILES));
            const char *path = format("/%d/%d", tangle, tile);
            int width = 1 + random_below(8), height = 1 + random_below(8);
            write_map(path, width, height, keep(&links), "");
            hold(path);
        }
        for (int i = 0; i < 30; i++) {
            struct fb_place corner = {.site = site(format("/%d/%d", tangle, i % TILES))};
            corner.x = random_below(2 * VIEW) - VIEW;
            corner.y = random_below(2 * VIEW) - VIEW;
            expect_cover_agrees(corner);
        }
    }
}
END_TEST

static void expect_overhang(bool present)
{
    const struct fb_map *east = fb_site_map(site("/east")), *west = fb_site_map(site("/west"));
    ck_assert_str_eq(names_at(east, 0, 0), present ? "grass, barn's tail" : "grass");
    ck_assert_uint_eq(east->objects, present ? 12 : 10);
    ck_assert_uint_eq(stats()->objects, east->objects + (west ? west->objects : 0));
    expect_sound(east);
}

START_TEST(a_tail_crosses_whichever_tile_comes_first)
{
    hold("/east");
    expect_overhang(false);
    struct fb_map *west = hold("/west");
    expect_overhang(true);

    swap_out("/east");
    ck_assert_str_eq(names_at(west, 3, 1), "grass, barn's tail");
    struct fb_map *east = hold("/east");
    expect_overhang(true);
    ck_assert_ptr_eq(fb_object_head(fb_map_top(east, 0, 1)), fb_map_top(west, 3, 0));
    ck_assert_uint_eq(stats()->checkpoints, 0);
}
END_TEST

START_TEST(a_tail_goes_when_its_heads_tile_does)
{
    hold("/west");
    struct fb_handle tail = fb_object_handle(rig.world, fb_map_top(hold("/east"), 0, 0));
    swap_out("/west");
    expect_overhang(false);
    ck_assert_ptr_null(fb_object_resolve(rig.world, tail));

    hold("/west");
    fb_site_reset(site("/west"));
    expect_overhang(false);
    run(0);
    expect_overhang(true);
}
END_TEST

START_TEST(a_tail_goes_when_a_tile_on_the_way_to_it_does)
{
    struct fb_map *west = hold("/west"), *below = hold("/below");
    write_map("/east", 2, 3, "tile_path_3 below", "");
    hold("/east");
    fb_object_put(rig.world, fb_map_top(west, 3, 0), west, 3, 2);
    ck_assert_str_eq(names_at(below, 0, 0), "grass, barn's tail");
    swap_out("/east");
    ck_assert_str_eq(names_at(below, 0, 0), "grass");
    hold("/east");
    ck_assert_str_eq(names_at(below, 0, 0), "grass, barn's tail");
}
END_TEST

/* A tail that is made anew is another object, so its handle tells whether it was touched. */
START_TEST(a_tail_is_not_touched_when_a_far_map_comes_or_goes)
{
    write_map("/far", 2, 2, "tile_path_2 far", "arch barn\nx 1\nend\n");
    hold("/west");
    struct fb_handle tail = fb_object_handle(rig.world, fb_map_top(hold("/east"), 0, 0));
    hold("/far");
    swap_out("/far");
    hold("/far");
    fb_site_reset(site("/far"));
    run(0);
    ck_assert_ptr_nonnull(fb_object_resolve(rig.world, tail));
}
END_TEST

START_TEST(a_reset_removes_its_own_strays_however_they_have_wandered)
{
    enum { RATS = 40 };
    struct fb_map *west = hold("/west"), *east = hold("/east"), *below = hold("/below");
    struct fb_object *other = put_new("rat", east, 1, 4);
    ck_assert(fb_object_put(rig.world, other, below, 5, 0));
    size_t per_rat = below->objects - 12;
    for (int i = 0; i < RATS; i++) {
        struct fb_object *rat = put_new("rat", west, 0, 0);
        for (int lap = 0; lap < 3; lap++)
            ck_assert(fb_object_put(rig.world, rat, east, 1, 4) &&
                      fb_object_put(rig.world, rat, west, 0, 0));
        ck_assert(fb_object_put(rig.world, rat, below, 0, 0));
        if (i % 4 == 0)
            fb_object_destroy(rig.world, rat);
    }
    if (_i == 1) {
        swap_out("/below");
        below = hold("/below");
    }
    ck_assert_uint_eq(below->objects, 12 + per_rat * (1 + RATS * 3 / 4));
    fb_site_reset(site("/west"));
    ck_assert_uint_eq(below->objects, 12 + per_rat);
    ck_assert_str_eq(names_at(below, 5, 0), "grass, rat (tooth)");
}
END_TEST

START_TEST(an_object_walks_over_an_edge_and_is_stored_once)
{
    struct fb_map *west = hold("/west"), *east = hold("/east");
    struct fb_object *barn = fb_map_top(west, 3, 0);
    fb_object_put(rig.world, barn, west, 2, 0);
    expect_overhang(false);
    fb_object_put(rig.world, barn, west, 3, 0);
    expect_overhang(true);
    drop_new("coin", east, 0, 1);
    fb_object_put(rig.world, barn, east, 0, 0);

    restart_after(SECOND);
    ck_assert_uint_eq(hold("/west")->objects, 12);
    east = hold("/east");
    ck_assert_str_eq(names_at(east, 0, 1), "grass, barn's tail, coin");
    ck_assert_uint_eq(east->objects, 10 + 4 + 1);
}
END_TEST

Suite *tiling_suite(void)
{
    TCase *tests;
    Suite *suite = new_suite("tiling", setup, rig_teardown, &tests);
    tcase_add_test(tests, links_are_followed_as_written);
    tcase_add_test(tests, resolving_loads_nothing);
    tcase_add_test(tests, links_may_loop);
    tcase_add_test(tests, an_edited_link_is_followed_after_the_next_load);
    tcase_add_test(tests, covering_agrees_with_resolving);
    tcase_add_test(tests, a_tail_crosses_whichever_tile_comes_first);
    tcase_add_test(tests, a_tail_goes_when_its_heads_tile_does);
    tcase_add_test(tests, a_tail_goes_when_a_tile_on_the_way_to_it_does);
    tcase_add_test(tests, a_tail_is_not_touched_when_a_far_map_comes_or_goes);
    tcase_add_loop_test(tests, a_reset_removes_its_own_strays_however_they_have_wandered, 0, 2);
    tcase_add_test(tests, an_object_walks_over_an_edge_and_is_stored_once);
    return suite;
}
