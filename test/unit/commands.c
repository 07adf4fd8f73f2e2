/* The command queue, and what commands may be run by whom. */
#include "test/unit/support_game.h"

START_TEST(a_command_that_waits_holds_up_only_its_own_player)
{
    struct client *ann = enter_yard(""), *bob = join_as_guest();
    player_input(ann->player, "south 2");
    player_input(ann->player, "where");
    player_advance(ann->player);
    player_input(bob->player, "inventory");
    player_advance(bob->player);
    ck_assert_str_eq(heard(ann), "");
    ck_assert_str_eq(heard(bob), "You carry nothing.\n");

    play_ticks(1);
    ck_assert_str_eq(heard(ann), "You are at /yard 0,2.\n");
}
END_TEST

START_TEST(a_flood_is_spread_over_ticks_and_none_of_it_is_lost)
{
    enum { LINES = 1000 };
    const char *answer = "You are at /yard 0,0.\n";
    struct client *ann = enter_yard("");
    for (int i = 0; i < LINES; i++)
        player_input(ann->player, "where");
    player_advance(ann->player);
    ck_assert_uint_gt(ann->text.length, 0);
    ck_assert_uint_lt(ann->text.length, LINES * strlen(answer));

    play_ticks(20);
    expect_same_text(heard(ann), repeat(answer, LINES), "the answers");
}
END_TEST

START_TEST(commands_wait_while_the_client_is_not_reading)
{
    struct client *ann = enter_yard("");
    ann->is_congested = true;
    player_input(ann->player, "where");
    player_advance(ann->player);
    play_ticks(3);
    ck_assert_str_eq(heard(ann), "");

    ann->is_congested = false;
    play_ticks(1);
    ck_assert_str_eq(heard(ann), "You are at /yard 0,0.\n");
}
END_TEST

START_TEST(queued_lines_run_before_the_end_of_input_takes_the_player_out)
{
    struct client *ann = enter_yard("");
    player_input(ann->player, "east 3");
    player_input(ann->player, "where");
    player_end_input(ann->player);
    play_ticks(3);
    ck_assert_str_eq(heard(ann), "You are at /yard 3,0.\n");
    ck_assert_ptr_null(ann->player);
}
END_TEST

START_TEST(an_operators_command_needs_the_token)
{
    struct client *ann = enter_yard("");
    const char *refusal = "Only an operator may do that; see `help dm`.\n";
    ck_assert_str_eq(type(ann, "create coin"), refusal);
    type(ann, "dm toke");
    ck_assert_str_eq(type(ann, "create coin"), refusal);
    type(ann, "dm token");
    ck_assert_str_eq(type(ann, "create coin"), "Created 1 of coin, in your pack.\n");
}
END_TEST

START_TEST(a_countdown_warns_at_round_times)
{
    struct client *ann = enter_yard("");
    type(ann, "dm token");
    ck_assert_str_eq(type(ann, "shutdown 150s"),
                     "The server shuts down in 2 minutes and 30 seconds.\n");
    play_ticks(1220);
    ck_assert_str_eq(heard(ann), "The server shuts down in 2 minutes.\n"
                                 "The server shuts down in 1 minute.\n"
                                 "The server shuts down in 30 seconds.\n"
                                 "The server shuts down in 10 seconds.\n"
                                 "The server shuts down in 5 seconds.\n");
    type(ann, "shutdown cancel");
    play_ticks(100);
    ck_assert_str_eq(heard(ann), "");
}
END_TEST

Suite *commands_suite(void)
{
    TCase *tests;
    Suite *suite = new_suite("commands", game_setup, game_teardown, &tests);
    tcase_add_test(tests, a_command_that_waits_holds_up_only_its_own_player);
    tcase_add_test(tests, a_flood_is_spread_over_ticks_and_none_of_it_is_lost);
    tcase_add_test(tests, commands_wait_while_the_client_is_not_reading);
    tcase_add_test(tests, queued_lines_run_before_the_end_of_input_takes_the_player_out);
    tcase_add_test(tests, an_operators_command_needs_the_token);
    tcase_add_test(tests, a_countdown_warns_at_round_times);
    return suite;
}
