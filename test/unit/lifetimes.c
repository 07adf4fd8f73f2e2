/* When objects are reclaimed, and what becomes of their handles. */
#include "test/unit/support_world.h"

static struct fb_map *field;
static struct fb_object *sack, *coin;

static void open_field(int backend)
{
    rig.options.backend = fb_backend_at((size_t)backend);
    open_world();
    write_map("/field", 2, 2, "", "arch sack\narch coin\nname penny\nend\nend\n");
    write_map("/yard", 2, 2, "", "");
    field = hold("/field");
    sack = fb_map_top(field, 0, 0);
    coin = sack->inventory;
}

static size_t live_count(void)
{
    return fb_heap_measure(fb_world_heap(rig.world, 0)).live_count;
}

static struct fb_object *resolve(struct fb_handle handle)
{
    return fb_object_resolve(rig.world, handle);
}

START_TEST(a_destroyed_object_is_readable_until_the_tick_ends)
{
    open_field(_i);
    size_t before = live_count();
    fb_object_destroy(rig.world, sack);
    fb_world_settle(rig.world);
    ck_assert_str_eq(names_at(field, 0, 0), "grass");
    ck_assert(sack->flags & FB_OBJECT_FREED && coin->flags & FB_OBJECT_FREED);
    ck_assert_str_eq(fb_object_name(coin), "penny");
    ck_assert_uint_eq(live_count(), before);

    /* The sack and the coin. The square's base has the coin's kind until it is saved. */
    tick(1);
    ck_assert_uint_eq(live_count(), before - 2);
    run(SECOND);
    ck_assert_uint_eq(live_count(), before - 3);
}
END_TEST

START_TEST(destroying_twice_does_nothing)
{
    open_field(_i);
    fb_object_destroy(rig.world, sack);
    fb_object_destroy(rig.world, coin);
    fb_object_destroy(rig.world, sack);
    ck_assert_uint_eq(stats()->objects, 4);
    swap_out("/field");
    ck_assert(fb_heap_is_empty(fb_world_heap(rig.world, 0)));
}
END_TEST

START_TEST(handles_die_with_their_objects)
{
    open_field(_i);
    struct fb_handle handle = fb_object_handle(rig.world, coin);
    tick(1);
    ck_assert_ptr_eq(resolve(handle), coin);
    fb_object_destroy(rig.world, sack);
    ck_assert_ptr_null(resolve(handle));
    ck_assert_ptr_null(resolve(fb_object_handle(rig.world, coin)));

    /* Some of these are likely to take the same address. */
    tick(1);
    for (int i = 0; i < 10; i++)
        fb_object_handle(rig.world, put_new("coin", field, 0, 0));
    ck_assert_ptr_null(resolve(handle));
}
END_TEST

START_TEST(handles_die_when_their_map_leaves)
{
    open_field(_i);
    struct fb_object *late = create("apple");
    struct fb_handle deep = fb_object_handle(rig.world, coin);
    struct fb_handle made_elsewhere = fb_object_handle(rig.world, late);
    fb_object_give(rig.world, late, sack);
    swap_out("/field");
    ck_assert_str_eq(names_at(hold("/field"), 0, 0), "grass, sack (penny, apple)");
    ck_assert_ptr_null(resolve(deep));
    ck_assert_ptr_null(resolve(made_elsewhere));
}
END_TEST

START_TEST(handles_die_as_a_reset_begins)
{
    open_field(_i);
    struct fb_handle handle = fb_object_handle(rig.world, coin);
    fb_site_reset(site("/field"));
    ck_assert_ptr_null(resolve(handle));
}
END_TEST

START_TEST(what_is_carried_off_outlives_its_map)
{
    open_field(_i);
    struct fb_handle handle = fb_object_handle(rig.world, coin);
    struct fb_object *hero = put_hero(field, 1, 1);
    fb_object_give(rig.world, sack, hero);
    fb_object_put(rig.world, hero, hold("/yard"), 0, 0);
    swap_out("/field");
    fb_heap_release(fb_world_heap(rig.world, 0));
    ck_assert_ptr_eq(resolve(handle), coin);
    ck_assert_str_eq(names(hero), "grass, hero (sack (penny))");

    swap_out("/yard");
    ck_assert_ptr_null(resolve(handle));
    ck_assert(fb_heap_is_empty(fb_world_heap(rig.world, 0)));
}
END_TEST

Suite *lifetimes_suite(void)
{
    TCase *tests;
    Suite *suite = new_suite("lifetimes", rig_setup, rig_teardown, &tests);
    add_test_per_backend(tests, a_destroyed_object_is_readable_until_the_tick_ends);
    add_test_per_backend(tests, destroying_twice_does_nothing);
    add_test_per_backend(tests, handles_die_with_their_objects);
    add_test_per_backend(tests, handles_die_when_their_map_leaves);
    add_test_per_backend(tests, handles_die_as_a_reset_begins);
    add_test_per_backend(tests, what_is_carried_off_outlives_its_map);
    return suite;
}
