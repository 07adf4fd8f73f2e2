/* When a map's file is edited, both the map maker's changes and play's apply. */
#include "test/unit/support_world.h"

#include <firebreak/loader.h>

#define AT(x, y) "x " #x "\ny " #y "\n"
#define THING(archetype, rest) "arch " archetype "\n" rest "end\n"
#define APPLE THING("apple", "")
#define VAULT(x, y) THING("vault", AT(x, y))
#define WALL(x, y) THING("wall", AT(x, y))
#define DESK(rest) THING("sack", "name desk\nno_pick 1\n" rest)
#define RUBY(rest) THING("crown", "name ruby\n" rest)
#define ALTAR(rest) THING("bridge", "name altar\nmove_allow 0\ntype 18\n" rest)

static struct fb_map *yard;

static void edit_to(int width, int height, const char *header, const char *objects)
{
    if (fb_site_map(site("/yard")))
        swap_out("/yard");
    write_map("/yard", width, height, header, objects);
    yard = hold("/yard");
}

static void edit(const char *objects)
{
    edit_to(5, 5, "", objects);
}

static void reset_yard(void)
{
    reset("/yard");
    yard = hold("/yard");
}

static struct fb_object *top(int x, int y)
{
    return fb_map_top(yard, x, y);
}

static void take(struct fb_object *object)
{
    fb_object_destroy(rig.world, object);
}

/* A sack is dropped at 3,3, and the yard's apple is eaten. */
static void play(void)
{
    edit(APPLE);
    fb_object_give(rig.world, create("coin"), drop_new("sack", yard, 3, 3));
    take(top(0, 0));
}

/* Every square that has more than its grass. */
static const char *describe_squares(const struct fb_map *map)
{
    struct fb_buffer text = {0};
    for (int x = 0; x < map->width; x++)
        for (int y = 0; y < map->height; y++)
            if (strcmp(names_at(map, x, y), "grass") != 0)
                fb_buffer_printf(&text, "%d,%d: %s; ", x, y, names_at(map, x, y));
    return keep(&text);
}

/* Once as it is merged, and once as the store then has it. */
static void expect_yard(const char *expected)
{
    ck_assert_str_eq(describe_squares(yard), expected);
    unsigned warnings = rig.events[FB_EVENT_WARNING];
    restart_after(SECOND);
    yard = hold("/yard");
    ck_assert_str_eq(describe_squares(yard), expected);
    ck_assert_uint_eq(rig.events[FB_EVENT_WARNING], warnings);
}

static int64_t things_aside(void)
{
    run(SECOND);
    return query("SELECT total(things) FROM aside");
}

START_TEST(both_sides_changes_apply_and_nothing_is_said_of_it)
{
    play();
    edit(APPLE THING("tooth", AT(3, 3)) THING("coin", ""));
    expect_yard("0,0: grass, coin; 3,3: grass, tooth, sack (coin); ");
    edit("");
    expect_yard("3,3: grass, sack (coin); ");
    ck_assert_uint_eq(rig.events[FB_EVENT_WARNING], 0);
}
END_TEST

START_TEST(what_a_new_wall_would_bury_moves_aside)
{
    play();
    edit_to(4, 4, "", WALL(3, 3) WALL(2, 3));
    expect_yard("2,3: grass, wall; 3,2: grass, sack (coin); 3,3: grass, wall; ");
    ck_assert_str_eq(rig.messages[FB_EVENT_WARNING],
                     "/yard: the map has been edited; things left there: 1 moved, 0 set aside for "
                     "want of a place that lasts, 0 returned");
}
END_TEST

START_TEST(what_a_new_building_would_bury_moves_aside)
{
    play();
    edit(THING("barn", AT(2, 3)));
    ck_assert_str_eq(names_at(yard, 4, 3), "grass, sack (coin)");

    /* What lay under it already stays. */
    drop_new("coin", yard, 3, 3);
    edit(THING("barn", AT(2, 3)) APPLE);
    ck_assert_str_eq(names_at(yard, 3, 3), "grass, barn's tail, coin");
    edit(THING("barn", AT(2, 3)) THING("tooth", AT(3, 3)));
    ck_assert_str_eq(names_at(yard, 3, 3), "grass, barn's tail, tooth, coin");
}
END_TEST

START_TEST(what_has_lost_its_floor_moves_to_one)
{
    play();
    swap_out("/yard");
    write_file("world/yard", "arch map\nwidth 5\nheight 5\nend\n" THING("grass", AT(1, 1)));
    ck_assert_str_eq(names_at(hold("/yard"), 1, 1), "grass, sack (coin)");
}
END_TEST

