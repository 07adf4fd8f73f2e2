/* What each type of object does, and the turns of actors. */
#include "test/unit/support_game.h"

#define BLOCKED(name) "Your way is blocked: " name ".\n"

/* The player starts on 0,0, and types one line. */
static const struct {
    const char *objects, *line, *answer, *place;
} cases[] = {
    {"arch wall\nx 2\nend\n", "east 5", BLOCKED("wall"), "/yard 1,0"},
    {"arch door\nx 1\nend\narch door\nx 2\nend\n", "east 3", "You open the door.\n", "/yard 3,0"},
    {"arch locked_door\nx 1\nslaying a\nmsg\nKeep out.\nendmsg\nend\n", "east",
     BLOCKED("locked_door") "Keep out.\n", "/yard 0,0"},
    {"arch gate\nx 1\nend\n", "east 2", "You open the gate.\n", "/yard 2,0"},
    {"arch sign\nx 1\nmsg\nHello.\nendmsg\nend\n", "east 2", "Hello.\n", "/yard 2,0"},
    {"arch sign\nx 1\ninvisible 1\nmsg\nHello.\nendmsg\nend\n", "east", "", "/yard 1,0"},
    {"arch sign\nend\n", "apply", "Nothing is written on it.\n", "/yard 0,0"},
    {"arch exit\nx 1\nslaying /cellar\nhp 1\nend\n", "east 2", "", "/yard 2,0"},
    {"arch exit\ninvisible 1\nslaying /cellar\nhp 1\nend\n", "apply", "", "/cellar 1,0"},
    {"arch sign\nx 1\nmsg\nFirst.\nendmsg\nend\n"
     "arch exit\nx 1\nmove_on walk\nslaying /cellar\nmsg\nSecond.\nendmsg\nend\n",
     "east 5", "First.\nSecond.\n", "/cellar 0,0"},
    {"arch exit\nslaying /nowhere\nend\n", "apply", "You stop: the way is closed.\n", "/yard 0,0"},
    {"arch mat\nx 1\nend\narch wall\nx 2\nend\narch mat\nx 3\nend\n", "east 5", "", "/yard 4,0"},
    {"arch mat\nx 1\nend\n", "east 2", "", "/yard 2,0"},
    {"arch teleporter\nspeed 0\nhp 5\nsp 2\nend\n", "apply", "", "/yard 5,2"},
    {"arch chest\narch coin\nend\nend\n", "apply", "You open the chest. It holds:\n  coin\n",
     "/yard 0,0"},
    {"arch chest\nauto_apply 1\nend\n", "apply", "There is nothing here to apply.\n", "/yard 0,0"},
    {"arch coin\nend\n", "apply coin", "You find no use for the coin.\n", "/yard 0,0"},
    {"arch rat\nx 1\nspeed 0\nhp 6\nend\n", "east 5",
     "You hit the rat.\nYou hit the rat, and kill it.\n", "/yard 0,0"},
    {"arch rat\nx 1\nspeed 0\nfriendly 1\nend\n", "east", "The rat steps aside.\n", "/yard 1,0"},
    /* A creature is one by its flags, whatever its type is. */
    {"arch chest\nx 1\nalive 1\nmonster 1\nend\n", "east", "You hit the chest, and kill it.\n",
     "/yard 0,0"},
};

START_TEST(each_type_behaves_as_its_row_says)
{
    write_map("/cellar", 2, 2, "", "");
    struct client *ann = enter_yard(cases[_i].objects);
    ck_assert_str_eq(type(ann, cases[_i].line), cases[_i].answer);
    ck_assert_str_eq(place_text(ann), cases[_i].place);
}
END_TEST

START_TEST(a_locked_door_takes_the_key_that_fits)
{
    struct client *ann = enter_yard("arch key\nname brass key\nslaying a\nend\n"
                                    "arch key\nname iron key\nslaying b\nend\n"
                                    "arch locked_door\nx 1\nslaying a\nend\n");
    type(ann, "get all");
    ck_assert_str_eq(type(ann, "east"), "You use the brass key.\nYou open the locked_door.\n");
    ck_assert_str_eq(names(player_body(ann->player)->inventory), "iron key");
}
END_TEST

START_TEST(an_exits_message_is_not_kept_for_a_later_journey)
{
    struct client *ann = enter_yard("arch exit\nslaying /nowhere\nmsg\nHello.\nendmsg\nend\n");
    type(ann, "apply");
    ann->player->is_operator = true;
    ck_assert_str_eq(type(ann, "goto /yard 3 1"), "");
    ck_assert_str_eq(place_text(ann), "/yard 3,1");
}
END_TEST

START_TEST(a_teleporter_takes_a_player_on_its_own_turn)
{
    struct client *ann = enter_yard("arch teleporter\nhp 5\nsp 2\nend\n");
    play_ticks(5);
    ck_assert_str_eq(place_text(ann), "/yard 5,2");
}
END_TEST

START_TEST(a_generator_stops_at_its_limit)
{
    struct client *ann = enter_yard("arch nest\nx 7\ny 1\ngenerator_limit 3\nend\n");
    play_ticks(100);
    ck_assert_uint_eq(game->stats.actors, 1 + 3);

    player_drop(ann->player);
    play_ticks(1);
    ck_assert_ptr_null(game->actor_lists);
}
END_TEST

START_TEST(a_monster_gives_chase_only_while_monsters_are_on)
{
    game->monsters = false;
    struct client *ann = enter_yard("arch rat\nx 6\nspeed 1\ndam 1\nend\n");
    play_ticks(30);
    ck_assert_str_eq(heard(ann), "");

    game->monsters = true;
    play_ticks(30);
    ck_assert_ptr_nonnull(strstr(heard(ann), "The rat hits you. Health: 99.\n"));
}
END_TEST

Suite *rules_suite(void)
{
    TCase *tests;
    Suite *suite = new_suite("rules", game_setup, game_teardown, &tests);
    tcase_add_loop_test(tests, each_type_behaves_as_its_row_says, 0, (int)COUNT_OF(cases));
    tcase_add_test(tests, a_locked_door_takes_the_key_that_fits);
    tcase_add_test(tests, an_exits_message_is_not_kept_for_a_later_journey);
    tcase_add_test(tests, a_teleporter_takes_a_player_on_its_own_turn);
    tcase_add_test(tests, a_generator_stops_at_its_limit);
    tcase_add_test(tests, a_monster_gives_chase_only_while_monsters_are_on);
    return suite;
}
