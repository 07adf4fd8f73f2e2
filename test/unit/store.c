/* Checkpoints, players, and stores that are taken, foreign or damaged. */
#include "test/unit/support_world.h"

#include <stdio.h>

static struct {
    const struct fb_player_record *to_save[2];
    const char *to_forget;
    bool refuses;
} host;

static const struct fb_player_record ann = {"ann", "$hash", "/a", 1, -2, "arch coin\nend\n"};
static const struct fb_player_record bo = {"B\xF6 'o\"", "", "/b", 0, 0, ""};

static bool save_players(void *context UNUSED)
{
    if (host.refuses)
        return false;
    for (size_t i = 0; i < COUNT_OF(host.to_save); i++)
        EXPECT(!host.to_save[i] || fb_world_save_player(rig.world, host.to_save[i]));
    EXPECT(!host.to_forget || fb_world_forget_player(rig.world, host.to_forget));
    memset(&host, 0, sizeof host);
    return true;
}

static void setup(void)
{
    rig_setup();
    rig.options.hooks.save_players = save_players;
    open_world();
    write_map("/a", 2, 1, "", "");
    write_map("/b", 2, 1, "", "");
}

static bool list_player(void *list, const struct fb_player_record *record)
{
    fb_buffer_printf(list, "%s|%s|%s|%d,%d|%s;", record->name, record->secret, record->map,
                     record->x, record->y, record->inventory);
    return true;
}

static const char *stored_players(void)
{
    struct fb_buffer list = {0};
    struct fb_error error;
    EXPECT_MSG(fb_world_read_players(rig.world, list_player, &list, &error), "%s", error.message);
    return keep(&list);
}

START_TEST(a_change_is_committed_within_the_interval)
{
    enum { TICK = 120 };
    struct fb_map *map = hold("/a");
    for (size_t coins = 1; coins <= 3; coins++) {
        drop_new("coin", map, 0, 0);
        int64_t waited = 0;
        for (; stored_map("/a")->objects < 2 + coins; waited += TICK) {
            tick(TICK);
            fb_world_settle(rig.world);
        }
        ck_assert(waited > SECOND - TICK && waited <= SECOND);
    }
    run(5 * SECOND);
    ck_assert_uint_eq(stats()->checkpoints, 3);
}
END_TEST

START_TEST(a_shorter_interval_counts_at_once)
{
    rig.options.policy.checkpoint = 3600 * SECOND;
    restart_after(0);
    drop_new("coin", hold("/a"), 0, 0);
    run(10 * SECOND);
    ck_assert_uint_eq(stats()->checkpoints, 0);
    rig.options.policy.checkpoint = SECOND;
    apply_policy();
    run(SECOND);
    ck_assert_uint_eq(stats()->checkpoints, 1);
}
END_TEST

START_TEST(a_checkpoint_shows_the_end_of_one_tick)
{
    struct fb_map *a = hold("/a"), *b = hold("/b");
    struct fb_object *coin = drop_new("coin", a, 0, 0);
    tick(SECOND);
    fb_object_drop(rig.world, coin, b, 0, 0);
    fb_world_settle(rig.world);
    ck_assert_str_eq(names_at(stored_map("/a"), 0, 0), "grass, coin");
    ck_assert_str_eq(names_at(stored_map("/b"), 0, 0), "grass");

    /* Saving only the map that leaves would lose the coin in a crash. */
    swap_out("/a");
    ck_assert_str_eq(names_at(stored_map("/a"), 0, 0), "grass");
    ck_assert_str_eq(names_at(stored_map("/b"), 0, 0), "grass, coin");
}
END_TEST

START_TEST(players_are_saved_replaced_and_forgotten)
{
    host.to_save[0] = &ann;
    host.to_save[1] = &bo;
    restart_after(SECOND);
    ck_assert_str_eq(stored_players(), "B\xF6 'o\"||/b|0,0|;ann|$hash|/a|1,-2|arch coin\nend\n;");

    host.to_save[0] = &(struct fb_player_record){"ann", "7", "/b", 3, 4, ""};
    host.to_forget = bo.name;
    run(SECOND);
    ck_assert_str_eq(stored_players(), "ann|7|/b|3,4|;");
}
END_TEST

START_TEST(squares_wait_for_the_players_of_their_tick)
{
    drop_new("coin", hold("/a"), 0, 0);
    release("/a");
    host.to_save[0] = &ann;
    host.refuses = true;
    run(1);
    run(TIMEOUT);
    ck_assert_int_eq(state_of("/a"), FB_SITE_LEAVING);
    ck_assert_uint_eq(stats()->checkpoints, 0);

    host.refuses = false;
    run(1);
    ck_assert_int_eq(state_of("/a"), FB_SITE_ABSENT);
    ck_assert_int_eq(query("SELECT count(*) FROM players, squares"), 1);
}
END_TEST

static void expect_refusal(enum fb_status status, const char *message)
{
    struct fb_error error;
    ck_assert_ptr_null(fb_world_open(&rig.options, rig.now, &error));
    ck_assert_msg(strstr(error.message, message), "%s", error.message);
    ck_assert_int_eq(error.status, status);
}

static void expect_untouched_refusal(const char *message)
{
    struct fb_buffer before = read_file(STORE_FILE);
    expect_refusal(FB_INVALID, message);
    struct fb_buffer after = read_file(STORE_FILE);
    ck_assert(after.length == before.length && memcmp(after.data, before.data, after.length) == 0);
    fb_buffer_free(&before);
    fb_buffer_free(&after);
}