START_TEST(what_a_smaller_map_would_lose_moves_in)
{
    play();
    edit_to(2, 3, "", "");
    expect_yard("1,2: grass, sack (coin); ");
}
END_TEST

START_TEST(a_map_with_no_open_square_still_loses_nothing)
{
    play();
    edit_to(1, 1, "", WALL(0, 0));
    expect_yard("0,0: grass, wall, sack (coin); ");
}
END_TEST

START_TEST(the_only_open_square_is_found_however_far)
{
    play();
    struct fb_buffer walls = {0};
    for (int x = 0; x < 30; x++)
        for (int y = x == 29; y < 2; y++)
            fb_buffer_printf(&walls, "arch wall\nx %d\ny %d\nend\n", x, y);
    edit_to(30, 2, "", keep(&walls));
    ck_assert_str_eq(names_at(yard, 29, 0), "grass, sack (coin)");
}
END_TEST

START_TEST(an_edit_while_the_map_is_in_memory_counts_from_its_next_load)
{
    play();
    write_map("/yard", 5, 5, "", THING("tooth", AT(4, 4)));
    drop_new("apple", yard, 4, 4);
    edit(THING("tooth", AT(4, 4)));
    expect_yard("3,3: grass, sack (coin); 4,4: grass, tooth, apple; ");
}
END_TEST

START_TEST(a_unique_item_whose_sack_a_reset_took_outlasts_an_edit)
{
    play();
    fb_object_give(rig.world, create("crown"), top(3, 3));
    reset_yard();
    edit_to(2, 2, "", APPLE);
    expect_yard("0,0: grass, apple; 1,1: grass, crown; ");
}
END_TEST

START_TEST(a_dropped_thing_whose_archetype_is_gone_is_kept_with_a_warning)
{
    play();
    write_map("/pit", 1, 1, "", "arch relic\nend\n");
    struct fb_object *relic = fb_map_top(hold("/pit"), 0, 0);
    fb_object_give(rig.world, relic, fb_map_top(hold("/yard"), 3, 3));
    restart_after(0);
    rig.events[FB_EVENT_WARNING] = 0;
    ck_assert_str_eq(names_at(hold("/yard"), 3, 3), "grass, sack (coin, relic)");
    ck_assert_uint_eq(rig.events[FB_EVENT_WARNING], 1);
    ck_assert_ptr_nonnull(
        strstr(rig.messages[FB_EVENT_WARNING], "unknown archetype `relic` on square 3,3 of /yard"));
}
END_TEST

START_TEST(a_file_that_is_broken_for_a_while_loses_nothing)
{
    play();
    swap_out("/yard");
    write_file("world/yard", "arch map\n");
    fb_site_hold(site("/yard"));
    run(SECOND);
    ck_assert_int_eq(state_of("/yard"), FB_SITE_FAILED);
    write_map("/yard", 5, 5, "", "");
    run(SECOND);
    yard = hold("/yard");
    expect_yard("3,3: grass, sack (coin); ");
}
END_TEST

START_TEST(only_the_changed_square_and_its_twins_have_bases_and_a_reset_ends_them)
{
    edit(RUBY(AT(1, 1)) RUBY(AT(2, 2)) THING("apple", AT(3, 3)) THING("apple", AT(4, 4)));
    run(SECOND);
    ck_assert_int_eq(query("SELECT count(*) FROM bases"), 0);
    struct fb_object *rat = put_new("rat", yard, 1, 1);
    fb_object_put(rig.world, rat, yard, 0, 0);
    take(rat);
    take(top(3, 3));
    run(SECOND);
    ck_assert_int_eq(query("SELECT count(*) FROM squares"), 1);
    ck_assert_int_eq(query("SELECT count(*) FROM bases"), 1);
    reset_yard();
    ck_assert_int_eq(query("SELECT count(*) FROM bases"), 0);
    take(top(1, 1));
    run(SECOND);
    ck_assert_int_eq(query("SELECT sum(x) FROM bases"), 1 + 2);
}
END_TEST

START_TEST(keys_merge_one_by_one_and_play_wins_a_conflict)
{
    edit(ALTAR("connected 1\nhp 1\nsp 1\nfood 1\n"));
    fb_object_set(rig.world, top(0, 0), FB_KEY_VALUE, "1");
    fb_object_set(rig.world, top(0, 0), FB_KEY_HP, "5");
    drop_new("apple", yard, 0, 0);
    edit(ALTAR("connected 2\nhp 2\nfood 1\nmine yes\n"));
    expect_yard("0,0: grass, altar, apple; ");
    ck_assert_ptr_nonnull(
        strstr(map_text(yard), "type 18\nconnected 2\nfood 1\nmine yes\nvalue 1\nhp 5\nend\n"));
}
END_TEST

