/* What each line of an object means, with the oddities that the published maps have. */
#include "test/unit/support_loader.h"

#include "common/object/key.h"

static struct fb_object *apple(const char *lines)
{
    return load_object("apple", lines);
}

struct integer_case {
    const char *lines;
    enum fb_key key;
    int64_t value;
};

static void expect_integers(const struct integer_case *cases, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        int64_t value = fb_object_int(apple(cases[i].lines), cases[i].key);
        ck_assert_msg(value == cases[i].value, "`%s` gives %lld", cases[i].lines, (long long)value);
    }
}

START_TEST(an_object_is_its_archetype_plus_its_lines)
{
    static const struct integer_case cases[] = {
        {"", FB_KEY_FOOD, 20},
        {"", FB_KEY_HP, 0},
        {"hp 4", FB_KEY_FOOD, 20},
        {"food 20", FB_KEY_FOOD, 20},
        {"food 0", FB_KEY_FOOD, 0},
        {"food", FB_KEY_FOOD, 20},
        {"food 1\nhp 2\nfood 3", FB_KEY_FOOD, 3},
        {"FOOD    7", FB_KEY_FOOD, 7},
        {"cha 9", FB_KEY_CHA, 9},
        {"arch coin\nfood 1\nend\nfood 2", FB_KEY_FOOD, 2},
        {"arch coin\nfood 1\nend", FB_KEY_FOOD, 20},
    };
    expect_integers(cases, COUNT_OF(cases));
}
END_TEST

START_TEST(integers_are_read_loosely_and_wrap)
{
    static const struct integer_case cases[] = {
        {"dam +3", FB_KEY_DAM, 3},
        {"dam -3", FB_KEY_DAM, -3},
        {"food 000", FB_KEY_FOOD, 0},
        {"food 010", FB_KEY_FOOD, 10},
        {"food 12kg", FB_KEY_FOOD, 12},
        {"food lots", FB_KEY_FOOD, 0},
        {"anim_speed 0.2", FB_KEY_ANIM_SPEED, 0},
        {"Str 200", FB_KEY_STR, -56},
        {"subtype 300", FB_KEY_SUBTYPE, 44},
        {"subtype -1", FB_KEY_SUBTYPE, 255},
        {"dam 999999", FB_KEY_DAM, 16959},
        {"resist_fire 40000", FB_KEY_RESIST_FIRE, -25536},
        {"material 65537", FB_KEY_MATERIAL, 1},
        {"value 250000000000000", FB_KEY_VALUE, -1456365568},
        {"nrof -1", FB_KEY_NROF, UINT32_MAX},
        {"exp 250000000000000", FB_KEY_EXP, 250000000000000},
        {"exp -9223372036854775808", FB_KEY_EXP, INT64_MIN},
        {"monster 16384", FB_KEY_MONSTER, 1},
        {"monster -1", FB_KEY_MONSTER, 1},
        {"monster 0", FB_KEY_MONSTER, 0},
    };
    expect_integers(cases, COUNT_OF(cases));
}
END_TEST

START_TEST(move_masks_are_words_or_a_number)
{
    static const struct {
        const char *words;
        int mask;
    } cases[] = {
        {"walk", 1},
        {"fly_low", 2},
        {"fly_high", 4},
        {"swim", 8},
        {"boat", 16},
        {"flying", 6},
        {"all", 31},
        {"all -boat", 15},
        {"-boat all", 31},
        {"all -flying", 25},
        {"WALK  Swim", 9},
        {"walk\tboat", 17},
        {"-all", 0},
        {"walk -all", 1},
        {"walk fly low", 1},
        {"none", 0},
        {"walk -", 1},
        {"0", 0},
        {"1", 1},
        {"24", 24},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        struct fb_object *wall = load_object("wall", format("move_block %s", cases[i].words));
        ck_assert_msg(fb_object_int(wall, FB_KEY_MOVE_BLOCK) == cases[i].mask &&
                          fb_object_traits(wall)->move_block == cases[i].mask,
                      "`%s` is not %d", cases[i].words, cases[i].mask);
        ck_assert_str_eq(warnings(), "");
    }
}
END_TEST

