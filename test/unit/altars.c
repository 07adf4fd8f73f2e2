/* What altars take, and what they leave. */
#include "test/unit/support_works.h"

#define GRATE AT(8, 2, "grate", "")
#define TAKEN "Your offering is taken.\n"
#define REFUSED(reason) "Your offering is not taken: " reason ".\n"
#define FOR_NOTHING REFUSED("you would get nothing for it")
#define MOUTH AT(7, 0, "mouth", "msg\nA hint.\nendmsg\n")

/* Drops `count` gold, and returns what is said after the line about the drop. */
static const char *offer(struct client *client, int count)
{
    type(client, format("create gold %d", count));
    return strchr(type(client, "drop gold"), '\n') + 1;
}

static int64_t gold_underfoot(void)
{
    int64_t count = 0;
    for (const struct fb_object *each = thing_at(0, 0, "grass"); each; each = each->above)
        if (strcmp(fb_object_name(each), "gold") == 0)
            count += fb_object_int(each, FB_KEY_NROF);
    return count;
}

/* The player drops 5 gold on 0,0. */
static const struct {
    const char *objects, *answer;
    int left;
} offers[] = {
    {AT(0, 0, "altar", "") GRATE, TAKEN, 2},
    {AT(0, 0, "altar", "msg\nThanks.\nendmsg\n") GRATE, "Thanks.\n", 2},
    {AT(0, 0, "altar", "food 6\n") GRATE, REFUSED("it is not enough"), 5},
    {AT(0, 0, "altar", "food 6\n") AT(0, 0, "gold", "") GRATE, TAKEN, 0},
    {AT(0, 0, "altar", "food 6\n") AT(0, 0, "gold", "unpaid 1\n") GRATE,
     REFUSED("it is not enough"), 6},
    {AT(0, 0, "altar", "slaying money\nfood 31\n") GRATE, TAKEN, 1},
    {AT(0, 0, "altar", "slaying apple\n") GRATE, "", 5},
    {AT(0, 0, "altar", "value 1\n") GRATE, REFUSED("nothing more is asked here"), 5},
    {AT(0, 0, "altar", "") MOUTH, TAKEN "A hint.\n", 2},
    {AT(0, 0, "altar", "") AT(7, 0, "creator", ""), TAKEN, 2},
    {AT(0, 0, "toll", "") AT(8, 2, "timed_gate", "activate_on_push 0\n"), TAKEN, 2},

    {AT(0, 0, "altar", "connected 0\n") AT(8, 2, "grate", "connected 0\n"), FOR_NOTHING, 5},
    {AT(0, 0, "altar", "") AT(8, 2, "grate", "connected 2\n"), FOR_NOTHING, 5},
    {AT(0, 0, "altar", "") AT(8, 2, "grate", "activate_on_push 0\n"), FOR_NOTHING, 5},
    {AT(0, 0, "altar", "") AT(8, 2, "grate", "wc 0\nmove_block 0\n") MOUTH, FOR_NOTHING, 5},
    {AT(0, 0, "altar", "") AT(7, 0, "lever", ""), FOR_NOTHING, 5},
    {AT(0, 0, "altar", "") AT(7, 0, "creator", "hp 0\n"), FOR_NOTHING, 5},
    {AT(0, 0, "altar", "") AT(7, 0, "creator", "other_arch nonesuch\n"), FOR_NOTHING, 5},
    {AT(0, 0, "toll", "") AT(6, 0, "duplicator", "") MOUTH, FOR_NOTHING, 5},
};

START_TEST(an_altar_takes_its_price_and_only_for_something)
{
    struct client *ann = enter_works(offers[_i].objects);
    ck_assert_str_eq(offer(ann, 5), offers[_i].answer);
    ck_assert_int_eq(gold_underfoot(), offers[_i].left);
}
END_TEST

START_TEST(an_altar_is_spent_for_good)
{
    struct client *ann = enter_works(AT(0, 0, "altar", ""), GRATE);
    offer(ann, 3);
    swap_yard(ann);
    play_ticks(SLIDE_TICKS);
    ck_assert(is_passable(8, 2));
    ck_assert_str_eq(offer(ann, 3), REFUSED("nothing more is asked here"));
}
END_TEST

START_TEST(an_altar_prefers_the_coins_that_do_not_overpay)
{
    struct client *ann =
        enter_works(AT(0, 0, "altar", "slaying money\nfood 30\n"), GRATE,
                    AT(1, 0, "gold", "nrof 3\n"), AT(1, 0, "gold", "name jade\nvalue 5000\n"));
    type(ann, "east");
    type(ann, "get all");
    type(ann, "west");
    type(ann, "drop all");
    type(ann, "east");
    ck_assert_str_eq(things_at(0, 0), "altar, jade");
}
END_TEST