START_TEST(contents_follow_their_container_wherever_it_goes)
{
    edit(DESK(AT(1, 1) APPLE THING("tooth", "")) DESK(AT(2, 2) APPLE THING("tooth", "")));
    take(top(1, 1)->inventory);
    fb_object_stow(rig.world, create("coin"), top(1, 1));
    edit(DESK(AT(4, 4) APPLE THING("tooth", "") RUBY("")) DESK(AT(2, 2) APPLE THING("tooth", "")));
    expect_yard("2,2: grass, desk (apple, tooth); 4,4: grass, desk (apple, ruby, coin); ");

    /* Its twin is no place for them. */
    edit(DESK(AT(2, 2) APPLE THING("tooth", "")));
    expect_yard("2,2: grass, desk (apple, tooth); 4,4: grass, coin; ");
}
END_TEST

START_TEST(contents_stay_in_a_container_that_gets_another_archetype_and_name)
{
    edit(DESK(""));
    fb_object_stow(rig.world, create("coin"), top(0, 0));
    edit(THING("cloud", "name bureau\ntype 122\n"));
    expect_yard("0,0: grass, bureau (coin); ");
}
END_TEST

/* Each is an edit of the yard in which the ruby at 1,1 has been taken, and the one at 2,2 not. */
static const struct {
    int width;
    const char *objects, *expected;
} ruby_edits[] = {
    {5, RUBY(AT(4, 4)) RUBY(AT(2, 2)), "2,2: grass, ruby; "},
    {5, RUBY(AT(4, 4) "value 9\n") RUBY(AT(2, 2)), "2,2: grass, ruby; "},
    {5, RUBY(AT(2, 2)), "2,2: grass, ruby; "},
    {5, RUBY(AT(1, 1)), ""},
    {5, RUBY(AT(1, 2)) RUBY(AT(2, 3)), "2,3: grass, ruby; "},
    {5, DESK(AT(4, 4) RUBY("")) RUBY(AT(2, 2)), "2,2: grass, ruby; 4,4: grass, desk; "},
    {5, THING("crown", AT(1, 1) "name garnet\n") RUBY(AT(2, 2)), "2,2: grass, ruby; "},
    {5, THING("coin", AT(1, 1) "name ruby\ntype 0\nunique 1\n") RUBY(AT(2, 2)),
     "2,2: grass, ruby; "},
    {5, RUBY(AT(1, 1) "unique 0\n") RUBY(AT(2, 2)), "2,2: grass, ruby; "},
    {5, THING("crown", AT(1, 1) "name opal\n") RUBY(AT(4, 4)) RUBY(AT(2, 2)),
     "1,1: grass, opal; 2,2: grass, ruby; "},
    {5, RUBY(AT(1, 1)) RUBY(AT(2, 2)) RUBY(AT(3, 3)), "2,2: grass, ruby; 3,3: grass, ruby; "},
    {5, RUBY(AT(1, 1)) RUBY(AT(1, 1)) RUBY(AT(2, 2)), "1,1: grass, ruby; 2,2: grass, ruby; "},
    {5, RUBY(AT(4, 4) "title of Mars\nslaying orc\n") RUBY(AT(2, 2)), "2,2: grass, ruby; "},
    {1, "", ""},
};

START_TEST(a_unique_item_that_was_taken_comes_back_by_no_edit_and_no_revert)
{
    edit(RUBY(AT(1, 1)) RUBY(AT(2, 2)));
    take(top(1, 1));
    reset_yard();
    edit_to(ruby_edits[_i].width, 5, "", ruby_edits[_i].objects);
    expect_yard(ruby_edits[_i].expected);
    reset_yard();
    edit(RUBY(AT(1, 1)) RUBY(AT(2, 2)));
    expect_yard("2,2: grass, ruby; ");
    reset_yard();
    expect_yard("2,2: grass, ruby; ");
}
END_TEST

START_TEST(a_new_unique_item_shows_where_one_was_taken_and_in_what_was_taken)
{
    edit(RUBY("") THING("sack", AT(1, 1)));
    take(top(0, 0));
    take(top(1, 1));
    edit(RUBY("") THING("crown", "") THING("sack", AT(1, 1) APPLE THING("crown", "name opal\n")));
    expect_yard("0,0: grass, crown; 1,1: grass, opal; ");
}
END_TEST

START_TEST(a_unique_item_that_moves_to_where_a_common_one_was_taken_is_not_that_one)
{
    edit(THING("coin", "name penny\n") THING("coin", AT(1, 1) "name medal\nunique 1\n"));
    take(top(0, 0));
    edit(THING("coin", "name medal\nunique 1\n"));
    expect_yard("0,0: grass, medal; ");
}
END_TEST

