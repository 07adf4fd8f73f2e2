/* Who gets in while others guess at a password, or fill the server. */
#include "test/unit/support_game.h"

#include "common/base/workers.h"
#include "server/commands/password.h"

#include <stdio.h>

enum { CROWD = 60 };

static void setup(void)
{
    game_setup();
    write_map("/yard", 30, 3, "", "");
    char hash[PASSWORD_HASH_SIZE];
    EXPECT(crypto_pwhash_str(hash, "sesame", 6, 1, 8 * KIB) == 0);
    EXPECT(character_add(&game->characters, "Ann", hash));
    play_ticks(1);
}

static void pass_time(int64_t milliseconds)
{
    for (int64_t end = rig.now.monotonic + milliseconds; rig.now.monotonic < end;) {
        fbi_workers_wait(game->helper);
        game_poll(game);
        play_ticks(1);
    }
}

static struct client *connect_from(const char *address)
{
    struct client *client = connect_client();
    snprintf(client->player->address, sizeof client->player->address, "%s", address);
    return client;
}

static struct client *try_password(const char *address, const char *password)
{
    struct client *client = connect_from(address);
    player_input(client->player, "Ann");
    player_input(client->player, password);
    player_advance(client->player);
    return client;
}

static bool is_playing(const struct client *client)
{
    return client->player && client->player->character;
}

static int count_wrong_passwords(void)
{
    struct fb_buffer log = read_log();
    int count = 0;
    for (const char *at = fb_buffer_text(&log); (at = strstr(at, "wrong password")); at++)
        count++;
    fb_buffer_free(&log);
    return count;
}

/* Each guesser connects again as soon as it is refused. The owner comes after `_i` times 20 s. */
START_TEST(guessers_at_the_owners_address_cost_the_owner_a_few_seconds)
{
    struct client *guessers[CROWD], *owner = NULL;
    for (int i = 0; i < CROWD; i++)
        guessers[i] = try_password("proxy:1", "guess");
    for (int second = 0; second < 20 * _i + 5; second++) {
        pass_time(SECOND);
        if (second == 20 * _i)
            owner = try_password("proxy:1", "sesame");
        for (int i = 0; i < CROWD; i++) {
            if (strstr(heard(guessers[i]), "Wrong password.")) {
                player_drop(guessers[i]->player);
                guessers[i] = try_password("proxy:1", "guess");
            }
        }
    }
    ck_assert(is_playing(owner));
}
END_TEST

/* Ten come each second, and each hangs up after five. */
START_TEST(so_do_guessers_who_hang_up_for_want_of_an_answer)
{
    enum { EACH_SECOND = 10, WAIT = 5, SECONDS = 45 };
    struct client *guessers[WAIT][EACH_SECOND] = {0}, *owner = NULL;
    for (int second = 0; second < SECONDS; second++) {
        if (second == SECONDS - 2 * WAIT)
            owner = try_password("proxy:1", "sesame");
        for (int i = 0; i < EACH_SECOND; i++) {
            struct client **guesser = &guessers[second % WAIT][i];
            if (*guesser)
                player_end_input((*guesser)->player);
            *guesser = try_password("proxy:1", "guess");
        }
        pass_time(SECOND);
    }
    ck_assert(is_playing(owner));
}
END_TEST

START_TEST(a_flood_of_guesses_is_slow_and_lets_another_address_in)
{
    for (int i = 0; i < 5 * CROWD; i++)
        try_password("guesser:1", "guess");
    pass_time(30 * SECOND);
    struct client *owner = try_password("home:1", "sesame"),
                  *typo = try_password("work:1", "sesam");
    pass_time(SECOND);
    for (int i = 0; i < CROWD; i++)
        try_password("guesser:1", "guess");
    pass_time(5 * SECOND);
    ck_assert(is_playing(owner));
    ck_assert_ptr_nonnull(strstr(heard(typo), "Wrong password."));
    ck_assert_int_le(count_wrong_passwords(), 100 + 38);
}
END_TEST

