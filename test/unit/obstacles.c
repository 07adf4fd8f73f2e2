/* What stands in a walker's way, or takes the walker elsewhere. */
#include "server/view/view.h"
#include "test/unit/support_works.h"

#define BLOCKED(name) "Your way is blocked: " name ".\n"
#define PUSHED "You push the boulder.\n"
#define HIT "You hit the weak_wall.\n"
#define BARRIER(keys) AT(1, 0, "checker", "move_block all\nmsg\nNo.\nendmsg\n" keys)
#define STOPPED "Your way is blocked.\nNo.\n"
#define CARD "arch sack\narch key\nslaying a\ntitle of gold\nend\nend\n"
#define CELL AT(7, 0, "wall", "") AT(7, 1, "wall", "") AT(8, 1, "wall", "")

/* The player starts on 0,0, picks up what is there, and types one line. */
static const struct {
    const char *objects, *line, *answer, *place;
} cases[] = {
    {AT(1, 0, "boulder", "") AT(4, 0, "wall", ""), "east 5", PUSHED PUSHED BLOCKED("boulder"),
     "/yard 2,0"},
    {AT(1, 0, "boulder", "") AT(2, 0, "boulder", "") AT(4, 0, "wall", ""), "east 5",
     PUSHED BLOCKED("boulder"), "/yard 1,0"},
    {AT(1, 0, "boulder", "") AT(2, 0, "rat", "speed 0\n"), "east", BLOCKED("boulder"), "/yard 0,0"},
    {AT(0, 2, "boulder", ""), "south 2", BLOCKED("boulder"), "/yard 0,1"},
    {AT(1, 0, "boulder", "") AT(2, 0, "vault", ""), "east", "You push the boulder.\n", "/yard 1,0"},

    {AT(1, 0, "weak_wall", ""), "east 9",
     HIT HIT HIT HIT "You hit the weak_wall, and it gives way.\n", "/yard 0,0"},

    {BARRIER("slaying a\n"), "east 2", STOPPED, "/yard 0,0"},
    {CARD BARRIER("slaying a\n"), "east 2", "", "/yard 2,0"},
    {CARD BARRIER("slaying a\nhp 21\nrace key\ntitle of gold\n"), "east 2", "", "/yard 2,0"},
    {CARD BARRIER("slaying a\nrace sack\n"), "east 2", STOPPED, "/yard 0,0"},
    {CARD BARRIER("slaying a\nlast_sp 0\n"), "east 2", STOPPED, "/yard 0,0"},
    {BARRIER("slaying a\nlast_sp 0\n"), "east 2", "", "/yard 2,0"},
    {BARRIER("hp 1\n"), "east 2", "", "/yard 2,0"},
    {"arch key\nslaying a\nunpaid 1\nend\n" BARRIER("slaying a\n"), "east", STOPPED, "/yard 0,0"},
    {AT(1, 0, "wall", "") BARRIER("hp 1\n"), "east", BLOCKED("wall"), "/yard 0,0"},
    {CARD BARRIER("slaying a\nlast_heal 1\n"), "east 2", "You give up the key.\n", "/yard 2,0"},
    {CARD AT(1, 0, "checker", "slaying a\nlast_heal 1\n"), "east 2", "", "/yard 2,0"},

    {AT(1, 0, "hole", "hp 8\n") CELL, "east 3", "You fall through the hole.\n", "/yard 8,0"},
    {AT(1, 0, "hole", "hp 80\n"), "east 3", "", "/yard 3,0"},
    {AT(1, 0, "pit", "hp 8\nmove_on walk\n"), "east 3", "", "/yard 3,0"},
    {AT(1, 0, "hole", "hp 8\n") CELL AT(8, 0, "exit", "slaying /away\nmove_on walk\n"), "east 3",
     "You fall through the hole.\n", "/away 0,0"},

    {AT(1, 0, "trapdoor", "hp 6\nsp 2\n"), "east 3", "", "/yard 3,0"},
    {"arch gold\nnrof 3001\nend\n" AT(1, 0, "trapdoor", "hp 6\nsp 2\n"), "east 3",
     "You fall through the trapdoor.\n", "/yard 6,2"},

    {"arch coin\ntype 106\nname bed\nno_pick 1\nend\n", "apply",
     "This server does not support applying the bed.\n", "/yard 0,0"},
    {"arch coin\ntype 5\nname potion\nend\n", "apply potion",
     "This server does not support applying the potion.\n", "/yard 0,0"},
    {"arch toll\narch coin\ntype 116\nend\nend\n", "apply",
     "This server does not support applying the toll.\n", "/yard 0,0"},
    {"arch lever\nend\narch coin\ntype 106\nno_pick 1\nend\n", "apply", "You pull the lever.\n",
     "/yard 0,0"},
};