START_TEST(what_players_took_of_a_stack_stays_taken_whatever_its_size_becomes)
{
    static const struct {
        int published, left;
    } steps[] = {{8, 5}, {5, 2}, {2, 2}, {5, 2}};
    edit(RUBY("nrof 5\n"));
    fb_object_set(rig.world, top(0, 0), FB_KEY_NROF, "2");
    for (size_t i = 0; i < COUNT_OF(steps); i++) {
        edit(format(RUBY("nrof %d\n"), steps[i].published));
        reset_yard();
        expect_yard("0,0: grass, ruby; ");
        ck_assert_int_eq(fb_object_int(top(0, 0), FB_KEY_NROF), steps[i].left);
    }
}
END_TEST

START_TEST(a_changed_item_gains_no_count_from_a_stack_like_it_that_was_taken)
{
    edit(THING("coin", "") THING("coin", "nrof 2\n"));
    take(top(0, 0));
    fb_object_set(rig.world, top(0, 0), FB_KEY_VALUE, "77");
    edit(THING("coin", "") THING("coin", "nrof 2\n") APPLE);
    expect_yard("0,0: grass, coin, apple; ");
    ck_assert_ptr_null(strstr(map_text(yard), "nrof"));
}
END_TEST

START_TEST(what_lay_on_a_unique_floor_goes_to_another)
{
    edit(VAULT(4, 4));
    drop_new("apple", yard, 4, 4);
    edit(VAULT(0, 0));
    reset_yard();
    expect_yard("0,0: grass, vault, apple; ");
}
END_TEST

#define SHRINE VAULT(1, 1) ALTAR(AT(1, 1)) THING("tooth", AT(1, 1)) DESK(AT(1, 1))

static const struct {
    int width;
    const char *objects;
} shrine_edits[] = {
    {5, ""},
    {1, ""},
    {5, ALTAR(AT(1, 1)) THING("tooth", AT(1, 1)) DESK(AT(1, 1))},
    {5, ALTAR(AT(2, 1)) THING("tooth", AT(3, 1)) DESK(AT(4, 1))},
    {5, SHRINE WALL(1, 1)},
};

START_TEST(what_has_no_place_that_lasts_is_set_aside_until_it_has)
{
    edit(SHRINE);
    fb_object_stow(rig.world, create("coin"), top(1, 1));
    take(top(1, 1)->below);
    fb_object_set(rig.world, top(1, 1)->below, FB_KEY_VALUE, "1");
    drop_new("apple", yard, 1, 1);
    for (int round = 0; round < 2; round++) {
        edit_to(shrine_edits[_i].width, 5, format("difficulty %d", round),
                shrine_edits[_i].objects);
        reset_yard();
        ck_assert_int_eq(things_aside(), 2);
        ck_assert_ptr_null(strstr(describe_squares(yard), "apple"));
    }
    edit(SHRINE);
    reset_yard();
    ck_assert_int_eq(query("SELECT count(*) FROM aside"), 0);
    ck_assert_int_eq(fb_object_int(top(1, 1)->below->below, FB_KEY_VALUE), 1);
    expect_yard("1,1: grass, vault, altar, desk (coin), apple; ");
}
END_TEST

#define PLATE(rest) THING("grass", "name plate\ntype 18\nconnected 1\n" rest)

START_TEST(a_floor_that_is_a_mechanism_and_a_gate_of_another_archetype_are_followed)
{
    edit_to(5, 5, "unique 1", PLATE("") THING("wall", AT(1, 0) "type 91\nconnected 1\n"));
    fb_object_set(rig.world, top(0, 0), FB_KEY_VALUE, "1");
    fb_object_set(rig.world, top(1, 0), FB_KEY_VALUE, "2");
    edit_to(5, 5, "unique 1", PLATE(AT(0, 1)) THING("cloud", AT(1, 1) "type 91\nconnected 1\n"));
    ck_assert_int_eq(fb_object_int(top(0, 1), FB_KEY_VALUE), 1);
    ck_assert_int_eq(fb_object_int(top(1, 1), FB_KEY_VALUE), 2);
}
END_TEST

START_TEST(a_key_that_is_moved_and_renamed_is_known_by_its_lock)
{
    edit(RUBY("slaying gate\n"));
    take(top(0, 0));
    edit(THING("crown", AT(2, 2) "name Ruby\nslaying gate\n"));
    expect_yard("");
}
END_TEST

START_TEST(a_gate_or_a_creature_buries_nothing)
{
    edit(VAULT(0, 0));
    drop_new("apple", yard, 0, 0);
    edit(VAULT(0, 0) THING("wall", "name gate\ntype 91\n") THING("rat", ""));
    reset_yard();
    expect_yard("0,0: grass, vault, gate, rat, apple; ");
}
END_TEST

