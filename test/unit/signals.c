/* Signals, what sends them, and the gates that they move. */
#include "test/unit/support_works.h"

#define GRATE AT(8, 2, "grate", "")

static int64_t frame_of_grate(void)
{
    return fb_object_int(thing_at(8, 2, "grate"), FB_KEY_WC);
}

static const char *face_at(int x, int y, const char *archetype)
{
    return fb_object_text(thing_at(x, y, archetype), FB_KEY_FACE);
}

/* Whether GRATE is open once it has had time to move. */
static bool grate_ends_open(void)
{
    play_ticks(SLIDE_TICKS);
    return is_passable(8, 2);
}

START_TEST(a_lever_moves_its_group_and_no_other)
{
    struct client *ann = enter_works(AT(0, 0, "lever", ""), AT(1, 0, "grate", "connected 2\n"),
                                     AT(4, 0, "lever", ""), AT(5, 0, "lever", "maxsp 1\nvalue 1\n"),
                                     AT(6, 0, "grate", "activate_on_push 0\n"), GRATE);
    ck_assert_str_eq(type(ann, "east"), "Your way is blocked: grate.\n");
    ck_assert_str_eq(type(ann, "apply"), "You pull the lever.\n");
    ck_assert_str_eq(face_at(4, 0, "lever"), "lever.1");
    ck_assert_int_eq(fb_object_int(thing_at(5, 0, "lever"), FB_KEY_VALUE), 0);
    ck_assert(grate_ends_open() && !is_passable(1, 0) && !is_passable(6, 0));
    ck_assert_str_eq(face_at(8, 2, "grate"), "slide.0");
    ck_assert(!fb_object_is(thing_at(8, 2, "grate"), FB_TRAIT_BLOCKS_VIEW));

    type(ann, "apply");
    ck_assert(!grate_ends_open());
    ck_assert_str_eq(face_at(8, 2, "grate"), "slide.5");
    ck_assert(fb_object_is(thing_at(8, 2, "grate"), FB_TRAIT_BLOCKS_VIEW));
}
END_TEST

START_TEST(a_gate_moves_a_frame_in_three_ticks_however_often_it_is_told)
{
    struct client *ann = enter_works(AT(0, 0, "lever", ""), GRATE);
    for (int i = 0; i < 5; i++)
        type(ann, "apply");
    play_ticks(3);
    ck_assert(frame_of_grate() == 4 && !is_passable(8, 2));
    play_ticks(3);
    ck_assert(frame_of_grate() == 3 && is_passable(8, 2));
}
END_TEST

START_TEST(a_gate_in_motion_goes_on_after_a_swap)
{
    struct client *ann = enter_works(AT(0, 0, "lever", ""), GRATE);
    type(ann, "apply");
    play_ticks(3);
    swap_yard(ann);
    ck_assert(frame_of_grate() == 3 || frame_of_grate() == 4);
    ck_assert(grate_ends_open() && frame_of_grate() == 0);
}
END_TEST

START_TEST(a_gate_that_is_walked_open_shows_it_and_still_hears_signals)
{
    game->gates_need_signals = false;
    struct client *ann =
        enter_works(AT(1, 0, "grate", "speed 0.5\n"), AT(2, 0, "lever", "value 1\n"));
    ck_assert_str_eq(type(ann, "east 2"), "You open the grate.\n");
    swap_yard(ann);
    play_ticks(SLIDE_TICKS);
    ck_assert_str_eq(face_at(1, 0, "grate"), "slide.0");
    type(ann, "apply");
    play_ticks(SLIDE_TICKS);
    ck_assert(!is_passable(1, 0));
}
END_TEST

START_TEST(the_tails_of_a_gate_follow_it_even_after_a_swap)
{
    struct client *ann = enter_works(AT(0, 0, "lever", ""), AT(4, 0, "wide_gate", ""));
    type(ann, "apply");
    play_ticks(SLIDE_TICKS);
    ck_assert(is_passable(4, 1));
    swap_yard(ann);
    play_ticks(1);
    ck_assert(is_passable(4, 1));
    type(ann, "apply");
    play_ticks(SLIDE_TICKS);
    ck_assert(!is_passable(4, 1));
}
END_TEST