START_TEST(each_obstacle_behaves_as_its_row_says)
{
    struct client *ann = enter_works(cases[_i].objects);
    type(ann, "get all");
    ck_assert_str_eq(type(ann, cases[_i].line), cases[_i].answer);
    ck_assert_str_eq(place_text(ann), cases[_i].place);
}
END_TEST

START_TEST(a_heavy_boulder_rolls_three_times_in_four)
{
    struct client *ann = enter_works(AT(1, 0, "boulder", "weight 1000000\n"));
    struct fb_object *boulder = thing_at(1, 0, "boulder");
    game->dice = (struct dice){1};
    int rolled = 0;
    for (int i = 0; i < 200; i++) {
        rolled += strcmp(type(ann, "east"), PUSHED) == 0;
        type(ann, "goto /yard 0 0");
        fb_object_put(rig.world, boulder, boulder->map, 1, 0);
    }
    ck_assert_msg(rolled > 130 && rolled < 170, "%d of 200 rolled", rolled);
}
END_TEST

START_TEST(a_broken_wall_leaves_rubble_unless_its_last_frame_is_blank)
{
    struct client *ann = enter_works(AT(1, 0, "weak_wall", "arch apple\nend\n"),
                                     AT(0, 1, "weak_wall", "animation earth\n"));
    type(ann, "east 2");
    ck_assert_str_eq(fb_object_text(thing_at(1, 0, "weak_wall"), FB_KEY_FACE), "slide.2");
    type(ann, "east 9");
    type(ann, "south 9");
    swap_yard(ann);
    ck_assert_str_eq(things_at(1, 0), "weak_wall, apple");
    ck_assert_str_eq(things_at(0, 1), "");
    ck_assert(is_passable(1, 0));
}
END_TEST

START_TEST(a_checker_pushes_on_entry_and_releases_on_leaving)
{
    struct client *ann = enter_works(AT(1, 0, "checker", "hp 1\n"), AT(8, 2, "lever", ""));
    type(ann, "east");
    ck_assert(fb_object_int(thing_at(8, 2, "lever"), FB_KEY_VALUE));
    type(ann, "east");
    ck_assert(!fb_object_int(thing_at(8, 2, "lever"), FB_KEY_VALUE));
}
END_TEST

START_TEST(a_mark_passes_a_checker_until_its_time_is_up)
{
    struct client *ann = enter_works(AT(0, 0, "marker", "food 1\nhp 1\nmsg\nGo.\nendmsg\n"),
                                     BARRIER("slaying brave\n"));
    play_ticks(10);
    ck_assert_ptr_null(player_body(ann->player)->inventory->below);
    ck_assert_str_eq(type(ann, "inventory"), "Go.\nYou carry nothing.\n");
    ck_assert_str_eq(type(ann, "east"), "");
    type(ann, "west");
    play_ticks(110);
    ck_assert_str_eq(type(ann, "east"), STOPPED);
}
END_TEST

START_TEST(a_guests_marks_are_not_left_on_the_ground)
{
    struct client *guest = enter_works(AT(0, 0, "marker", ""), AT(0, 0, "apple", ""));
    play_ticks(10);
    type(guest, "get apple");
    ck_assert_ptr_nonnull(player_body(guest->player)->inventory->below);
    type(guest, "east");
    type(guest, "quit");
    ck_assert_str_eq(things_at(1, 0), "apple");
}
END_TEST