START_TEST(a_map_that_is_unique_no_more_keeps_what_was_left_for_when_it_is_again)
{
    edit_to(2, 1, "unique 1", APPLE);
    take(top(0, 0));
    drop_new("coin", yard, 1, 0);
    drop_new("crown", yard, 1, 0);
    edit_to(2, 1, "", APPLE);
    reset_yard();
    expect_yard("0,0: grass, apple; 1,0: grass, crown; ");
    edit_to(2, 1, "unique 1", APPLE);
    expect_yard("1,0: grass, crown, coin; ");
}
END_TEST

/* Restarts with the shared archetypes, in which `from` is replaced unless it is NULL. */
static void restart_with_archetypes(const char *from, const char *to)
{
    struct fb_time now = rig.now;
    rig_teardown();
    write_archetypes();
    struct fb_buffer file = read_file("world/archetypes");
    const char *text = keep(&file), *found = from ? strstr(text, from) : NULL;
    if (found)
        write_file("world/archetypes",
                   format("%.*s%s%s", (int)(found - text), text, to, found + strlen(from)));
    rig_setup_on_own_archetypes();
    rig.now = now;
    open_world();
    yard = hold("/yard");
}

static const char *const archetype_edits[][2] = {
    {"Object vault", "Object other"},
    {"Object crown", "Object other"},
    {"is_floor 1\nunique 1", "is_floor 1"},
};

START_TEST(a_spell_with_other_archetypes_loses_and_doubles_nothing)
{
    static const char objects[] = VAULT(0, 0) APPLE RUBY(AT(1, 0)) DESK(AT(2, 0) RUBY(""));
    edit(objects);
    take(top(0, 0));
    drop_new("coin", yard, 0, 0);
    take(top(1, 0));
    take(top(2, 0)->inventory);
    drop_new("crown", yard, 3, 0);
    reset_yard();

    restart_with_archetypes(archetype_edits[_i / 2][0], archetype_edits[_i / 2][1]);
    for (int round = 0; round < 2; round++) {
        for (int x = 0; x < 4; x++)
            take(drop_new("tooth", yard, x, 0));
        reset_yard();
        if (_i % 2)
            edit_to(5, 5, format("difficulty %d", round), objects);
    }
    restart_with_archetypes(NULL, NULL);
    reset_yard();
    expect_yard("0,0: grass, vault, coin; 2,0: grass, desk; 3,0: grass, crown; ");
}
END_TEST

START_TEST(an_archetype_may_be_renamed_in_the_archetypes_and_the_maps_at_once)
{
    edit(VAULT(0, 0) THING("sack", APPLE THING("tooth", "")));
    take(top(0, 0)->inventory);
    fb_object_stow(rig.world, create("coin"), top(0, 0));
    swap_out("/yard");
    write_map("/yard", 5, 5, "", VAULT(0, 0) THING("bag", APPLE THING("tooth", "")));
    restart_with_archetypes("Object sack", "Object bag");
    expect_yard("0,0: grass, vault, bag (apple, coin); ");
}
END_TEST

START_TEST(without_bases_what_play_left_is_kept_and_what_it_took_stays_taken)
{
    edit(VAULT(0, 0) DESK(APPLE) ALTAR("") WALL(0, 0) RUBY(AT(1, 0))
             THING("crown", AT(2, 0) "name opal\n"));
    take(top(0, 0)->below->below->inventory);
    fb_object_stow(rig.world, create("coin"), top(0, 0)->below->below);
    fb_object_set(rig.world, top(0, 0)->below, FB_KEY_VALUE, "1");
    take(top(1, 0));
    take(drop_new("tooth", yard, 2, 0));
    reset("/yard");
    query("DELETE FROM bases");
    edit(VAULT(0, 0) DESK(APPLE) THING("cloud", "name sign\ntype 98\n") ALTAR("") RUBY(AT(1, 0))
             THING("crown", AT(3, 0) "name opal\n"));
    ck_assert_int_eq(fb_object_int(top(0, 0), FB_KEY_VALUE), 1);
    reset_yard();
    expect_yard("0,0: grass, vault, desk (coin), sign, altar; 3,0: grass, opal; ");
}
END_TEST