START_TEST(a_password_that_is_replaced_during_its_check_lets_nobody_in)
{
    struct client *thief = try_password("thief:1", "sesame");
    character_set_secret(&game->characters, character_find(&game->characters, "Ann"), NO_PASSWORD);
    pass_time(5 * SECOND);
    ck_assert(!is_playing(thief));
    ck_assert_ptr_nonnull(strstr(heard(thief), "Wrong password."));
}
END_TEST

START_TEST(a_change_of_password_outlasts_being_summoned)
{
    struct client *ann = try_password("home:1", "sesame"), *warden = join_as_guest();
    pass_time(SECOND);
    type(warden, "dm token");
    static const char *const lines[] = {"password", "sesame", "barley", "barley"};
    for (size_t i = 0; i < COUNT_OF(lines); i++)
        player_input(ann->player, lines[i]);
    player_advance(ann->player);
    type(warden, "summon Ann");
    pass_time(SECOND);
    ck_assert_ptr_nonnull(strstr(heard(ann), "The password of Ann is changed."));
    ck_assert_int_eq(password_check("barley", ann->player->character->secret), PASSWORD_OK);
}
END_TEST

START_TEST(a_flood_of_connections_drops_only_its_own)
{
    struct client *ann = connect_from("home:1"), *flooder = connect_from("flood:1");
    ck_assert(login_make_room(game, "flood:2"));
    ck_assert(ann->player && !flooder->player);
}
END_TEST

START_TEST(the_idlest_guest_gives_way_to_a_guest_once_it_is_idle)
{
    struct client *active = join_as_guest(), *idle = join_as_guest(), *early = connect_client();
    game->most_players = 2;
    ck_assert_ptr_nonnull(strstr(type(early, "guest"), "The server is full."));

    pass_time(game->login_timeout);
    type(active, "where");
    join_as_guest();
    ck_assert(active->player && !idle->player);
}
END_TEST

START_TEST(silent_connections_go_before_one_that_is_typing_a_password)
{
    struct client *ann = connect_from("proxy:1");
    type(ann, "Ann");
    pass_time(SECOND);
    struct client *silent = connect_from("proxy:2");
    ck_assert(login_make_room(game, "proxy:3"));
    ck_assert(ann->player && !silent->player);
}
END_TEST

START_TEST(a_character_gives_way_only_to_a_character_and_only_when_it_is_idle)
{
    struct client *idle = connect_client();
    login_as(idle->player, character_add(&game->characters, "Bob", NO_PASSWORD));
    game->most_players = 1;
    struct client *early = try_password("home:1", "sesame");
    pass_time(game->login_timeout + SECOND);
    ck_assert_ptr_nonnull(strstr(heard(early), "The server is full."));
    ck_assert_ptr_nonnull(strstr(type(connect_client(), "guest"), "The server is full."));

    struct client *ann = try_password("home:1", "sesame");
    pass_time(SECOND);
    ck_assert(is_playing(ann) && !idle->player);
}
END_TEST

Suite *logins_suite(void)
{
    TCase *tests;
    Suite *suite = new_suite("logins", setup, game_teardown, &tests);
    tcase_add_loop_test(tests, guessers_at_the_owners_address_cost_the_owner_a_few_seconds, 0, 4);
    tcase_add_test(tests, so_do_guessers_who_hang_up_for_want_of_an_answer);
    tcase_add_test(tests, a_flood_of_guesses_is_slow_and_lets_another_address_in);
    tcase_add_test(tests, a_password_that_is_replaced_during_its_check_lets_nobody_in);
    tcase_add_test(tests, a_change_of_password_outlasts_being_summoned);
    tcase_add_test(tests, a_flood_of_connections_drops_only_its_own);
    tcase_add_test(tests, the_idlest_guest_gives_way_to_a_guest_once_it_is_idle);
    tcase_add_test(tests, silent_connections_go_before_one_that_is_typing_a_password);
    tcase_add_test(tests, a_character_gives_way_only_to_a_character_and_only_when_it_is_idle);
    return suite;
}