START_TEST(floats_come_in_every_spelling)
{
    static const struct {
        const char *text;
        double value;
    } cases[] = {
        {"0.5", 0.5}, {".1", 0.1},   {"5.0E-4", 0.0005}, {"-0.15", -0.15}, {"+2", 2},
        {"3.", 3},    {"1e3", 1000}, {"1.5x", 1.5},      {"1,5", 1},       {"fast", 0},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        struct fb_object *rat = load_object("rat", format("speed %s", cases[i].text));
        ck_assert_double_eq_tol(fb_object_float(rat, FB_KEY_SPEED), cases[i].value, 1e-12);
    }
    ck_assert_double_eq(fb_object_float(load_object("rat", ""), FB_KEY_SPEED), 0.25);
    ck_assert_double_eq(fb_object_float(apple(""), FB_KEY_SPEED), 0);
    ck_assert_double_eq(fb_object_float(apple(""), FB_KEY_EXPMUL), 1);
}
END_TEST

START_TEST(every_built_in_key_is_known_by_its_spelling)
{
    for (enum fb_key key = FB_KEY_ARCH + 1; key < FB_KEY_COUNT; key++) {
        if (key == FB_KEY_X || key == FB_KEY_Y || fbi_key_type(key) == VALUE_TEXT)
            continue;
        struct fb_object *coin = load_object("coin", format("%s 1", fb_key_name(key)));
        ck_assert_pstr_eq(fb_object_text(coin, key), "1");
        ck_assert_ptr_null(fb_object_custom(coin, fb_key_name(key)));
    }
}
END_TEST

START_TEST(strings_are_bytes_to_the_end_of_the_line)
{
    static const char *const values[] = {"a  big # one", "\"quoted\\n\"", "caf\xC3\xA9", "No\xEBl",
                                         "end"};
    for (size_t i = 0; i < COUNT_OF(values); i++)
        ck_assert_str_eq(fb_object_name(apple(format("Name   %s  ", values[i]))), values[i]);
    ck_assert_ptr_null(fb_object_text(apple(""), FB_KEY_TITLE));

    /* Names of other things are kept whether or not anything has them. */
    struct fb_object *odd = apple("other_arch nonesuch\nface nonesuch.111");
    ck_assert_str_eq(fb_object_text(odd, FB_KEY_OTHER_ARCH), "nonesuch");
    ck_assert_str_eq(fb_object_text(odd, FB_KEY_FACE), "nonesuch.111");
    ck_assert_str_eq(warnings(), "");
}
END_TEST

START_TEST(any_other_key_is_a_custom_one)
{
    ck_assert_pstr_eq(fb_object_custom(apple("hp 1"), "colour"), "red");
    ck_assert_pstr_eq(fb_object_custom(apple("colour green"), "colour"), "green");
    ck_assert_pstr_eq(fb_object_custom(apple("Colour green"), "colour"), "red");
    ck_assert_ptr_null(fb_object_custom(apple("colour"), "colour"));
    ck_assert_pstr_eq(fb_object_custom(apple("Mind the gap, please."), "Mind"), "the gap, please.");
    ck_assert_pstr_eq(fb_object_custom(apple("iname_pl pears"), "iname_pl"), "pears");
    ck_assert_str_eq(warnings(), "");
}
END_TEST

START_TEST(no_key_changes_another)
{
    struct fb_object *object = apple("no_pass 1\nwalk_on 1\nfly_on 1\npass_thru 1\nslow_move 3\n"
                                     "animation spin\nname pear\nweight 0");
    ck_assert_pstr_eq(fb_object_custom(object, "no_pass"), "1");
    ck_assert_uint_eq(fb_object_traits(object)->move_block, 0);
    ck_assert_uint_eq(fb_object_traits(object)->move_on, 0);
    ck_assert_double_eq(fb_object_float(object, FB_KEY_SLOW_MOVE), 3);
    ck_assert_int_eq(fb_object_int(object, FB_KEY_MOVE_SLOW), 0);
    ck_assert_int_eq(fb_object_int(object, FB_KEY_IS_ANIMATED), 0);
    ck_assert_int_eq(fb_object_int(object, FB_KEY_NO_PICK), 0);
    ck_assert_str_eq(fb_object_text(object, FB_KEY_NAME_PL), "apples");
}
END_TEST