START_TEST(a_second_world_on_the_same_state_is_refused)
{
    drop_new("coin", hold("/a"), 0, 0);
    expect_refusal(FB_BUSY, "state: the state folder is in use");
    expect_refusal(FB_BUSY, "state: the state folder is in use");
    restart_after(0);
    ck_assert_str_eq(names_at(hold("/a"), 0, 0), "grass, coin");
}
END_TEST

START_TEST(a_newer_store_is_refused_untouched)
{
    drop_new("coin", hold("/a"), 0, 0);
    close_world();
    query("PRAGMA user_version = 4");
    expect_untouched_refusal("format version 4, which is newer");
}
END_TEST

START_TEST(another_programs_database_is_refused_untouched)
{
    close_world();
    remove_tree("state");
    write_file(STORE_FILE, "");
    query("CREATE TABLE recipes (name)");
    expect_untouched_refusal("not a Firebreak store");
}
END_TEST

/* Leaves a coin on each of three squares, and the one on /a at 0,0 damaged by `change`. */
static void damage_a_square(const char *change)
{
    struct fb_map *a = hold("/a");
    drop_new("coin", a, 0, 0);
    drop_new("coin", a, 1, 0);
    drop_new("coin", hold("/b"), 0, 0);
    close_world();
    query(format("UPDATE squares SET %s WHERE map = '/a' AND x = 0", change));
    open_world();
}

static const char *const damages[] = {"objects = replace(objects, 'coin', 'sack')", "objects = ''",
                                      "y = 70000", "lasting = 2", "checksum = 'x'"};

START_TEST(a_damaged_square_is_set_aside_and_harms_no_other)
{
    damage_a_square(damages[_i]);
    struct fb_map *a = hold("/a");
    ck_assert_str_eq(names_at(a, 0, 0), "grass");
    ck_assert_str_eq(names_at(a, 1, 0), "grass, coin");
    ck_assert_str_eq(names_at(hold("/b"), 0, 0), "grass, coin");
    ck_assert_ptr_nonnull(strstr(rig.messages[FB_EVENT_WARNING], "of /a is damaged"));

    /* The new row takes the damaged one's place in the very checkpoint that sets it aside. */
    drop_new("apple", a, 0, 0);
    swap_out("/a");
    ck_assert_str_eq(names_at(hold("/a"), 0, 0), "grass, apple");
    ck_assert_int_eq(query("SELECT count(*) FROM damaged WHERE map = '/a' AND x = 0"), 1);
    ck_assert_uint_eq(rig.events[FB_EVENT_WARNING], 1);
}
END_TEST

START_TEST(a_reset_does_not_delete_the_evidence)
{
    damage_a_square(damages[0]);
    reset("/a");
    ck_assert_int_eq(query("SELECT count(*) FROM damaged WHERE objects LIKE '%sack%'"), 1);
}
END_TEST

START_TEST(squares_whose_map_has_lost_its_row_are_rescued)
{
    drop_new("coin", hold("/a"), 1, 0);
    close_world();
    query("DELETE FROM maps");
    open_world();
    ck_assert_str_eq(names_at(hold("/a"), 1, 0), "grass, coin");
}
END_TEST

START_TEST(a_damaged_deadline_resets_nothing)
{
    drop_new("coin", hold("/a"), 1, 0);
    close_world();
    query("UPDATE maps SET reset_at = 1");
    open_world();
    run(SECOND);
    ck_assert_ptr_nonnull(strstr(rig.messages[FB_EVENT_WARNING], "the record of /a is damaged"));
    ck_assert_int_eq(query("SELECT count(*) FROM damaged WHERE map = '/a'"), 1);
    restart_after(SECOND);
    ck_assert_str_eq(names_at(hold("/a"), 1, 0), "grass, coin");
    ck_assert_uint_eq(rig.events[FB_EVENT_WARNING], 1);
}
END_TEST

START_TEST(a_damaged_player_is_set_aside_and_harms_no_other)
{
    host.to_save[0] = &ann;
    host.to_save[1] = &bo;
    close_world();
    query("UPDATE players SET secret = '' WHERE name = 'ann'");
    open_world();
    ck_assert_str_eq(stored_players(), "B\xF6 'o\"||/b|0,0|;");
    ck_assert_ptr_nonnull(strstr(rig.messages[FB_EVENT_WARNING], "the player `ann` is damaged"));
    ck_assert_int_eq(query("SELECT count(*) FROM damaged WHERE player = 'ann'"), 1);
    ck_assert_int_eq(query("SELECT count(*) FROM players"), 1);
}
END_TEST

Suite *store_suite(void)
{
    TCase *tests;
    Suite *suite = new_suite("store", setup, rig_teardown, &tests);
    tcase_add_test(tests, a_change_is_committed_within_the_interval);
    tcase_add_test(tests, a_shorter_interval_counts_at_once);
    tcase_add_test(tests, a_checkpoint_shows_the_end_of_one_tick);
    tcase_add_test(tests, players_are_saved_replaced_and_forgotten);
    tcase_add_test(tests, squares_wait_for_the_players_of_their_tick);
    tcase_add_test(tests, a_second_world_on_the_same_state_is_refused);
    tcase_add_test(tests, a_newer_store_is_refused_untouched);
    tcase_add_test(tests, another_programs_database_is_refused_untouched);
    tcase_add_loop_test(tests, a_damaged_square_is_set_aside_and_harms_no_other, 0,
                        (int)COUNT_OF(damages));
    tcase_add_test(tests, a_reset_does_not_delete_the_evidence);
    tcase_add_test(tests, squares_whose_map_has_lost_its_row_are_rescued);
    tcase_add_test(tests, a_damaged_deadline_resets_nothing);
    tcase_add_test(tests, a_damaged_player_is_set_aside_and_harms_no_other);
    return suite;
}
