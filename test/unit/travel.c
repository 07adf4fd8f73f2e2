/* Travel to maps that end or reset as time passes. */
#include "test/unit/support_game.h"

#include "server/commands/login.h"
#include "server/rules/base/move.h"

#define DAY (SECOND * 60 * 60 * 24)
#define CAVE "arch exit\nslaying /!\nmsg\nxsize 10\nysize 10\nendmsg\nend\n"

static void setup(void)
{
    game_setup();
    write_map("/yard", 3, 1, "", CAVE);
}

static struct client *log_in(const char *name)
{
    struct character *character = character_find(&game->characters, name);
    struct client *client = connect_client();
    login_as(client->player, character ? character : character_add(&game->characters, name, "!"));
    player_advance(client->player);
    play_ticks(3);
    return client;
}

static void let_a_day_pass(void)
{
    run(SECOND);
    run(DAY);
    run(SECOND);
}

static size_t count_sites(void)
{
    size_t count = 0;
    for (struct fb_site *each = NULL; (each = fb_world_next_site(rig.world, each));)
        count++;
    return count;
}

START_TEST(those_who_left_in_a_level_do_not_keep_it)
{
    struct client *ann = log_in("Ann");
    size_t before = count_sites();
    type(ann, "apply");
    struct client *guest = join_as_guest();
    type(guest, "apply");
    ck_assert_uint_eq(count_sites(), before + 1);
    player_drop(ann->player);
    player_drop(guest->player);

    let_a_day_pass();
    ck_assert_uint_eq(count_sites(), before);
    ck_assert_int_eq(query("SELECT count(*) FROM last_resets WHERE map LIKE '/random/%'"), 0);
    ann = log_in("Ann");
    EXPECT(strstr(heard(ann), "The dungeon that you were in was reset"));
    ck_assert_str_eq(place_text(ann), "/yard 0,0");
}
END_TEST

START_TEST(a_level_does_not_end_while_a_traveller_waits_for_a_turn)
{
    struct client *ann = log_in("Ann");
    type(ann, "apply");
    const char *level = place_text(ann);
    type(ann, "apply");

    player_interrupt(ann->player);
    travel_by_exit(ann->player, player_body(ann->player)->below);
    let_a_day_pass();
    play_ticks(3);
    ck_assert_str_eq(place_text(ann), level);
}
END_TEST

START_TEST(only_those_on_a_map_that_reset_are_told)
{
    write_map("/yard", 3, 1, "", "arch exit\nslaying /home\nunique 1\nend\narch apple\nx 1\nend\n");
    write_map("/home", 1, 1, "", "");
    struct client *ann = log_in("Ann");
    type(ann, "apply");
    struct client *bob = log_in("Bob");
    type(bob, "east");
    type(bob, "get apple");
    player_drop(ann->player);
    player_drop(bob->player);

    let_a_day_pass();
    reset("/~Ann/home");
    ann = log_in("Ann");
    EXPECT(!strstr(heard(ann), "reset"));
    ck_assert_str_eq(place_text(ann), "/~Ann/home 0,0");
    bob = log_in("Bob");
    EXPECT(strstr(heard(bob), "This map was reset while you were away"));
    ck_assert_str_eq(place_text(bob), "/yard 1,0");
}
END_TEST

/* From now on, a checkpoint that writes to a player's rows fails. */
static void forbid_writing_players(void)
{
    static const char *const writes[] = {"INSERT ON players", "UPDATE ON players",
                                         "UPDATE ON roster"};
    for (size_t i = 0; i < COUNT_OF(writes); i++)
        query(format("CREATE TRIGGER no_%zu BEFORE %s BEGIN SELECT RAISE(FAIL, 'written'); END", i,
                     writes[i]));
}

START_TEST(neither_a_reset_nor_the_end_of_a_level_writes_those_who_left_there)
{
    struct client *ann = log_in("Ann");
    type(ann, "apply");
    player_drop(ann->player);
    player_drop(log_in("Bob")->player);
    run(SECOND);

    forbid_writing_players();
    let_a_day_pass();
    ck_assert_uint_eq(stats()->resets, 2);
    ck_assert_uint_eq(stats()->checkpoints_failed, 0);
    for (int i = 0; i < 3; i++)
        query(format("DROP TRIGGER no_%d", i));
    EXPECT(strstr(heard(log_in("Ann")), "The dungeon that you were in was reset"));
    EXPECT(strstr(heard(log_in("Bob")), "This map was reset"));
}
END_TEST

START_TEST(a_level_that_is_kept_through_a_reset_is_returned_to)
{
    struct client *ann = log_in("Ann");
    type(ann, "apply");
    const char *place = place_text(ann);
    struct fb_site *level = ann->player->character->place.site;
    player_drop(ann->player);
    fb_site_hold(level);
    fb_site_reset(level);
    run(SECOND);
    fb_site_release(level);

    ann = log_in("Ann");
    EXPECT(strstr(heard(ann), "This map was reset"));
    ck_assert_str_eq(place_text(ann), place);
    player_drop(ann->player);
    let_a_day_pass();
    ck_assert_int_eq(query("SELECT count(*) FROM last_resets WHERE map LIKE '/random/%'"), 0);
}
END_TEST

START_TEST(a_reset_that_nobody_misses_stores_nothing)
{
    write_map("/field", 1, 1, "", "");
    drop_new("coin", hold("/field"), 0, 0);
    reset("/field");
    ck_assert_int_eq(query("SELECT count(*) FROM last_resets"), 0);
}
END_TEST

Suite *travel_suite(void)
{
    TCase *tests;
    Suite *suite = new_suite("travel", setup, game_teardown, &tests);
    tcase_add_test(tests, those_who_left_in_a_level_do_not_keep_it);
    tcase_add_test(tests, a_level_does_not_end_while_a_traveller_waits_for_a_turn);
    tcase_add_test(tests, only_those_on_a_map_that_reset_are_told);
    tcase_add_test(tests, neither_a_reset_nor_the_end_of_a_level_writes_those_who_left_there);
    tcase_add_test(tests, a_level_that_is_kept_through_a_reset_is_returned_to);
    tcase_add_test(tests, a_reset_that_nobody_misses_stores_nothing);
    return suite;
}