START_TEST(what_was_taken_where_it_lasts_stays_so_on_an_ordinary_floor)
{
    edit(VAULT(0, 0) APPLE THING("coin", "nrof 5\n") THING("apple", AT(4, 4)));
    fb_object_set(rig.world, top(0, 0), FB_KEY_NROF, "4");
    take(top(0, 0)->below);
    for (int x = 1; x < 3; x++) {
        edit(format(VAULT(0, 0) THING("apple", "x %d\n") THING("coin", "nrof 5\nx %d\n")
                        THING("apple", AT(4, 4)),
                    x, x));
        for (int round = 0; round < 2; round++) {
            expect_yard(format("0,0: grass, vault; %d,0: grass, coin; 4,4: grass, apple; ", x));
            ck_assert_int_eq(fb_object_int(top(x, 0), FB_KEY_NROF), 4);
            reset_yard();
        }
    }
    edit(VAULT(0, 0) APPLE THING("coin", "nrof 5\n") THING("apple", AT(4, 4)));
    expect_yard("0,0: grass, vault, coin; 4,4: grass, apple; ");
    ck_assert_int_eq(fb_object_int(top(0, 0), FB_KEY_NROF), 4);
}
END_TEST

START_TEST(an_edit_reaches_a_monster_that_has_wandered)
{
    edit_to(5, 5, "unique 1", THING("rat", APPLE) THING("rat", AT(4, 4)));
    fb_object_set(rig.world, top(0, 0), FB_KEY_HP, "3");
    fb_object_put(rig.world, top(0, 0), yard, 2, 2);
    edit_to(5, 5, "unique 1", THING("rat", "name Tom\n" APPLE RUBY("")) THING("rat", AT(4, 4)));
    ck_assert_int_eq(fb_object_int(top(2, 2), FB_KEY_HP), 3);
    expect_yard("2,2: grass, Tom (apple, ruby); 4,4: grass, rat; ");
    edit_to(5, 5, "unique 1", THING("rat", AT(4, 4)));
    expect_yard("4,4: grass, rat; ");
    edit_to(5, 5, "unique 1", THING("rat", "name Tom\n") THING("rat", AT(4, 4)));
    expect_yard("0,0: grass, Tom; 4,4: grass, rat; ");
}
END_TEST

START_TEST(an_unknown_archetype_makes_no_square_last_and_ends_none)
{
    edit(VAULT(0, 0) VAULT(1, 0) THING("rug", AT(2, 0)) THING("apple", AT(2, 0)));
    drop_new("coin", yard, 0, 0);
    take(top(2, 0));
    drop_new("tooth", yard, 2, 0);
    edit(THING("rug", "") VAULT(1, 0) THING("rug", AT(2, 0)) THING("apple", AT(2, 0)));
    reset_yard();
    ck_assert_str_eq(names_at(yard, 2, 0), "grass, rug, apple");
    take(drop_new("tooth", yard, 0, 0));
    restart_with_archetypes("Object cloud", "Object rug");
    reset_yard();
    ck_assert_str_eq(names_at(yard, 1, 0), "grass, vault, coin");
}
END_TEST

START_TEST(an_unknown_archetype_is_no_lasting_place_for_a_container_that_is_moved)
{
    edit(VAULT(0, 0) DESK("") THING("rug", AT(2, 0)) DESK(AT(2, 0)));
    fb_object_stow(rig.world, create("coin"), top(0, 0));
    edit(VAULT(0, 0) THING("rug", AT(2, 0)) DESK(AT(2, 0)) DESK(AT(2, 0)));
    reset_yard();
    ck_assert_str_eq(names_at(yard, 0, 0), "grass, vault, coin");
}
END_TEST

START_TEST(without_bases_a_shrunken_map_that_grows_again_doubles_nothing)
{
    static const char objects[] = RUBY(AT(3, 0)) THING("crown", AT(4, 0)) RUBY(AT(0, 4));
    edit(objects);
    take(top(3, 0));
    drop_new("coin", yard, 4, 0);
    swap_out("/yard");
    query("DELETE FROM bases");
    edit_to(1, 5, "", RUBY(AT(0, 4)));
    expect_yard("0,0: grass, coin; 0,4: grass, ruby; ");
    edit(objects);
    expect_yard("0,0: grass, coin; 0,4: grass, ruby; 4,0: grass, crown; ");
}
END_TEST

START_TEST(without_bases_no_twin_is_taken_for_a_container_that_was_removed)
{
    edit(DESK("") DESK(AT(4, 4)));
    fb_object_stow(rig.world, create("coin"), top(0, 0));
    swap_out("/yard");
    query("DELETE FROM bases");
    edit(DESK(AT(4, 4)));
    expect_yard("0,0: grass, desk (coin); 4,4: grass, desk; ");
}
END_TEST

START_TEST(a_unique_item_that_was_taken_in_its_sack_does_not_regrow_where_that_is_moved)
{
    edit(THING("sack", RUBY("")));
    take(top(0, 0));
    edit(THING("sack", AT(3, 3) RUBY("")));
    reset_yard();
    expect_yard("3,3: grass, sack; ");
}
END_TEST

