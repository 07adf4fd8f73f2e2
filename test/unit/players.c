/* Players and their characters: health, reach, the maps that they hold, and leaving. */
#include "test/unit/support_game.h"

#include "server/player/health.h"
#include "server/player/reach.h"

START_TEST(a_site_is_held_once_however_often_it_is_added)
{
    struct site_set set = {0};
    for (int i = 0; i < 40; i++)
        site_set_hold(&set, site(format("/map%d", i % 20)));
    ck_assert_uint_eq(set.sites.count, 20);
    ck_assert_uint_eq(fb_site_describe(site("/map7")).holds, 1);
    ck_assert(site_set_has(&set, site("/map19")) && !site_set_has(&set, site("/map20")));

    site_set_release(&set);
    ck_assert_uint_eq(fb_site_describe(site("/map7")).holds, 0);
}
END_TEST

START_TEST(a_player_holds_the_tiles_in_view_and_no_others)
{
    write_map("/yard", 20, 1, "tile_path_2 /field", "");
    write_map("/field", 20, 1, "tile_path_4 /yard", "");
    struct client *ann = join_as_guest();
    type(ann, "east 7");
    ck_assert_uint_eq(fb_site_describe(site("/field")).holds, 0);
    type(ann, "east");
    ck_assert_uint_eq(fb_site_describe(site("/field")).holds, 1);

    player_drop(ann->player);
    ck_assert_uint_eq(fb_site_describe(site("/field")).holds, 0);
    ck_assert_uint_eq(fb_site_describe(site("/yard")).holds, 0);
}
END_TEST

START_TEST(steady_blows_do_not_stop_healing)
{
    struct player *ann = enter_yard("")->player;
    ck_assert_int_eq(player_wound(ann, 50), 50);
    for (int i = 0; i < 16; i++) {
        play_ticks(2);
        player_wound(ann, 1);
    }
    ck_assert_int_eq(player_health(ann).now, 50 - 16 + 4);

    ck_assert_int_le(player_wound(ann, 100), 0);
    ck_assert_int_eq(player_health(ann).now, player_health(ann).most);
}
END_TEST

START_TEST(a_tag_names_a_thing_only_while_it_is_within_reach)
{
    struct client *ann = enter_yard("arch apple\nend\narch apple\nend\n");
    struct fb_object *lower = player_find_at_hand(ann->player, "apple", NULL)->below;
    const char *tag = format("#%u", player_tag(ann->player, lower));
    ck_assert_ptr_eq(player_find_at_hand(ann->player, tag, NULL), lower);
    type(ann, "east");
    ck_assert_ptr_null(player_find_at_hand(ann->player, tag, NULL));
}
END_TEST

START_TEST(a_guest_who_leaves_drops_everything_and_is_forgotten)
{
    struct client *ann = enter_yard("arch coin\nend\n");
    type(ann, "get coin");
    type(ann, "east");
    ck_assert_ptr_nonnull(character_find(&game->characters, "GUEST 1"));
    player_drop(ann->player);
    ck_assert_str_eq(names_at(fb_site_map(site("/yard")), 1, 0), "grass, coin");

    play_ticks(10);
    ck_assert_ptr_null(character_find(&game->characters, "guest 1"));
}
END_TEST

START_TEST(a_named_character_takes_its_things_along)
{
    struct client *ann = enter_yard("arch sack\narch coin\nend\nend\n");
    struct character *character = character_add(&game->characters, "Ann", "hash");
    struct fb_object *body = character_embody(&game->characters, character);
    fb_object_give(rig.world, player_find_at_hand(ann->player, "sack", NULL), body);
    character_leave(&game->characters, character);
    play_ticks(1);

    body = character_embody(&game->characters, character);
    ck_assert_str_eq(names(body->inventory), "sack (coin)");
    character_leave(&game->characters, character);
}
END_TEST

Suite *players_suite(void)
{
    TCase *tests;
    Suite *suite = new_suite("players", game_setup, game_teardown, &tests);
    tcase_add_test(tests, a_site_is_held_once_however_often_it_is_added);
    tcase_add_test(tests, a_player_holds_the_tiles_in_view_and_no_others);
    tcase_add_test(tests, steady_blows_do_not_stop_healing);
    tcase_add_test(tests, a_tag_names_a_thing_only_while_it_is_within_reach);
    tcase_add_test(tests, a_guest_who_leaves_drops_everything_and_is_forgotten);
    tcase_add_test(tests, a_named_character_takes_its_things_along);
    return suite;
}