START_TEST(a_pit_that_opens_drops_what_lies_on_it)
{
    struct client *ann = enter_works(AT(0, 0, "lever", ""), AT(3, 0, "pit", "hp 8\n"),
                                     AT(3, 0, "apple", ""), AT(3, 0, "coin", ""), CELL);
    type(ann, "apply");
    play_ticks(SLIDE_TICKS);
    ck_assert_str_eq(things_at(8, 0), "apple, coin");
    type(ann, "apply");
    play_ticks(3);
    ck_assert_str_eq(type(ann, "east 4"), "");
}
END_TEST

START_TEST(movers_carry_a_player_only_if_they_have_a_level)
{
    struct client *ann = enter_works(AT(1, 0, "mover", "level 1\nattacktype 1\n"),
                                     AT(2, 0, "mover", "level 1\nsp 5\n"), AT(2, 1, "mover", ""),
                                     AT(5, 2, "mover", ""), AT(5, 2, "rat", "speed 0\n"));
    type(ann, "east 8");
    play_ticks(30);
    ck_assert_str_eq(place_text(ann), "/yard 2,1");
    ck_assert_str_eq(things_at(6, 2), "rat");
}
END_TEST

START_TEST(a_mover_cannot_carry_a_player_into_a_wall_or_hold_one_for_ever)
{
    struct client *ann =
        enter_works(AT(1, 0, "mover", "level 1\nattacktype 1\n"), AT(2, 0, "wall", ""));
    type(ann, "east");
    type(ann, "south");
    ck_assert_str_eq(place_text(ann), "/yard 1,1");
}
END_TEST

START_TEST(no_teleporter_breaks_off_a_journey)
{
    struct client *ann = enter_works(AT(1, 0, "sender", "speed 1\nhp 5\n"));
    type(ann, "goto /yard 1 0");
    player_input(ann->player, "goto /away");
    player_advance(ann->player);

    /* The world is not ticked or polled, so /away does not arrive. */
    for (int i = 0; i < 10; i++)
        game_tick(game, rig.now);
    ck_assert_str_eq(place_text(ann), "/yard 1,0");
    play_ticks(2);
    ck_assert_str_eq(place_text(ann), "/away 0,0");
}
END_TEST

/* Leaving either square sends the signal on which the other's teleporter acts. */
START_TEST(one_who_is_passed_on_without_end_can_still_recall)
{
    struct client *ann =
        enter_works(AT(1, 0, "checker", "hp 1\n"), AT(1, 0, "sender", "slaying /yard\nhp 5\n"),
                    AT(5, 0, "checker", "hp 1\n"), AT(5, 0, "sender", "slaying /yard\nhp 1\n"));
    player_input(ann->player, "east");
    type(ann, "recall");
    ck_assert_str_eq(place_text(ann), "/yard 0,0");
}
END_TEST

START_TEST(nothing_stops_or_moves_a_ghost)
{
    struct client *ann = enter_works(AT(1, 0, "wall", ""), AT(2, 0, "boulder", ""),
                                     AT(3, 0, "hole", "hp 8\n"), AT(4, 0, "mover", "level 1\n"));
    ann->player->is_ghost = true;
    ck_assert_str_eq(type(ann, "east 4"), "");
    play_ticks(20);
    ck_assert_str_eq(place_text(ann), "/yard 4,0");
}
END_TEST

static bool is_more_than_an_item(const struct fb_object *object)
{
    return strcmp(fb_object_archetype_name(object), "apple") != 0 ||
           fb_object_traits(object)->move_block;
}