START_TEST(a_shop_floor_that_has_been_stocked_stays_so_when_it_is_moved)
{
    edit_to(5, 5, "unique 1", THING("grass", "type 68\nauto_apply 1\n"));
    fb_object_set(rig.world, top(0, 0), FB_KEY_AUTO_APPLY, "0");
    edit_to(5, 5, "unique 1", THING("grass", AT(1, 1) "type 68\nauto_apply 1\n"));
    ck_assert_int_eq(fb_object_traits(top(1, 1))->type, FB_TYPE_SHOP_FLOOR);
    ck_assert_int_eq(fb_object_int(top(1, 1), FB_KEY_AUTO_APPLY), 0);
}
END_TEST

START_TEST(a_change_that_is_not_saved_is_no_part_of_the_base)
{
    edit(ALTAR("hp 1\n"));
    fb_object_set_unsaved(rig.world, top(0, 0), FB_KEY_HP, "2");
    drop_new("coin", yard, 0, 0);
    run(SECOND);
    ck_assert_int_eq(query("SELECT count(*) FROM bases WHERE instr(objects, 'hp 1')"), 1);
}
END_TEST

START_TEST(scenery_has_no_twins)
{
    edit_to(5, 5, "unique 1", THING("bridge", "") THING("bridge", AT(1, 1)));
    drop_new("coin", yard, 0, 0);
    run(SECOND);
    ck_assert_int_eq(query("SELECT count(*) FROM bases"), 1);
}
END_TEST

START_TEST(a_start_takes_the_bases_that_the_store_lacks)
{
    edit(RUBY(AT(1, 1)) RUBY(AT(2, 2)));
    take(top(1, 1));
    close_world();
    query("DELETE FROM bases");
    open_world();
    edit(RUBY(AT(4, 4)) RUBY(AT(2, 2)));
    expect_yard("2,2: grass, ruby; ");
}
END_TEST

START_TEST(a_damaged_base_or_row_aside_is_kept_as_evidence_and_harms_no_other)
{
    edit(VAULT(0, 0) VAULT(1, 0));
    drop_new("coin", yard, 0, 0);
    drop_new("apple", yard, 1, 0);
    drop_new("crown", yard, 2, 0);
    edit("");
    swap_out("/yard");
    query("UPDATE aside SET objects = 'arch tooth' WHERE x = 0");
    query("UPDATE bases SET objects = 'end' WHERE x = 2");
    edit(VAULT(0, 0) VAULT(1, 0));
    expect_yard("0,0: grass, vault; 1,0: grass, vault, apple; 2,0: grass, crown; ");
    ck_assert_int_eq(query("SELECT count(*) FROM damaged"), 2);
}
END_TEST

START_TEST(a_merge_that_runs_out_of_memory_leaves_nothing)
{
    edit(SHRINE RUBY(AT(2, 2) "nrof 5\n") DESK(AT(3, 3)) VAULT(4, 4) ALTAR(AT(4, 4)));
    drop_new("apple", yard, 1, 1);
    fb_object_set(rig.world, top(4, 4), FB_KEY_VALUE, "1");
    edit(RUBY(AT(2, 2) "nrof 5\n") DESK(AT(3, 3)) VAULT(4, 4) WALL(4, 4));
    fb_object_set(rig.world, top(2, 2), FB_KEY_NROF, "2");
    fb_object_stow(rig.world, create("coin"), top(3, 3));
    reset("/yard");
    close_world();
    write_map("/yard", 5, 5, "", SHRINE RUBY(AT(2, 0) "nrof 6\n") DESK(AT(3, 0)));
    const char *expected = map_text(stored_map("/yard"));

    struct fb_error error;
    long step = 0;
    for (bool struck = true; struck; step++) {
        long before = live_mallocs();
        struct fb_heap *heap = fb_heap_create(faulty_backend(), &rig.options.heap, &error);
        struct fb_loader *loader = fb_loader_open(
            &(struct fb_loader_options){.folder = rig.folder, .heap = heap, .state = "state"},
            &error);
        faults_start(_i ? FAULT_HEAP : FAULT_MALLOC, step, ONCE);
        struct fb_map *map = fb_loader_load(loader, "/yard", &error);
        struck = faults_stop();
        EXPECT_MSG(map || (struck && error.status == FB_NO_MEMORY), "step %ld: %s", step,
                   error.message);
        struct fb_buffer text = {0};
        if (map) {
            fb_map_write(map, &text);
            expect_same_text(text.data, expected, "after a fault");
        }
        fb_buffer_free(&text);
        fb_map_free(map);
        fb_loader_close(loader);
        EXPECT_MSG(fb_heap_is_empty(heap), "step %ld leaks objects", step);
        fb_heap_destroy(heap);
        EXPECT_MSG(live_mallocs() == before, "step %ld leaks", step);
    }
    ck_assert_int_gt(step, 10);
}
END_TEST