START_TEST(a_gate_does_not_shut_on_a_player)
{
    struct client *ann = enter_works(AT(0, 0, "lever", ""), AT(1, 0, "spikes", ""));
    type(ann, "apply");
    type(ann, "east");
    play_ticks(SLIDE_TICKS);
    ck_assert_ptr_nonnull(strstr(heard(ann), "The spikes hits you. Health: 99.\n"));
    ck_assert_int_eq(fb_object_traits(thing_at(1, 0, "spikes"))->move_block, 0);
    type(ann, "east");
    play_ticks(2 * SLIDE_TICKS);
    ck_assert(!is_passable(1, 0) && !fb_object_is(thing_at(1, 0, "spikes"), FB_TRAIT_BLOCKS_VIEW));
}
END_TEST

#define WALL(x, y) AT(x, y, "wall", "")
#define CELL WALL(3, 0) WALL(3, 1) WALL(4, 1) WALL(5, 1)

START_TEST(spikes_shove_a_boulder_onto_a_button)
{
    struct client *ann =
        enter_works(AT(0, 0, "lever", "connected 2\n"), CELL, AT(4, 0, "spikes", "connected 2\n"),
                    AT(4, 0, "boulder", ""), AT(5, 0, "button", ""), GRATE);
    type(ann, "apply");
    play_ticks(SLIDE_TICKS);
    ck_assert_str_eq(things_at(5, 0), "button, boulder");
    ck_assert(grate_ends_open());
}
END_TEST

/* Each takes what is on 4,0 to 5,0 when the lever is pulled. */
static const char *const carriers[] = {
    CELL AT(4, 0, "spikes", ""),
    AT(4, 0, "sender", "hp 5\n"),
    WALL(4, 1) WALL(5, 1) WALL(6, 1) WALL(6, 0) AT(4, 0, "pit", "hp 5\n") WALL(3, 0) WALL(3, 1),
};

/* The bits of the index put a unique floor under each end, and the rest picks the carrier. */
START_TEST(a_unique_thing_that_is_moved_exists_once_after_a_reset)
{
    struct client *ann =
        enter_works(AT(0, 0, "lever", ""), _i & 1 ? AT(4, 0, "vault", "") : "",
                    _i & 2 ? AT(5, 0, "vault", "") : "", carriers[_i / 4], AT(4, 0, "crown", ""));
    type(ann, "apply");
    play_ticks(3 * SLIDE_TICKS);
    for (int resets = 0; resets < 3; resets++) {
        ck_assert_ptr_null(strstr(things_at(4, 0), "crown"));
        ck_assert_str_eq(things_at(5, 0), _i & 2 ? "vault, crown" : "crown");
        type(ann, "goto /away");
        reset("/yard");
        type(ann, "goto /yard 0 0");
    }
}
END_TEST

START_TEST(a_teleporter_sends_a_fixture_onto_a_unique_floor)
{
    struct client *ann = enter_works(AT(0, 0, "lever", ""), AT(4, 0, "sender", "hp 6\nsp 2\n"),
                                     AT(4, 0, "exit", "no_pick 1\n"), AT(6, 2, "vault", ""));
    type(ann, "apply");
    ck_assert_str_eq(things_at(4, 0), "sender");
    ck_assert_str_eq(things_at(6, 2), "vault, exit");
}
END_TEST

START_TEST(a_mover_takes_a_monster_onto_a_unique_floor)
{
    enter_works(AT(4, 2, "mover", ""), AT(4, 2, "rat", "speed 0\n"), AT(5, 2, "vault", ""));
    play_ticks(SLIDE_TICKS);
    ck_assert_str_eq(things_at(5, 2), "vault, rat");
}
END_TEST

/* What each sends of a player, a rat, an apple and an exit, by their initials. */
static const struct {
    const char *keys, *sent;
} filters[] = {
    {"", "prae"},           {"subtype 1\n", "p"},        {"subtype 2\n", "rae"},
    {"subtype 4\n", "r"},   {"subtype 8\n", "pae"},      {"subtype 16\n", "a"},
    {"subtype 10\n", "ae"}, {"other_arch apple\n", "a"}, {"other_arch rat\nsubtype 8\n", ""},
};

