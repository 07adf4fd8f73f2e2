/* Many players and many actors: the budget of a tick, the login queue, and the actors' look-ups. */
#include "server/base/system.h"
#include "server/commands/password.h"
#include "server/rules/base/actors.h"
#include "test/unit/support_game.h"

#include "common/base/workers.h"

#include <sys/resource.h>

#define WHERE "You are at /yard 0,0.\n"
#define HOUR_NS (INT64_C(3600) * 1000000000)

/* The common share is gone, and so is that of `spent`. No test lasts long enough to use another. */
static void spend(enum budget_kind spent)
{
    game->budget = budget_for_tick(HOUR_NS);
    game->budget.began.cpu -= HOUR_NS;
    game->budget.spent_ns[spent] = HOUR_NS;
}

static void send_line(struct client *client, const char *line)
{
    player_input(client->player, line);
    player_advance(client->player);
}

START_TEST(commands_beyond_the_budget_wait_and_run_in_order_of_arrival)
{
    struct client *ann = enter_yard(""), *bob = join_as_guest(), *cat = join_as_guest();
    spend(BUDGET_COMMANDS);
    send_line(bob, "say one");
    send_line(ann, "say two");
    send_line(bob, "");
    play_ticks(2);
    ck_assert_str_eq(heard(cat), "");

    game->budget = (struct budget){0};
    play_ticks(1);
    ck_assert_str_eq(heard(cat), "guest 2 says: one\nguest 1 says: two\n");
}
END_TEST

START_TEST(a_flood_that_has_spent_its_share_delays_nobody_else)
{
    enum { LINES = 1000 };
    struct client *ann = enter_yard(""), *bob = join_as_guest();
    for (int i = 0; i < LINES; i++)
        player_input(ann->player, "where");
    player_advance(ann->player);
    size_t answered = ann->text.length;

    spend(BUDGET_BACKLOG);
    play_ticks(1);
    send_line(bob, "inventory");
    ck_assert_str_eq(heard(bob), "You carry nothing.\n");
    ck_assert_uint_eq(ann->text.length, answered);

    game->budget = (struct budget){0};
    play_ticks(20);
    expect_same_text(heard(ann), repeat(WHERE, LINES), "the answers");
}
END_TEST

START_TEST(a_players_share_grows_with_the_tick)
{
    struct client *ann = enter_yard("");
    send_line(ann, "");
    game->budget = budget_for_tick(HOUR_NS);
    ann->player->spent_ns = HOUR_NS / 100;
    send_line(ann, "where");
    ck_assert_str_eq(heard(ann), WHERE);

    ann->player->spent_ns = HOUR_NS / 10;
    send_line(ann, "where");
    ck_assert_str_eq(heard(ann), "");
    play_ticks(1);
    ck_assert_str_eq(heard(ann), WHERE);
}
END_TEST

START_TEST(commands_may_take_more_of_a_tick_than_floods)
{
    struct budget budget = budget_for_tick(HOUR_NS);
    budget.spent_ns[BUDGET_COMMANDS] = budget.spent_ns[BUDGET_BACKLOG] = HOUR_NS / 4;
    budget.began.cpu -= HOUR_NS * 3 / 4;
    ck_assert(budget_allows(&budget, BUDGET_COMMANDS));
    ck_assert(!budget_allows(&budget, BUDGET_BACKLOG));
    budget.began.cpu -= HOUR_NS / 8;
    ck_assert(!budget_allows(&budget, BUDGET_COMMANDS));
}
END_TEST

START_TEST(time_off_the_processor_is_not_work)
{
    enum { AWAY_NS = 50 * 1000 * 1000 };
    struct budget budget = budget_for_tick(HOUR_NS);
    struct clocks began = budget_begin(&budget);
    nanosleep(&(struct timespec){.tv_nsec = AWAY_NS}, NULL);
    struct clocks took = budget_end(&budget, BUDGET_COMMANDS, began);
    ck_assert_int_ge(took.wall, AWAY_NS);
    ck_assert_int_le(took.cpu, clock_ns(CLOCK_THREAD_CPUTIME_ID) - budget.began.cpu);
    ck_assert_int_eq(budget.spent_ns[BUDGET_COMMANDS], took.cpu);

    /* Most of the tick goes by with no work done, and then the rest of it. */
    budget.spent_ns[BUDGET_COMMANDS] = HOUR_NS;
    budget.checked.wall = budget.began.wall -= HOUR_NS * 7 / 8;
    ck_assert(budget_allows(&budget, BUDGET_COMMANDS));
    budget.began.wall -= HOUR_NS / 8;
    ck_assert(!budget_allows(&budget, BUDGET_COMMANDS));
}
END_TEST