Suite *merge_suite(void)
{
    TCase *tests;
    Suite *suite = new_suite("merge", rig_setup_and_open, rig_teardown, &tests);
    tcase_add_test(tests, both_sides_changes_apply_and_nothing_is_said_of_it);
    tcase_add_test(tests, what_a_new_wall_would_bury_moves_aside);
    tcase_add_test(tests, what_a_new_building_would_bury_moves_aside);
    tcase_add_test(tests, what_has_lost_its_floor_moves_to_one);
    tcase_add_test(tests, what_a_smaller_map_would_lose_moves_in);
    tcase_add_test(tests, a_map_with_no_open_square_still_loses_nothing);
    tcase_add_test(tests, the_only_open_square_is_found_however_far);
    tcase_add_test(tests, an_edit_while_the_map_is_in_memory_counts_from_its_next_load);
    tcase_add_test(tests, a_unique_item_whose_sack_a_reset_took_outlasts_an_edit);
    tcase_add_test(tests, a_dropped_thing_whose_archetype_is_gone_is_kept_with_a_warning);
    tcase_add_test(tests, a_file_that_is_broken_for_a_while_loses_nothing);
    tcase_add_test(tests, only_the_changed_square_and_its_twins_have_bases_and_a_reset_ends_them);
    tcase_add_test(tests, keys_merge_one_by_one_and_play_wins_a_conflict);
    tcase_add_test(tests, contents_follow_their_container_wherever_it_goes);
    tcase_add_test(tests, contents_stay_in_a_container_that_gets_another_archetype_and_name);
    tcase_add_loop_test(tests, a_unique_item_that_was_taken_comes_back_by_no_edit_and_no_revert, 0,
                        (int)COUNT_OF(ruby_edits));
    tcase_add_test(tests, a_new_unique_item_shows_where_one_was_taken_and_in_what_was_taken);
    tcase_add_test(tests, a_unique_item_that_moves_to_where_a_common_one_was_taken_is_not_that_one);
    tcase_add_test(tests, what_players_took_of_a_stack_stays_taken_whatever_its_size_becomes);
    tcase_add_test(tests, a_changed_item_gains_no_count_from_a_stack_like_it_that_was_taken);
    tcase_add_test(tests, what_lay_on_a_unique_floor_goes_to_another);
    tcase_add_loop_test(tests, what_has_no_place_that_lasts_is_set_aside_until_it_has, 0,
                        (int)COUNT_OF(shrine_edits));
    tcase_add_test(tests, a_floor_that_is_a_mechanism_and_a_gate_of_another_archetype_are_followed);
    tcase_add_test(tests, a_key_that_is_moved_and_renamed_is_known_by_its_lock);
    tcase_add_test(tests, an_archetype_may_be_renamed_in_the_archetypes_and_the_maps_at_once);
    tcase_add_test(tests, a_gate_or_a_creature_buries_nothing);
    tcase_add_test(tests, a_map_that_is_unique_no_more_keeps_what_was_left_for_when_it_is_again);
    tcase_add_loop_test(tests, a_spell_with_other_archetypes_loses_and_doubles_nothing, 0,
                        2 * (int)COUNT_OF(archetype_edits));
    tcase_add_test(tests, without_bases_what_play_left_is_kept_and_what_it_took_stays_taken);
    tcase_add_test(tests, what_was_taken_where_it_lasts_stays_so_on_an_ordinary_floor);
    tcase_add_test(tests, an_edit_reaches_a_monster_that_has_wandered);
    tcase_add_test(tests, an_unknown_archetype_makes_no_square_last_and_ends_none);
    tcase_add_test(tests, an_unknown_archetype_is_no_lasting_place_for_a_container_that_is_moved);
    tcase_add_test(tests, without_bases_a_shrunken_map_that_grows_again_doubles_nothing);
    tcase_add_test(tests, without_bases_no_twin_is_taken_for_a_container_that_was_removed);
    tcase_add_test(tests,
                   a_unique_item_that_was_taken_in_its_sack_does_not_regrow_where_that_is_moved);
    tcase_add_test(tests, a_shop_floor_that_has_been_stocked_stays_so_when_it_is_moved);
    tcase_add_test(tests, a_change_that_is_not_saved_is_no_part_of_the_base);
    tcase_add_test(tests, scenery_has_no_twins);
    tcase_add_test(tests, a_start_takes_the_bases_that_the_store_lacks);
    tcase_add_test(tests, a_damaged_base_or_row_aside_is_kept_as_evidence_and_harms_no_other);
    tcase_add_loop_test(tests, a_merge_that_runs_out_of_memory_leaves_nothing, 0, 2);
    return suite;
}