START_TEST(what_a_sacrificed_container_held_is_left)
{
    struct client *ann = enter_works(AT(0, 0, "altar", "slaying sack\nfood 1\n"),
                                     AT(0, 0, "sack", "arch crown\nend\n"), GRATE);
    type(ann, "get sack");
    type(ann, "drop sack");
    type(ann, "east");
    ck_assert_str_eq(things_at(0, 0), "altar, crown");
}
END_TEST

START_TEST(a_trigger_altar_releases_and_is_ready_again)
{
    struct client *ann = enter_works(AT(0, 0, "toll", ""), GRATE);
    ck_assert_str_eq(offer(ann, 3), TAKEN);
    play_ticks(SLIDE_TICKS);
    ck_assert(is_passable(8, 2));
    ck_assert_str_eq(offer(ann, 3), REFUSED("it is too soon after the last one"));
    play_ticks(12 + SLIDE_TICKS);
    ck_assert(!is_passable(8, 2));
    ck_assert_str_eq(offer(ann, 1), TAKEN);
    ck_assert_int_eq(gold_underfoot(), 1);
}
END_TEST

START_TEST(an_alternating_altar_skips_a_signal_that_a_lever_has_sent)
{
    struct client *ann =
        enter_works(AT(0, 0, "toll", "last_sp 1\nexp 1\n"), AT(0, 0, "lever", ""), GRATE);
    for (int round = 0; round < 3; round++) {
        ck_assert_str_eq(offer(ann, 3), TAKEN);
        play_ticks(SLIDE_TICKS);
        ck_assert_int_eq(is_passable(8, 2), round != 1);
    }
    type(ann, "apply");
    play_ticks(SLIDE_TICKS);
    ck_assert_str_eq(offer(ann, 3), TAKEN);
    play_ticks(SLIDE_TICKS);
    ck_assert(is_passable(8, 2));
}
END_TEST

START_TEST(an_altar_that_does_nothing_takes_what_the_map_made_but_not_a_players_things)
{
    struct client *ann = enter_works(
        AT(0, 0, "lever", ""), AT(0, 0, "sender", "hp 4\n"), AT(4, 0, "toll", "connected 0\n"),
        AT(5, 0, "toll", "connected 0\nfood 1\n"), AT(5, 0, "creator", "other_arch gold\n"));
    offer(ann, 3);
    type(ann, "apply lever");
    ck_assert_str_eq(things_at(5, 0), "toll, creator");
    ck_assert_int_eq(fb_object_int(thing_at(4, 0, "gold"), FB_KEY_NROF), 3);
}
END_TEST

START_TEST(what_a_sacrificed_container_held_outlasts_an_edit)
{
    struct client *ann =
        enter_works("arch sack\narch apple\nend\nend\n",
                    AT(1, 0, "altar", "slaying sack\nfood 1\n"), AT(5, 0, "grate", ""));
    type(ann, "get sack");
    type(ann, "east");
    type(ann, "drop sack");
    ck_assert_str_eq(things_at(1, 0), "altar, guest 1, apple");
    write_map("/yard", 9, 3, "", "");
    swap_yard(ann);
    ck_assert_str_eq(things_at(1, 0), "apple, guest 1");
}
END_TEST

START_TEST(an_altar_takes_nothing_for_a_teleporter_that_has_nothing_to_send)
{
    static const char *const cargoes[] = {"", AT(4, 0, "apple", ""), AT(4, 0, "apple", "")};
    struct client *ann = enter_works(
        AT(0, 0, "altar", ""),
        _i == 1 ? AT(4, 0, "sender", "hp 60\n") : AT(4, 0, "sender", "hp 6\n"), cargoes[_i]);
    type(ann, "create gold 3");
    ck_assert_str_eq(
        type(ann, "drop gold"),
        _i == 2 ? "You drop: 3 gold.\nYour offering is taken.\n"
                : "You drop: 3 gold.\nYour offering is not taken: you would get nothing for it.\n");
}
END_TEST

Suite *altars_suite(void)
{
    TCase *tests;
    Suite *suite = new_suite("altars", works_setup, works_teardown, &tests);
    tcase_add_loop_test(tests, an_altar_takes_its_price_and_only_for_something, 0,
                        (int)COUNT_OF(offers));
    tcase_add_test(tests, an_altar_is_spent_for_good);
    tcase_add_test(tests, an_altar_prefers_the_coins_that_do_not_overpay);
    tcase_add_test(tests, what_a_sacrificed_container_held_is_left);
    tcase_add_test(tests, a_trigger_altar_releases_and_is_ready_again);
    tcase_add_test(tests, an_alternating_altar_skips_a_signal_that_a_lever_has_sent);
    tcase_add_test(tests,
                   an_altar_that_does_nothing_takes_what_the_map_made_but_not_a_players_things);
    tcase_add_test(tests, what_a_sacrificed_container_held_outlasts_an_edit);
    tcase_add_loop_test(tests, an_altar_takes_nothing_for_a_teleporter_that_has_nothing_to_send, 0,
                        3);
    return suite;
}