/* Few other things leave the pile indexed, and many overflow its index. */
START_TEST(skipping_items_finds_all_else_however_a_pile_changes)
{
    enter_works("");
    struct fb_map *map = fb_site_map(site("/yard"));
    static const char *const others[] = {"boulder", "cloud", "sign", "rat"};
    for (int round = 0; round < 1500; round++) {
        struct fb_object *chosen = fb_map_top(map, 4, 1);
        for (int depth = game_random(game, 400); depth > 0 && chosen->below; depth--)
            chosen = chosen->below;
        int action = game_random(game, 100);
        if (action < 1 + 4 * _i)
            put_new(others[game_random(game, COUNT_OF(others))], map, 4, 1);
        else if (action < 75)
            put_new("apple", map, 4, 1);
        else if (action < 98 && chosen->below)
            fb_object_destroy(rig.world, chosen);
        else if (strcmp(fb_object_archetype_name(chosen), "apple") == 0)
            fb_object_set(rig.world, chosen, FB_KEY_MOVE_BLOCK, round % 2 ? "all" : "0");

        const struct fb_object *next = NULL;
        for (struct fb_object *each = fb_object_bottom(fb_map_top(map, 4, 1)); each;
             each = each->above) {
            EXPECT(fb_map_skip_items(each) == next);
            next = is_more_than_an_item(each) ? each : next;
        }
    }
}
END_TEST

/* An item at the foot of each pile is given no kind, so whatever walked that far would crash. */
START_TEST(a_drop_on_a_pit_does_not_walk_the_piles_at_either_end)
{
    struct client *ann = enter_works(AT(0, 0, "hole", "hp 8\n"), CELL);
    struct fb_map *map = fb_site_map(site("/yard"));
    struct fb_object *deep[2] = {put_new("apple", map, 0, 0), put_new("apple", map, 8, 0)};
    for (int i = 0; i < 3000; i++) {
        put_new("sack", map, 0, 0);
        put_new("sack", map, 8, 0);
    }
    type(ann, "ghost on");
    type(ann, "create tooth 2");
    type(ann, "drop 1 tooth");

    const struct fb_kind *kind = deep[0]->kind;
    deep[0]->kind = deep[1]->kind = NULL;
    player_input(ann->player, "drop tooth");
    player_advance(ann->player);
    struct view view;
    view_make(&view, game->summaries, player_body(ann->player), SIGHT_RADIUS, SIGHT_RADIUS);
    deep[0]->kind = deep[1]->kind = kind;
    ck_assert_str_eq(heard(ann), "You drop: tooth.\n");
    ck_assert_str_eq(fb_object_name(fb_map_top(map, 0, 0)), "sack");
}
END_TEST

Suite *obstacles_suite(void)
{
    TCase *tests;
    Suite *suite = new_suite("obstacles", works_setup, works_teardown, &tests);
    tcase_add_loop_test(tests, each_obstacle_behaves_as_its_row_says, 0, (int)COUNT_OF(cases));
    tcase_add_test(tests, a_heavy_boulder_rolls_three_times_in_four);
    tcase_add_test(tests, a_broken_wall_leaves_rubble_unless_its_last_frame_is_blank);
    tcase_add_test(tests, a_checker_pushes_on_entry_and_releases_on_leaving);
    tcase_add_test(tests, a_mark_passes_a_checker_until_its_time_is_up);
    tcase_add_test(tests, a_guests_marks_are_not_left_on_the_ground);
    tcase_add_test(tests, a_pit_that_opens_drops_what_lies_on_it);
    tcase_add_test(tests, movers_carry_a_player_only_if_they_have_a_level);
    tcase_add_test(tests, a_mover_cannot_carry_a_player_into_a_wall_or_hold_one_for_ever);
    tcase_add_loop_test(tests, skipping_items_finds_all_else_however_a_pile_changes, 0, 3);
    tcase_add_test(tests, a_drop_on_a_pit_does_not_walk_the_piles_at_either_end);
    tcase_add_test(tests, no_teleporter_breaks_off_a_journey);
    tcase_add_test(tests, one_who_is_passed_on_without_end_can_still_recall);
    tcase_add_test(tests, nothing_stops_or_moves_a_ghost);
    return suite;
}
