/* Creating, moving and changing objects. */
#include "test/unit/support_world.h"

static struct fb_map *field;

static void setup(void)
{
    rig_setup_and_open();
    write_map("/field", 4, 3, "",
              "arch apple\nname pippin\nend\narch apple\nname pippin\nx 1\nend\n"
              "arch sack\nx 2\narch coin\nend\nend\n");
    field = hold("/field");
}

static void teardown(void)
{
    expect_sound(field);
    rig_teardown();
}

START_TEST(a_new_object_holds_what_its_archetype_gives_it)
{
    struct fb_object *rat = put_new("rat", field, 3, 2);
    ck_assert_str_eq(names_at(field, 3, 2), "grass, rat (tooth)");
    ck_assert_int_eq(fb_object_int(rat->inventory, FB_KEY_NROF), 2);
    ck_assert_uint_eq(stats()->objects, 12 + 4 + 2);
}
END_TEST

START_TEST(an_arrival_goes_on_top_but_under_what_hovers)
{
    put_new("cloud", field, 0, 0);
    put_new("coin", field, 0, 0);
    put_hero(field, 0, 0);
    ck_assert_str_eq(names_at(field, 0, 0), "grass, pippin, coin, hero, cloud");

    /* Onto the square that it is already on. */
    fb_object_put(rig.world, fb_map_top(field, 0, 0)->below->below, field, 0, 0);
    ck_assert_str_eq(names_at(field, 0, 0), "grass, pippin, hero, coin, cloud");
}
END_TEST

START_TEST(objects_pass_between_squares_and_holders)
{
    struct fb_object *sack = fb_map_top(field, 2, 0), *hero = put_hero(field, 3, 2);
    fb_object_give(rig.world, fb_map_top(field, 0, 0), sack);
    fb_object_give(rig.world, sack, hero);
    ck_assert_str_eq(names_at(field, 3, 2), "grass, hero (sack (coin, pippin))");
    ck_assert_str_eq(names_at(field, 2, 0), "grass");

    fb_object_drop(rig.world, sack->inventory->below, field, 1, 1);
    ck_assert_str_eq(names(hero), "grass, hero (sack (pippin))");
    ck_assert_uint_eq(fb_map_top(field, 1, 1)->flags, FB_OBJECT_PLACED);
}
END_TEST

START_TEST(contents_are_counted_on_the_map_that_they_are_on)
{
    write_map("/yard", 1, 1, "", "");
    struct fb_map *yard = hold("/yard");
    fb_object_put(rig.world, fb_map_top(field, 2, 0), yard, 0, 0);
    expect_sound(yard);
    ck_assert_uint_eq(yard->objects, 3);
    ck_assert_uint_eq(stats()->objects, field->objects + yard->objects);
    ck_assert_uint_eq(stats()->bytes, fb_map_bytes(field) + fb_map_bytes(yard));
}
END_TEST

START_TEST(a_change_does_not_reach_those_that_shared_the_kind)
{
    struct fb_object *changed = fb_map_top(field, 0, 0), *other = fb_map_top(field, 1, 0);
    ck_assert_ptr_eq(changed->kind, other->kind);
    ck_assert(fb_object_set(rig.world, changed, FB_KEY_WEIGHT, "0"));
    ck_assert(!fb_object_is(changed, FB_TRAIT_HAS_WEIGHT));
    ck_assert_str_eq(fb_object_name(changed), "pippin");
    ck_assert_int_eq(fb_object_int(other, FB_KEY_WEIGHT), 100);
}
END_TEST

START_TEST(a_change_replaces_the_last_one)
{
    struct fb_object *sack = fb_map_top(field, 2, 0), *coin = sack->inventory;
    ck_assert(fb_object_set(rig.world, coin, FB_KEY_NAME, "penny"));
    ck_assert(fb_object_set(rig.world, coin, FB_KEY_NROF, "2"));
    ck_assert(fb_object_set(rig.world, coin, FB_KEY_NROF, "3"));

    /* The value lies in the kind that is being replaced. */
    ck_assert(fb_object_set(rig.world, coin, FB_KEY_NAME_PL, fb_object_name(coin)));
    struct fb_buffer text = {0};
    fb_object_pack(sack, &text);
    ck_assert_str_eq(keep(&text), "arch coin\nname penny\nnrof 3\nname_pl penny\nend\n");
}
END_TEST

START_TEST(an_inventory_survives_packing)
{
    const char *text =
        "arch sack\nmsg\nend\nendmsg\narch relic\nage 900\nend\narch coin\nend\nend\n"
        "arch apple\nelevation 3\nend\narch barn\nend\n";
    struct fb_object *hero = put_hero(field, 3, 2);
    struct fb_error error;
    ck_assert(fb_object_unpack(rig.world, hero, text, &error));
    ck_assert(fb_object_unpack(rig.world, hero, "", &error));
    ck_assert_str_eq(names(hero->inventory), "sack (relic, coin), apple, barn");

    struct fb_buffer packed = {0};
    fb_object_pack(hero, &packed);
    ck_assert_str_eq(keep(&packed), text);
}
END_TEST

START_TEST(unpacking_is_all_or_nothing)
{
    struct fb_object *hero = put_hero(field, 3, 2);
    size_t live = fb_heap_measure(fb_world_heap(rig.world, 0)).live_count;
    struct fb_error error;
    ck_assert(!fb_object_unpack(rig.world, hero,
                                "arch coin\nhp 1\nend\narch sack\narch coin\nend\n", &error));
    ck_assert_str_eq(error.message, "inventory:4: the file ends before `sack` is closed by `end`");
    ck_assert_ptr_null(hero->inventory);
    ck_assert_uint_eq(fb_heap_measure(fb_world_heap(rig.world, 0)).live_count, live);
}
END_TEST

