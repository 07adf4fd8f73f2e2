/* Reading the archetypes file. */
#include "test/unit/support_loader.h"

static const struct fb_archetypes *set;

static void define(const char *text)
{
    set = use_archetypes(text);
    EXPECT_MSG(set, "%s", reading.error.message);
}

static const struct fb_archetype *find(const char *name)
{
    const struct fb_archetype *archetype = fb_archetype_find(set, name);
    EXPECT_MSG(archetype, "there is no archetype `%s`", name);
    return archetype;
}

START_TEST(names_are_exact_and_may_hold_spaces)
{
    define("Object Imp_A\nhp 1\nend\nobject Imp_a\nhp 2\nEND\nOBJECT Guild Hall\nname hall\nend\n");
    ck_assert_int_eq(fb_object_int(load_object("Imp_A", ""), FB_KEY_HP), 1);
    ck_assert_int_eq(fb_object_int(load_object("Imp_a", ""), FB_KEY_HP), 2);
    ck_assert_str_eq(fb_object_name(load_object("Imp_a", "")), "Imp_a");
    ck_assert_str_eq(fb_object_name(load_object("Guild Hall", "")), "hall");
    ck_assert_ptr_null(fb_archetype_find(set, "imp_a"));
    ck_assert_ptr_null(fb_archetype_find(set, "Imp"));
    ck_assert_ptr_null(fb_archetype_find(set, fb_archetype_at(set, 0)->name));
}
END_TEST

START_TEST(a_large_set_is_found_by_name_and_index)
{
    enum { COUNT = 3000 };
    struct fb_buffer text = {0};
    for (int i = 1; i <= COUNT; i++)
        fb_buffer_printf(&text, "Object thing_%d\nname the thing numbered %d\nend\n", i, i);
    define(keep(&text));
    ck_assert_uint_eq(fb_archetypes_count(set), COUNT + 1);
    for (size_t i = 1; i <= COUNT; i++) {
        const struct fb_archetype *archetype = find(format("thing_%zu", i));
        EXPECT(archetype->index == i && fb_archetype_at(set, i) == archetype);
    }
    ck_assert_str_eq(fb_object_name(load_object("thing_2999", "")), "the thing numbered 2999");
}
END_TEST

START_TEST(more_chains_tails_to_their_head)
{
    define("Object giant\nend\nMore\nObject giant_2\nx 1\nend\n"
           "more\nObject giant_3\nx -1\ny -2\nend\nObject dwarf\nend\n");
    ck_assert_ptr_eq(find("giant")->next_part, find("giant_2"));
    ck_assert_ptr_eq(find("giant_2")->next_part, find("giant_3"));
    ck_assert_ptr_null(find("giant_3")->next_part);
    ck_assert(find("giant_3")->x == -1 && find("giant_3")->y == -2);
    ck_assert_uint_eq(find("giant")->kind->traits.flags, FB_TRAIT_HAS_PARTS);
    ck_assert_uint_eq(find("giant_2")->kind->traits.flags, 0);
    ck_assert_uint_eq(find("dwarf")->kind->traits.flags, 0);
}
END_TEST

START_TEST(an_inventory_does_not_end_its_definition)
{
    define("Object mage\nhp 5\narch bag\nhp 6\narch note\nmsg\nend\nendmsg\nend\nend\nsp 7\nend\n"
           "Object bag\nend\nObject note\nend\n");
    ck_assert_ptr_nonnull(strstr(find("mage")->inventory, "arch note\n"));
    ck_assert_ptr_null(find("bag")->inventory);

    /* What a map lists is the whole inventory. */
    struct fb_object *mage = load_object("mage", "");
    ck_assert_ptr_null(fb_object_contents(mage));
    ck_assert_int_eq(fb_object_int(mage, FB_KEY_HP), 5);
    ck_assert_int_eq(fb_object_int(mage, FB_KEY_SP), 7);
}
END_TEST