START_TEST(a_teleporter_sends_only_what_its_filter_lets_through)
{
    bool is_timed = _i % 2;
    const char *keys = format("%s%s", filters[_i / 2].keys, is_timed ? "speed 1\n" : "");
    const char *const cargoes[] = {"", AT(1, 0, "rat", "speed 0\n"), AT(2, 0, "apple", ""),
                                   AT(3, 0, "exit", "no_pick 1\n")};
    struct fb_buffer objects = {0}, sent = {0};
    for (int x = 0; x < 4; x++)
        fb_buffer_printf(&objects, "arch sender\nx %d\nhp %d\nsp 2\n%send\n%s", x, x, keys,
                         cargoes[x]);
    struct client *ann =
        enter_works(keep(&objects), AT(0, 0, "lever", "invisible 0\nis_floor 1\n"));
    if (!is_timed)
        type(ann, "apply lever");
    play_ticks(5);
    for (int x = 0; x < 4; x++)
        if (*things_at(x, 2))
            fb_buffer_append(&sent, &"prae"[x], 1);
    ck_assert_str_eq(keep(&sent), filters[_i / 2].sent);
}
END_TEST

START_TEST(a_visit_stores_nothing)
{
    struct client *ann = enter_works(AT(1, 1, "pistons", ""), AT(2, 2, "spikes", "speed 0.5\n"),
                                     AT(3, 2, "timed_gate", ""), AT(7, 0, "grate", "speed 0.5\n"),
                                     AT(7, 1, "detector", "slaying player\n"),
                                     AT(7, 2, "mover", ""), AT(6, 2, "trigger_button", ""), CELL,
                                     WALL(5, 0), AT(4, 0, "button", "value 1\n"),
                                     AT(4, 0, "spikes", "speed 0.5\n"), AT(4, 0, "boulder", ""));
    int open = 0;
    for (int i = 0; i < 100; i++) {
        play_ticks(1);
        open += is_passable(1, 1);
    }
    ck_assert(open > 25 && open < 75);
    ck_assert(!is_passable(2, 2) && !is_passable(3, 2));
    ck_assert_int_eq(stored_squares(), 0);

    type(ann, "create apple");
    type(ann, "drop apple");
    ck_assert_int_eq(stored_squares(), 1);
}
END_TEST

START_TEST(a_button_is_down_while_any_of_its_group_is)
{
    struct client *ann = enter_works(AT(1, 0, "button", ""), AT(2, 0, "pedestal", ""), GRATE,
                                     AT(8, 0, "mouth", "msg\nClick.\nendmsg\n"));
    ck_assert_str_eq(type(ann, "east 2"), "Click.\n");
    ck_assert(grate_ends_open());
    ck_assert_str_eq(type(ann, "east"), "Click.\n");
    ck_assert(!grate_ends_open());
}
END_TEST

START_TEST(a_plate_counts_what_is_dropped_and_what_is_carried)
{
    struct client *ann =
        enter_works(AT(0, 0, "gold", "nrof 1000\n"), AT(1, 0, "button", "weight 80000\n"), GRATE);
    type(ann, "get 999 gold");
    type(ann, "east");
    ck_assert(!grate_ends_open());
    type(ann, "create apple");
    type(ann, "drop apple");
    ck_assert(grate_ends_open());
}
END_TEST

START_TEST(a_button_comes_up_however_its_player_goes)
{
    struct client *ann = enter_works(AT(1, 0, "button", ""), GRATE);
    type(ann, "east");
    struct client *bob = join_as_guest();
    type(bob, "south");
    ck_assert(grate_ends_open());
    type(ann, _i ? "quit" : "goto /away");
    ck_assert(!grate_ends_open());
}
END_TEST