START_TEST(a_time_slice_is_set_without_changing_the_niceness)
{
    enum { SLICE_NS = 200 * 1000 };
    setpriority(PRIO_PROCESS, 0, getpriority(PRIO_PROCESS, 0) + 1);
    int niceness = getpriority(PRIO_PROCESS, 0);
    uint64_t usual = system_set_time_slice(SLICE_NS);
    ck_assert_int_eq(getpriority(PRIO_PROCESS, 0), niceness);
    ck_assert_uint_eq(system_set_time_slice(usual), usual ? SLICE_NS : 0);
}
END_TEST

START_TEST(a_player_who_waits_for_a_turn_may_leave)
{
    struct client *ann = enter_yard("");
    spend(BUDGET_COMMANDS);
    send_line(ann, "where");
    player_drop(ann->player);
    ck_assert_ptr_null(game->ready);
}
END_TEST

START_TEST(what_a_player_carries_does_not_slow_their_commands)
{
    enum { LINES = 100 };
    struct client *ann = enter_yard("");
    for (int i = 0; i < 5000; i++)
        fb_object_give(rig.world, create("coin"), player_body(ann->player));
    for (int i = 0; i < LINES; i++)
        send_line(ann, "where");
    expect_same_text(heard(ann), repeat(WHERE, LINES), "the answers");
}
END_TEST

START_TEST(who_lists_everybody_in_columns)
{
    struct client *ann = enter_yard("");
    join_as_guest()->player->is_operator = true;
    ck_assert_str_eq(type(ann, "who"), format("2 players:\n  %-*s /yard\n  %-*s /yard (operator)\n",
                                              24, "guest 1", 24, "guest 2"));
}
END_TEST

/* A tick of the game alone, so that the hasher's answer is not collected. */
static void wait_for(int64_t milliseconds)
{
    rig.now.monotonic += milliseconds;
    game_tick(game, rig.now);
}

START_TEST(time_with_the_hasher_is_not_the_players)
{
    write_map("/yard", 9, 3, "", "");
    struct client *ann = connect_client(), *idler = connect_client();
    wait_for(TIMEOUT - 1);
    send_line(ann, "Ann");
    send_line(ann, "secret");
    send_line(ann, "secret");
    wait_for(10 * TIMEOUT);
    ck_assert_ptr_nonnull(strstr(heard(idler), "You took too long to log in."));
    ck_assert_ptr_nonnull(ann->player);
    ck_assert(!login_make_room(game, "test"));

    fbi_workers_wait(game->helper);
    game_poll(game);
    ck_assert_ptr_nonnull(strstr(heard(ann), "Welcome, Ann."));
}
END_TEST

START_TEST(nor_is_time_in_the_command_queue_but_the_rest_adds_up)
{
    struct client *ann = connect_client();
    wait_for(TIMEOUT / 2);
    spend(BUDGET_COMMANDS);
    send_line(ann, "Ann");
    wait_for(10 * TIMEOUT);
    game->budget = (struct budget){0};
    wait_for(0);
    wait_for(TIMEOUT / 2 - 1);
    ck_assert_ptr_nonnull(ann->player);
    wait_for(1);
    ck_assert_ptr_null(ann->player);
}
END_TEST

START_TEST(a_password_is_checked_as_libsodium_would)
{
    char hash[PASSWORD_HASH_SIZE];
    ck_assert_int_eq(crypto_pwhash_str(hash, "sesame", 6, 3, 16 * KIB), 0);
    ck_assert_int_eq(password_check("sesame", hash), PASSWORD_OK);
    ck_assert_int_eq(password_check("sesamE", hash), PASSWORD_WRONG);
    ck_assert_int_eq(password_check("", hash), PASSWORD_WRONG);
    for (size_t length = strlen(hash); length-- > 0;) {
        hash[length] = '\0';
        ck_assert_int_eq(password_check("sesame", hash), PASSWORD_WRONG);
    }
}
END_TEST