START_TEST(traits_follow_the_overrides)
{
    static const struct {
        const char *key;
        enum fb_trait trait;
    } cases[] = {
        {"is_floor", FB_TRAIT_FLOOR},      {"blocksview", FB_TRAIT_BLOCKS_VIEW},
        {"alive", FB_TRAIT_ALIVE},         {"no_pick", FB_TRAIT_NO_PICK},
        {"invisible", FB_TRAIT_INVISIBLE}, {"unique", FB_TRAIT_UNIQUE},
        {"monster", FB_TRAIT_MONSTER},     {"is_water", FB_TRAIT_WATER},
        {"weight", FB_TRAIT_HAS_WEIGHT},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        struct fb_object *object = load_object("bridge", format("%s 2", cases[i].key));
        ck_assert_uint_eq(fb_object_traits(object)->flags, cases[i].trait);
    }
    ck_assert(!fb_object_is(apple("weight 0"), FB_TRAIT_HAS_WEIGHT));
    ck_assert_uint_eq(fb_object_traits(load_object("wall", "no_pick 0"))->flags,
                      FB_TRAIT_BLOCKS_VIEW);

    const struct fb_traits *traits =
        fb_object_traits(apple("type 66\nmove_type swim\nmove_allow boat\nmove_on walk"));
    ck_assert(traits->type == FB_TYPE_EXIT && traits->move_type == FB_MOVE_SWIM);
    ck_assert(traits->move_allow == FB_MOVE_BOAT && traits->move_on == FB_MOVE_WALK);
}
END_TEST

START_TEST(text_blocks_are_raw)
{
    const char *texts[] = {"end\narch coin\nendlore\n",
                           "one\n\nthree\n",
                           "# no comment\n",
                           "\ttab\tand blanks  \n",
                           "endmsg is not alone here\n",
                           format("%s\n", repeat("long ", 1000))};
    for (size_t i = 0; i < COUNT_OF(texts); i++) {
        struct fb_object *object = apple(format("msg\n%sendmsg", texts[i]));
        ck_assert_msg(strcmp(fb_object_text(object, FB_KEY_MSG), texts[i]) == 0, "text %zu", i);
    }
    struct fb_object *object = apple("LORE\nOld.\nEndLore");
    ck_assert_str_eq(fb_object_text(object, FB_KEY_LORE), "Old.\n");
    ck_assert_str_eq(fb_object_text(object, FB_KEY_MSG), "Crisp.\n");
    ck_assert_ptr_null(fb_object_text(apple("msg\nendmsg"), FB_KEY_MSG));
}
END_TEST

START_TEST(elevation_costs_no_kind_unless_it_is_spelt_oddly)
{
    static const int plain[] = {0, 7, -250, INT16_MAX, -INT16_MAX};
    for (size_t i = 0; i < COUNT_OF(plain); i++) {
        struct fb_object *grass = load_object("grass", format("elevation %d", plain[i]));
        ck_assert_int_eq(grass->elevation, plain[i]);
        ck_assert_ptr_eq(grass->kind, grass->kind->archetype->kind);
    }
    static const char *const odd[] = {"007", "+7", "-0", "32768", "-32768", "123456789", "high"};
    for (size_t i = 0; i < COUNT_OF(odd); i++) {
        struct fb_object *grass = load_object("grass", format("elevation 1\nelevation %s", odd[i]));
        ck_assert_int_eq(grass->elevation, FB_NO_ELEVATION);
        ck_assert_pstr_eq(fb_object_custom(grass, "elevation"), odd[i]);
    }
}
END_TEST

Suite *attributes_suite(void)
{
    TCase *tests;
    Suite *suite = new_suite("attributes", reading_setup, reading_teardown, &tests);
    tcase_add_test(tests, an_object_is_its_archetype_plus_its_lines);
    tcase_add_test(tests, integers_are_read_loosely_and_wrap);
    tcase_add_test(tests, move_masks_are_words_or_a_number);
    tcase_add_test(tests, floats_come_in_every_spelling);
    tcase_add_test(tests, every_built_in_key_is_known_by_its_spelling);
    tcase_add_test(tests, strings_are_bytes_to_the_end_of_the_line);
    tcase_add_test(tests, any_other_key_is_a_custom_one);
    tcase_add_test(tests, no_key_changes_another);
    tcase_add_test(tests, traits_follow_the_overrides);
    tcase_add_test(tests, text_blocks_are_raw);
    tcase_add_test(tests, elevation_costs_no_kind_unless_it_is_spelt_oddly);
    return suite;
}