START_TEST(a_monster_presses_a_button_until_it_dies)
{
    struct client *ann =
        enter_works(AT(1, 0, "button", ""), AT(1, 0, "rat", "speed 0\nweight 9\n"), GRATE);
    ck_assert(grate_ends_open());
    ck_assert_str_eq(type(ann, "east"), "You hit the rat, and kill it.\n");
    ck_assert(!grate_ends_open());
}
END_TEST

START_TEST(coming_by_goto_presses_nothing)
{
    struct client *ann = enter_works(AT(1, 0, "button", ""), GRATE);
    type(ann, "goto /yard 1 0");
    swap_yard(ann);
    ck_assert(!grate_ends_open());
}
END_TEST

START_TEST(weighing_after_a_swap_does_not_undo_a_lever)
{
    struct client *ann = enter_works(AT(0, 0, "lever", ""), AT(4, 0, "button", ""), GRATE);
    type(ann, "apply");
    swap_yard(ann);
    ck_assert(grate_ends_open());
}
END_TEST

START_TEST(a_trigger_springs_back_even_after_a_swap)
{
    struct client *ann = enter_works(AT(0, 0, "trigger", ""), GRATE);
    type(ann, "apply");
    ck_assert(grate_ends_open());
    swap_yard(ann);
    ck_assert_str_eq(type(ann, "apply"), "The trigger has yet to spring back.\n");
    play_ticks(12);
    ck_assert(!grate_ends_open());
    ck_assert_str_eq(type(ann, "apply"), "You pull the trigger.\n");
}
END_TEST

START_TEST(a_trigger_button_fires_once_for_each_loading)
{
    struct client *ann = enter_works(AT(1, 0, "trigger_button", ""), GRATE);
    type(ann, "east");
    ck_assert(grate_ends_open());
    play_ticks(12);
    swap_yard(ann);
    ck_assert(!grate_ends_open());
    type(ann, "west");
    type(ann, "east");
    ck_assert(grate_ends_open());
}
END_TEST

START_TEST(a_timed_gate_opens_on_any_signal_and_shuts_again)
{
    struct client *ann = enter_works(AT(0, 0, "lever", "value 1\n"), AT(8, 2, "timed_gate", ""));
    ck_assert(!grate_ends_open());
    type(ann, "apply");
    ck_assert(grate_ends_open());
    swap_yard(ann);
    ck_assert(grate_ends_open());
    play_ticks(10);
    ck_assert(!grate_ends_open());
}
END_TEST

static const struct {
    const char *said, *answer;
} passwords[] = {
    {"well, OPEN sesame!", "Creak.\nGroan.\n"},
    {"friend", "Creak.\nGroan.\n"},
    {"grey", "A colour.\n"},
    {"so grey", ""},
    {"a (b", "Odd.\n"},
    {"hello", ""},
};

START_TEST(an_ear_answers_the_first_pattern_that_fits)
{
    struct client *ann =
        enter_works(AT(2, 2, "ear",
                       "msg\n@match open sesame | friend\nCreak.\nGroan.\n@match ^gr[ae]y\n"
                       "A colour.\n@match friend|a.*((|a (b\nOdd.\nendmsg\n"),
                    AT(3, 0, "ear", "msg\n@match *\nToo far.\nendmsg\n"), GRATE);
    ck_assert_str_eq(type(ann, format("say %s", passwords[_i].said)),
                     format("You say: %s\n%s", passwords[_i].said, passwords[_i].answer));
    ck_assert_int_eq(grate_ends_open(), *passwords[_i].answer != '\0');
    type(ann, "east");
    ck_assert_str_eq(type(ann, "say x"), "You say: x\nToo far.\n");
}
END_TEST

#define SAGE                                                                                 \
    "name sage\nspeed 0\nmsg\n@match word\nIt is sesame.\n@match *\nHello.\n@question word " \
    "What is the word?\nAsk away.\n@reply bye Farewell.\nendmsg\n"