START_TEST(parts_move_and_vanish_together)
{
    struct fb_object *barn = put_new("barn", field, 0, 1);
    fb_object_put(rig.world, barn, field, 1, 1);
    ck_assert_str_eq(names_at(field, 0, 2), "grass");
    ck_assert_str_eq(names_at(field, 1, 1), "grass, barn");
    ck_assert_str_eq(names_at(field, 2, 2), "grass, barn's tail");
    expect_sound(field);

    fb_object_destroy(rig.world, fb_map_top(field, 2, 2));
    ck_assert(barn->flags & FB_OBJECT_FREED);
    ck_assert_uint_eq(field->objects, 12 + 4);
}
END_TEST

START_TEST(objects_are_alike_in_all_but_their_number)
{
    struct fb_object *one = fb_map_top(field, 0, 0), *other = fb_map_top(field, 1, 0);
    ck_assert(fb_object_set(rig.world, other, FB_KEY_NROF, "5"));
    ck_assert(fb_object_is_like(one, other));

    /* Whichever of the two has the difference. */
    ck_assert(fb_object_set(rig.world, other, FB_KEY_WEIGHT, "12345"));
    ck_assert(!fb_object_is_like(one, other) && !fb_object_is_like(other, one));
    ck_assert(fb_object_set(rig.world, one, FB_KEY_WEIGHT, "12345"));
    ck_assert(fb_object_is_like(one, other));

    ck_assert(fb_object_set(rig.world, one, FB_KEY_NAME, "russet"));
    ck_assert(!fb_object_is_like(one, other));
    ck_assert(!fb_object_is_like(put_new("apple", field, 3, 0), put_new("coin", field, 3, 1)));
}
END_TEST

static void name_mechanism(void *context, struct fb_object *mechanism)
{
    fb_buffer_printf(context, "%s %d,%d; ", fb_object_name(mechanism), mechanism->x, mechanism->y);
}

static bool count_actor(void *context, struct fb_object *actor UNUSED)
{
    return ++*(int *)context;
}

START_TEST(mechanisms_are_found_however_they_came)
{
    /* The second of two like objects takes the parser's fast path. */
    write_map("/works", 6, 1, "",
              "arch coin\ntype 91\nend\narch coin\ntype 91\nx 1\nend\n"
              "arch coin\ntype 93\nx 2\nend\narch coin\ntype 93\nx 3\nend\n");
    struct fb_map *works = hold("/works");
    fb_object_put(rig.world, fb_object_copy(rig.world, fb_map_top(works, 1, 0)), works, 4, 0);
    ck_assert(!fb_map_has_mechanism(works, 5, 0));
    ck_assert(fb_object_set(rig.world, fb_map_top(works, 5, 0), FB_KEY_TYPE, "92"));
    fb_object_destroy(rig.world, fb_map_top(works, 0, 0));

    int actors = 0;
    fb_map_each_actor(works, 0, count_actor, &actors);
    ck_assert_int_eq(actors, 0);
    struct fb_buffer found = {0};
    fb_map_each_mechanism(works, name_mechanism, &found);
    ck_assert_str_eq(fb_buffer_text(&found), "coin 1,0; coin 2,0; coin 3,0; coin 4,0; grass 5,0; ");
    fb_buffer_free(&found);
    ck_assert(!fb_map_has_mechanism(works, 0, 0) && fb_map_has_mechanism(works, 3, 0));
}
END_TEST

START_TEST(an_unsaved_change_shows_but_is_not_stored)
{
    write_map("/works", 2, 1, "", "arch coin\ntype 91\nend\narch coin\ntype 91\nx 1\nend\n");
    struct fb_map *works = hold("/works");
    fb_map_notes(works)[0] = 7;
    ck_assert(fb_object_set_unsaved(rig.world, fb_map_top(works, 0, 0), FB_KEY_WC, "3"));
    ck_assert(fb_object_set(rig.world, fb_map_top(works, 1, 0), FB_KEY_WC, "4"));
    ck_assert_int_eq(fb_object_int(fb_map_top(works, 0, 0), FB_KEY_WC), 3);
    ck_assert_uint_eq(fb_map_notes(works)[0], 0);

    swap_out("/works");
    works = hold("/works");
    ck_assert_int_eq(fb_object_int(fb_map_top(works, 0, 0), FB_KEY_WC), 0);
    ck_assert_int_eq(fb_object_int(fb_map_top(works, 1, 0), FB_KEY_WC), 4);
}
END_TEST

Suite *editing_suite(void)
{
    TCase *tests;
    Suite *suite = new_suite("editing", setup, teardown, &tests);
    tcase_add_test(tests, a_new_object_holds_what_its_archetype_gives_it);
    tcase_add_test(tests, an_arrival_goes_on_top_but_under_what_hovers);
    tcase_add_test(tests, objects_pass_between_squares_and_holders);
    tcase_add_test(tests, contents_are_counted_on_the_map_that_they_are_on);
    tcase_add_test(tests, a_change_does_not_reach_those_that_shared_the_kind);
    tcase_add_test(tests, a_change_replaces_the_last_one);
    tcase_add_test(tests, an_inventory_survives_packing);
    tcase_add_test(tests, unpacking_is_all_or_nothing);
    tcase_add_test(tests, parts_move_and_vanish_together);
    tcase_add_test(tests, objects_are_alike_in_all_but_their_number);
    tcase_add_test(tests, mechanisms_are_found_however_they_came);
    tcase_add_test(tests, an_unsaved_change_shows_but_is_not_stored);
    return suite;
}
