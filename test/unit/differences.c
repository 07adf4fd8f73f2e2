/* Listing attributes. test/corpus/round_trip.c rebuilds whole worlds from such lists. */
#include "test/unit/support_loader.h"

#include <inttypes.h>

static void describe(void *out, const struct fb_attribute *attribute)
{
    static const char *const types[] = {"string", "text", "integer", "float"};
    bool is_custom = attribute->key == FB_KEY_CUSTOM;
    EXPECT(is_custom || strcmp(attribute->name, fb_key_name(attribute->key)) == 0);
    fb_buffer_printf(out, "%s%s %s `%s` %" PRId64 " %g; ", is_custom ? "custom " : "",
                     types[attribute->type], attribute->name, attribute->text, attribute->integer,
                     attribute->real);
}

static const char *differences_of(const struct fb_object *object)
{
    struct fb_buffer out = {0};
    fb_object_each_difference(object, describe, &out);
    return keep(&out);
}

static const char *attributes_of(const struct fb_archetype *archetype)
{
    struct fb_buffer out = {0};
    fb_archetype_each_attribute(archetype, describe, &out);
    return keep(&out);
}

static const struct {
    const char *lines, *listed;
} cases[] = {
    {"", ""},
    {"x 0\ny 0\narch coin\nfood 1\nend", ""},
    {"food 20", "integer food `20` 20 0; "},
    {"HP +007\nStr 200\nhp 1",
     "integer hp `+007` 7 0; integer Str `200` -56 0; integer hp `1` 1 0; "},
    {"speed -0.250", "float speed `-0.250` 0 -0.25; "},
    {"monster 5\nmove_block walk swim",
     "integer monster `5` 1 0; integer move_block `walk swim` 9 0; "},
    {"name red apple\nflavour", "string name `red apple` 0 0; custom string flavour `` 0 0; "},
    {"msg\none\n\nend\nendmsg", "text msg `one\n\nend\n` 0 0; "},
    {"Flavour 12 sweet", "custom string Flavour `12 sweet` 0 0; "},
    {"elevation -32767", "custom integer elevation `-32767` -32767 0; "},
    {"elevation 0\nhp 1", "integer hp `1` 1 0; custom integer elevation `0` 0 0; "},
    {"elevation 070000", "custom string elevation `070000` 0 0; "},
};

START_TEST(an_object_lists_its_own_lines)
{
    ck_assert_str_eq(differences_of(load_object("apple", cases[_i].lines)), cases[_i].listed);
}

START_TEST(a_placeholder_lists_only_what_its_file_set)
{
    ck_assert_str_eq(differences_of(load_object("unheard_of", "hp 3")), "integer hp `3` 3 0; ");
}

START_TEST(each_part_of_an_archetype_lists_its_own)
{
    const struct fb_archetypes *archetypes = use_archetypes(
        "Object hut\nname hut\nroof straw\nend\nMore\nObject hut_2\nx 1\nspeed 0.5\nend\n");
    const struct fb_archetype *hut = fb_archetype_find(archetypes, "hut");
    ck_assert_str_eq(attributes_of(hut), "string name `hut` 0 0; custom string roof `straw` 0 0; ");
    ck_assert_str_eq(attributes_of(hut->next_part), "integer x `1` 1 0; float speed `0.5` 0 0.5; ");
    ck_assert_str_eq(attributes_of(fb_archetype_at(archetypes, 0)), "");

    load_object("hut", "hp 3");
    ck_assert_str_eq(differences_of(fb_map_top(reading.map, 1, 0)), "");
}

Suite *differences_suite(void)
{
    TCase *tests;
    Suite *suite = new_suite("differences", reading_setup, reading_teardown, &tests);
    tcase_add_loop_test(tests, an_object_lists_its_own_lines, 0, COUNT_OF(cases));
    tcase_add_test(tests, a_placeholder_lists_only_what_its_file_set);
    tcase_add_test(tests, each_part_of_an_archetype_lists_its_own);
    return suite;
}