START_TEST(people_answer_and_offer_replies)
{
    struct client *ann = enter_works(AT(2, 1, "rat", SAGE)), *bob = join_as_guest();
    ck_assert_str_eq(type(ann, "say hi"),
                     "You say: hi\nsage says: Hello.\nAsk away.\nYou could answer:\n"
                     "  say word: What is the word?\n  say bye: Farewell.\n");
    ck_assert_str_eq(heard(bob), "guest 1 says: hi\nsage says: Hello.\nAsk away.\n");
    ck_assert_str_eq(type(ann, "say WORD"),
                     "You say: What is the word?\nsage says: It is sesame.\n");
    type(ann, "goto /yard 5 1");
    ck_assert_str_eq(type(ann, "say word"), "You say: word\n");
}
END_TEST

START_TEST(a_no_break_space_in_a_script_is_a_space)
{
    struct client *ann = enter_works(AT(
        1, 0, "sign", "msg\n@match\u00a0my\u00a0gate\nYes.\n@reply\u00a0no\u00a0Never.\nendmsg\n"));
    ck_assert_str_eq(type(ann, "say my gate"),
                     "You say: my gate\nsign says: Yes.\nYou could answer:\n  say no: Never.\n");
}
END_TEST

START_TEST(a_thing_of_several_parts_answers_once_and_its_script_cannot_be_read)
{
    struct client *ann = enter_works(AT(1, 0, "barn", "msg\n@match\nMoo.\nendmsg\n"),
                                     AT(0, 0, "sign", "msg\n@match sesame\nYes.\nendmsg\n"));
    ck_assert_str_eq(type(ann, "say hi"), "You say: hi\nbarn says: Moo.\n");
    ck_assert_str_eq(type(ann, "apply sign"), "You may get an answer if you `say hello`.\n");
}
END_TEST

START_TEST(a_detector_sends_when_a_thing_comes_and_goes)
{
    struct client *ann = enter_works(AT(1, 0, "detector", "slaying apple\nhp 1\n"), GRATE);
    type(ann, "east");
    ck_assert(!grate_ends_open());
    type(ann, "create apple");
    ck_assert(grate_ends_open());
    type(ann, "east");
    ck_assert(!grate_ends_open());
}
END_TEST

START_TEST(a_creator_makes_as_many_as_it_has_uses)
{
    struct client *ann =
        enter_works(AT(0, 0, "lever", ""), AT(2, 0, "creator", "hp 2\nslaying pippin\n"),
                    AT(3, 0, "creator", "lifesave 1\narch sack\narch coin\nend\nend\n"));
    for (int i = 0; i < 3; i++)
        type(ann, "apply");
    ck_assert_str_eq(things_at(2, 0), "creator, pippin, pippin");
    ck_assert_str_eq(things_at(3, 0),
                     "creator (sack (coin)), sack (coin), sack (coin), sack (coin)");
}
END_TEST

START_TEST(a_mechanism_that_is_made_later_joins_its_group)
{
    struct client *ann = enter_works(AT(0, 0, "lever", "connected 2\n"), AT(1, 0, "lever", ""),
                                     AT(8, 2, "creator", "connected 2\nother_arch grate\n"));
    type(ann, "apply");
    ck_assert(!grate_ends_open());
    type(ann, "east");
    type(ann, "apply");
    ck_assert(grate_ends_open());
}
END_TEST

START_TEST(a_mouth_speaks_only_so_often)
{
    struct client *ann =
        enter_works(AT(0, 0, "lever", ""), AT(5, 0, "mouth", "food 1\nmsg\nOnce.\nendmsg\n"));
    ck_assert_str_eq(type(ann, "apply"), "You pull the lever.\nOnce.\n");
    ck_assert_str_eq(type(ann, "apply"), "You pull the lever.\n");
}
END_TEST

START_TEST(a_teleporter_acts_on_a_signal_and_sets_off_what_it_lands_on)
{
    struct client *ann =
        enter_works(AT(1, 0, "button", "connected 2\n"),
                    AT(1, 0, "sender", "connected 2\nhp 4\nsp 1\n"), AT(4, 1, "button", ""), GRATE);
    type(ann, "east 5");
    ck_assert_str_eq(place_text(ann), "/yard 4,1");
    ck_assert(grate_ends_open());
}
END_TEST

