/* Players and their characters: health, reach, the maps that they hold, leaving, and recovery. */
#include "test/unit/support_game.h"

#include "common/store/connection.h"
#include "server/player/player.h"
#include "test/unit/support_faults.h"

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

/* These tests use a store of their own, as the game has the usual one. */
static struct store *open_spare_store(void)
{
    struct fb_error error;
    struct store *store = fbi_store_open_writer("spare", NULL, NULL, &error);
    EXPECT_MSG(store, "%s", error.message);
    return store;
}

static void store_damaged_ann(const char *inventory, size_t length)
{
    struct fb_error error;
    struct store *store = open_spare_store();
    sqlite3_stmt *write = fbi_store_bind(
        store, &error, "REPLACE INTO players VALUES ('Ann', 'hash', '/yard', 0, 0, ?1, 0)", "");
    sqlite3_bind_blob(write, 1, inventory, (int)length, SQLITE_STATIC);
    EXPECT(fbi_store_step(store, write, &error) &&
           fbi_store_run(store, "DELETE FROM damaged", &error));
    fbi_store_close(store);
}

static bool recover_ann(struct fb_error *error)
{
    struct fb_recovery_options options = {.state = "spare", .folder = rig.folder, .name = "ann"};
    return fb_store_recover_player(&options, &(struct fb_recovery){0}, error);
}

static bool unpack_row(void *holder, sqlite3_stmt *row)
{
    struct fb_error error;
    EXPECT_MSG(fb_object_unpack(rig.world, holder, fbi_store_text(row, 0), &error), "%s",
               error.message);
    return true;
}

/* Returns a holder of what Ann has after a recovery. */
static struct fb_object *recovered_belongings(void)
{
    struct fb_error error;
    EXPECT_MSG(recover_ann(&error), "%s", error.message);
    struct fb_object *holder = fb_object_create(
        rig.world, fb_archetype_at(fb_world_archetypes(rig.world), 0), FB_OBJECT_TRANSIENT);
    struct store *store = fbi_store_open_reader("spare", &error);
    EXPECT(fbi_store_each_row(
        store, fbi_store_bind(store, &error, "SELECT with_pieces(objects) FROM players", ""),
        unpack_row, holder, &error));
    fbi_store_close(store);
    return holder;
}

START_TEST(a_damaged_byte_costs_at_most_one_object_and_hides_none)
{
    static const char sound[] = "arch key\nend\narch sack\narch coin\nnrof 5\nend\nend\n"
                                "arch sign\nmsg\nHo.\nendmsg\nend\narch apple\nend\n"
                                "arch sign\nmsg\nHa.\nendmsg\nend\n";
    enum { OBJECTS = 6 };
    for (size_t at = 0; at < strlen(sound); at++) {
        char text[sizeof sound];
        memcpy(text, sound, sizeof sound);
        text[at] = "\0\n\xFF"[_i];
        store_damaged_ann(text, strlen(sound));
        struct fb_object *holder = recovered_belongings();
        size_t count = 0;
        bool can_be_opened = true;
        for (const struct fb_object *each = holder; (each = fb_object_walk(holder, each));
             count++) {
            can_be_opened &= !each->inventory || fb_object_traits(each)->type == FB_TYPE_CONTAINER;
        }
        ck_assert_msg(count >= OBJECTS - 1 && count <= OBJECTS && can_be_opened, "byte %zu: %s", at,
                      names(holder->inventory));
        fb_object_destroy(rig.world, holder);
    }
}
END_TEST

START_TEST(a_recovery_that_stops_at_any_write_loses_and_doubles_nothing)
{
    static const char text[] = "arch key\nend\njunk\narch apple\nend\n";
    long writes = 0;
    for (bool stopped = true; stopped; writes++) {
        store_damaged_ann(text, strlen(text));
        struct fb_error error;
        faults_start(FAULT_DISK, writes, FROM_THEN_ON);
        recover_ann(&error);
        stopped = faults_stop();
        struct fb_object *holder = recovered_belongings();
        ck_assert_str_eq(names(holder->inventory), "key, apple");
        fb_object_destroy(rig.world, holder);
    }
    ck_assert_int_gt(writes, 10);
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
    tcase_add_loop_test(tests, a_damaged_byte_costs_at_most_one_object_and_hides_none, 0, 3);
    tcase_add_test(tests, a_recovery_that_stops_at_any_write_loses_and_doubles_nothing);
    return suite;
}