START_TEST(an_old_password_is_a_hash_or_else_plain_text)
{
    static const struct {
        const char *field, *right, *wrong;
    } cases[] = {
        {"ab/G8gtZdMwak", "open sesame", "open sea"},
        {"ab/G8gtZdMwak", "open ses", "ab/G8gtZdMwak"},
        {"$1$saltsalt$obwvg5xfNucVhfWqn/gJz1", "family", "familY"},
        {"plain words", "plain words", "plain wordy"},
        {"thirteen0char", "thirteen0char", "thirteen"},
        {"$1$money", "$1$money", ""},
        {"", "", "x"},
    };
    struct fb_buffer secret = {0};
    ck_assert(old_password_add(&secret, cases[_i].field));
    ck_assert(old_password_is_in(secret.data));
    ck_assert(!*cases[_i].right || !strstr(secret.data, cases[_i].right));
    ck_assert_int_eq(old_password_check(cases[_i].right, secret.data), PASSWORD_OK);
    ck_assert_int_eq(old_password_check(cases[_i].wrong, secret.data), PASSWORD_WRONG);
    fb_buffer_free(&secret);
}
END_TEST

START_TEST(a_search_finds_exactly_the_visitors_in_its_box)
{
    visitor_array visitors = {0};
    for (uint32_t count = 1; count <= 200; count++) {
        struct visitor_search box =
            visitors_around(random_below(20) - 10, random_below(20) - 10, random_below(6));
        size_t expected = 0, found = 0;
        for (size_t i = 0; i < visitors.count; i++) {
            const struct visitor *each = &visitors.items[i];
            bool is_inside = each->x >= box.left && each->x <= box.right && each->y >= box.top &&
                             each->y <= box.bottom;
            expected += is_inside;
            EXPECT(visitors_find(&visitors, box, each->body) == (is_inside ? each : NULL));
        }
        while (visitors_next_square(&visitors, &box)) {
            EXPECT(box.first->x == box.end[-1].x && box.first->y == box.end[-1].y);
            found += (size_t)(box.end - box.first);
        }
        EXPECT(found == expected);

        struct visitor more = {NULL, {count, 1}, random_below(14) - 7, random_below(14) - 7};
        array_push(&visitors, more);
        visitors_sort(&visitors);
    }
    array_free(&visitors);
}
END_TEST

START_TEST(each_of_many_generators_keeps_its_own_limit)
{
    enum { SIDE = 10, LIMIT = 2 };
    struct fb_buffer nests = {0};
    for (int i = 0; i < SIDE * SIDE; i++)
        fb_buffer_printf(&nests, "arch nest\nx %d\ny %d\ngenerator_limit %d\nend\n",
                         20 + i / SIDE * 4, 1 + i % SIDE * 4, LIMIT);
    write_map("/yard", 20 + SIDE * 4, SIDE * 4, "", keep(&nests));
    join_as_guest();
    play_ticks(30);
    ck_assert_uint_eq(game->stats.actors, SIDE * SIDE * (1 + LIMIT));
}
END_TEST

Suite *crowds_suite(void)
{
    TCase *tests;
    Suite *suite = new_suite("crowds", game_setup, game_teardown, &tests);
    tcase_add_test(tests, commands_beyond_the_budget_wait_and_run_in_order_of_arrival);
    tcase_add_test(tests, a_flood_that_has_spent_its_share_delays_nobody_else);
    tcase_add_test(tests, a_players_share_grows_with_the_tick);
    tcase_add_test(tests, commands_may_take_more_of_a_tick_than_floods);
    tcase_add_test(tests, time_off_the_processor_is_not_work);
    tcase_add_test(tests, a_time_slice_is_set_without_changing_the_niceness);
    tcase_add_test(tests, a_player_who_waits_for_a_turn_may_leave);
    tcase_add_test(tests, what_a_player_carries_does_not_slow_their_commands);
    tcase_add_test(tests, who_lists_everybody_in_columns);
    tcase_add_test(tests, time_with_the_hasher_is_not_the_players);
    tcase_add_test(tests, nor_is_time_in_the_command_queue_but_the_rest_adds_up);
    tcase_add_test(tests, a_password_is_checked_as_libsodium_would);
    tcase_add_loop_test(tests, an_old_password_is_a_hash_or_else_plain_text, 0, 7);
    tcase_add_test(tests, a_search_finds_exactly_the_visitors_in_its_box);
    tcase_add_test(tests, each_of_many_generators_keeps_its_own_limit);
    return suite;
}