#define RELAY(x, group, keys) \
    AT(x, 0, "button", "connected " group "\n") AT(x, 0, "sender", "connected " group "\n" keys)

static const char *const loops[] = {
    RELAY(1, "1", "hp 4\n") RELAY(4, "2", "hp 1\n"),
    AT(1, 0, "button", "") AT(4, 0, "trapdoor", "value 1\nhp 6\n")
        AT(6, 0, "trapdoor", "value 1\nhp 4\n") AT(1, 0, "sender", "hp 4\n"),
};

START_TEST(a_loop_ends_and_is_logged_once)
{
    struct client *ann = enter_works(loops[_i]);
    type(ann, "east");
    play_ticks(5);
    ck_assert(player_is_idle(ann->player));
    struct fb_buffer log = read_log();
    const char *warning = strstr(fb_buffer_text(&log), "set each other off without end");
    ck_assert(warning && !strstr(warning + 1, "set each other off"));
    fb_buffer_free(&log);
}
END_TEST

Suite *signals_suite(void)
{
    TCase *tests;
    Suite *suite = new_suite("signals", works_setup, works_teardown, &tests);
    tcase_add_test(tests, a_lever_moves_its_group_and_no_other);
    tcase_add_test(tests, a_gate_moves_a_frame_in_three_ticks_however_often_it_is_told);
    tcase_add_test(tests, a_gate_in_motion_goes_on_after_a_swap);
    tcase_add_test(tests, a_gate_that_is_walked_open_shows_it_and_still_hears_signals);
    tcase_add_test(tests, the_tails_of_a_gate_follow_it_even_after_a_swap);
    tcase_add_test(tests, a_gate_does_not_shut_on_a_player);
    tcase_add_test(tests, spikes_shove_a_boulder_onto_a_button);
    tcase_add_loop_test(tests, a_unique_thing_that_is_moved_exists_once_after_a_reset, 0,
                        4 * (int)COUNT_OF(carriers));
    tcase_add_test(tests, a_teleporter_sends_a_fixture_onto_a_unique_floor);
    tcase_add_test(tests, a_mover_takes_a_monster_onto_a_unique_floor);
    tcase_add_loop_test(tests, a_teleporter_sends_only_what_its_filter_lets_through, 0,
                        2 * (int)COUNT_OF(filters));
    tcase_add_test(tests, a_visit_stores_nothing);
    tcase_add_test(tests, a_button_is_down_while_any_of_its_group_is);
    tcase_add_test(tests, a_plate_counts_what_is_dropped_and_what_is_carried);
    tcase_add_loop_test(tests, a_button_comes_up_however_its_player_goes, 0, 2);
    tcase_add_test(tests, a_monster_presses_a_button_until_it_dies);
    tcase_add_test(tests, coming_by_goto_presses_nothing);
    tcase_add_test(tests, weighing_after_a_swap_does_not_undo_a_lever);
    tcase_add_test(tests, a_trigger_springs_back_even_after_a_swap);
    tcase_add_test(tests, a_trigger_button_fires_once_for_each_loading);
    tcase_add_test(tests, a_timed_gate_opens_on_any_signal_and_shuts_again);
    tcase_add_loop_test(tests, an_ear_answers_the_first_pattern_that_fits, 0,
                        (int)COUNT_OF(passwords));
    tcase_add_test(tests, people_answer_and_offer_replies);
    tcase_add_test(tests, a_no_break_space_in_a_script_is_a_space);
    tcase_add_test(tests, a_thing_of_several_parts_answers_once_and_its_script_cannot_be_read);
    tcase_add_test(tests, a_detector_sends_when_a_thing_comes_and_goes);
    tcase_add_test(tests, a_creator_makes_as_many_as_it_has_uses);
    tcase_add_test(tests, a_mechanism_that_is_made_later_joins_its_group);
    tcase_add_test(tests, a_mouth_speaks_only_so_often);
    tcase_add_test(tests, a_teleporter_acts_on_a_signal_and_sets_off_what_it_lands_on);
    tcase_add_loop_test(tests, a_loop_ends_and_is_logged_once, 0, (int)COUNT_OF(loops));
    return suite;
}