START_TEST(comments_and_animations_are_skipped)
{
    define("#Object ghost\n\nObject torch  \n#end\nanim\ntorch.1\nhp 9\nmina\n\ndam +3 \n"
           "level 1\nlevel 2\nmsg\n# Object\nend\nendmsg\nend\n#end\n");
    ck_assert_str_eq(warnings(), "");
    ck_assert_uint_eq(fb_archetypes_count(set), 2);
    struct fb_object *torch = load_object("torch", "");
    ck_assert_int_eq(fb_object_int(torch, FB_KEY_HP), 0);
    ck_assert_int_eq(fb_object_int(torch, FB_KEY_DAM), 3);
    ck_assert_int_eq(fb_object_int(torch, FB_KEY_LEVEL), 2);
    ck_assert_str_eq(fb_object_text(torch, FB_KEY_MSG), "# Object\nend\n");
}
END_TEST

START_TEST(warnings_name_their_line)
{
    /* A fraction draws none here, because Crossfire's own archetypes have several. */
    define("Object torch\nanim_speed fast\nhp\nend\nObject torch\nhp 2.5\nend\n");
    ck_assert_str_eq(warnings(),
                     "world/archetypes:2: [bad-number] `anim_speed fast` is not a whole number; it "
                     "counts as 0\n"
                     "world/archetypes:3: [no-value] `hp` has no value\n"
                     "world/archetypes:5: [duplicate-archetype] `torch` is defined again; this one "
                     "counts, and not the one at world/archetypes:1\n");
    ck_assert_int_eq(fb_object_int(load_object("torch", ""), FB_KEY_HP), 2);
}
END_TEST

START_TEST(errors_name_their_line)
{
    static const struct {
        const char *text, *message;
    } cases[] = {
        {"", "1: the file defines no archetypes"},
        {"Object a\nend\nend\n", "3: `end` is outside any archetype; expected `Object NAME`"},
        {"Object\nend\n", "1: `Object` is outside any archetype; expected `Object NAME`"},
        {"More\nObject a\nend\n", "1: `More` is outside any archetype; expected `Object NAME`"},
        {"Object a\nend\nMore\n", "3: the file ends after `More`"},
        {"\nObject a\nhp 1\n", "2: `Object a` is never closed by `end`"},
        {"Object a\nObject b\nend\n", "1: `Object a` is never closed by `end`"},
        {"Object a\narch b\nend\n", "1: `Object a` is never closed by `end`"},
        {"Object a\nmsg\nend\n", "2: `msg` is never closed by `endmsg`"},
        {"Object a\narch b\nlore\nend\nend\n", "3: `lore` is never closed by `endlore`"},
        {"Object a\nmsg\nend\nObject b\nmsg\nendmsg\nend\n",
         "2: `msg` is not closed by `endmsg` before the next, on line 5"},
        {"Object a\nmsg hello\nendmsg\nend\n", "2: the text of `msg` must begin on the next line"},
        {"Object a\narch b\nmsg hello\nendmsg\nend\nend\n",
         "3: the text of `msg` must begin on the next line"},
        {"Object a\narch\nend\nend\n", "2: `arch` names no archetype"},
        {"Object a\nanim\nend\n", "2: `anim` is never closed by `mina`"},
        {"\xFF\xFEO", "1: the file is UTF-16; save it as UTF-8"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        ck_assert_msg(!use_archetypes(cases[i].text), "this was accepted:\n%s", cases[i].text);
        ck_assert_int_eq(reading.error.status, FB_MALFORMED);
        ck_assert_str_eq(reading.error.message, format("world/archetypes:%s", cases[i].message));
    }
}
END_TEST

Suite *archetypes_suite(void)
{
    TCase *tests;
    Suite *suite = new_suite("archetypes", reading_setup, reading_teardown, &tests);
    tcase_add_test(tests, names_are_exact_and_may_hold_spaces);
    tcase_add_test(tests, a_large_set_is_found_by_name_and_index);
    tcase_add_test(tests, more_chains_tails_to_their_head);
    tcase_add_test(tests, an_inventory_does_not_end_its_definition);
    tcase_add_test(tests, comments_and_animations_are_skipped);
    tcase_add_test(tests, warnings_name_their_line);
    tcase_add_test(tests, errors_name_their_line);
    return suite;
}
