/* What an `artifact` line gives an object, and reading the file of artifacts. */
#include "test/unit/suites.h"
#include "test/unit/support_loader.h"

#include "common/object/object.h"

#include <string.h>

static const char archetypes[] =
    "Object sword\nname long sword\ntype 15\nweight 1000\ndam 8\nface sword.1\n"
    "animation glint\nslaying rat\nend\n"
    "Object pin\ntype 15\nweight 1\nend\n"
    "Object ghost_blade\ntype 15\nend\n"
    "Object cape\ntype 87\nweight 500\nend\n";

static const char artifacts[] =
    "# A comment.\n"
    "Allowed club, long sword ,axe\nchance 1\ndifficulty 2\nObject Dawn\ntype 15\nweight 50\n"
    "dam 15\nface dawn.1\nslaying troll\nrace elf\nmsg\nIt glows.\nendmsg\n"
    "arch event\ntitle Script\nslaying script.py\nend\nend\n"
    "Allowed all\nchance 1\nObject Dawn\ntype 15\nweight -70\ndam -3\nend\n"
    "Allowed all\nchance 1\nObject Dawn\ntype 87\nweight 200\nend\n"
    "Allowed !sword\nchance 1\nObject Air\ntype 15\nweight 10\nend\n"
    "Allowed sword\nchance 1\nObject Excess\ntype 15\nweight 2000000000\ndam 30000\nend\n";

static bool use_artifacts(const char *text)
{
    write_file("world/artifacts", text);
    return use_archetypes(archetypes) != NULL;
}

static void setup(void)
{
    reading_setup();
    EXPECT_MSG(use_artifacts(artifacts), "%s", reading.error.message);
}

static const char *shown(const struct fb_object *object, enum fb_key key)
{
    const char *text = fb_object_text(object, key);
    return text ? text : "-";
}

START_TEST(it_gives_title_weight_and_damage)
{
    static const struct {
        const char *archetype, *lines, *title;
        int weight, damage;
    } cases[] = {
        {"sword", "artifact Dawn", "of Dawn", 500, 12},
        {"sword", "weight 40\ndam 2\ntitle x\nartifact Dawn", "of Dawn", 20, 3},
        {"sword", "artifact Dawn\nweight 40\ndam 2\ntitle x", "x", 40, 2},
        {"sword", "artifact Dawn\nweight 0", "of Dawn", 0, 12},
        {"sword", "name stick\nartifact Dawn", "of Dawn", 70, 3},
        {"sword", "artifact Dawn\nname stick", "of Dawn", 500, 12},
        {"sword", "type 87\nartifact Dawn", "of Dawn", 2000, 8},
        {"sword", "artifact Excess\nartifact Dawn", "of Dawn", 500, 12},
        {"sword", "dam 30000\nartifact Excess", "of Excess", INT32_MAX, INT16_MAX},
        {"sword", "artifact Air", "-", 1000, 8},
        {"pin", "artifact Air", "of Air", 1, 0},
        {"ghost_blade", "artifact Air", "of Air", 0, 0},
        {"ghost_blade", "artifact Dawn", "of Dawn", 70, 3},
        {"cape", "artifact Dawn", "of Dawn", 1000, 0},
        {"nonesuch", "type 15\nartifact Dawn", "-", 0, 0},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        const struct fb_object *object = load_object(cases[i].archetype, cases[i].lines);
        ck_assert_str_eq(shown(object, FB_KEY_TITLE), cases[i].title);
        ck_assert_int_eq(fb_object_int(object, FB_KEY_WEIGHT), cases[i].weight);
        ck_assert_int_eq(fb_object_int(object, FB_KEY_DAM), cases[i].damage);
        ck_assert_int_eq(fb_object_is(object, FB_TRAIT_HAS_WEIGHT), cases[i].weight > 0);

        struct fb_buffer written = {0};
        fb_map_write(reading.map, &written);
        const char *lines = strstr(written.data, cases[i].lines);
        ck_assert_ptr_nonnull(lines);
        ck_assert_str_eq(lines + strlen(cases[i].lines), "\nend\n");
        fb_buffer_free(&written);
    }
}
END_TEST

START_TEST(it_replaces_only_the_texts_that_it_has)
{
    const struct fb_object *sword = load_object("sword", "artifact Dawn");
    ck_assert_str_eq(shown(sword, FB_KEY_SLAYING), "troll");
    ck_assert_str_eq(shown(sword, FB_KEY_RACE), "elf");
    ck_assert_str_eq(shown(sword, FB_KEY_MSG), "It glows.\n");
    ck_assert_str_eq(shown(load_object("sword", "artifact Dawn\nrace orc"), FB_KEY_RACE), "orc");
    ck_assert_str_eq(shown(load_object("sword", "artifact Excess"), FB_KEY_SLAYING), "rat");
}
END_TEST

START_TEST(its_face_shows_once_it_is_identified)
{
    static const char *const cases[][3] = {
        {"artifact Dawn", "sword.1", "glint"},
        {"artifact Dawn\nidentified 1", "dawn.1", "-"},
        {"identified 1\nface old.1\nartifact Dawn", "dawn.1", "-"},
        {"identified 1\nartifact Dawn\nface new.1", "new.1", "glint"},
        {"identified 1\nartifact Dawn\nanimation spin", "dawn.1", "spin"},
        {"identified 1\nartifact Excess", "sword.1", "glint"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        const struct fb_object *sword = load_object("sword", cases[i][0]);
        ck_assert_str_eq(shown(sword, FB_KEY_FACE), cases[i][1]);
        ck_assert_str_eq(shown(sword, FB_KEY_ANIMATION), cases[i][2]);
    }
}
END_TEST

START_TEST(renaming_keeps_the_artifact)
{
    struct fb_object *pin = load_object("pin", "name axe\nartifact Dawn");
    struct heap_table table = {{reading.heap}};
    ck_assert(fbi_object_set(&(struct origin){.table = &table}, pin,
                             &(struct setting){.key = FB_KEY_NAME, .value = {"Biter", 5}}));
    ck_assert_str_eq(fb_object_name(pin), "Biter");
    ck_assert_str_eq(shown(pin, FB_KEY_SLAYING), "troll");
}
END_TEST

START_TEST(each_object_whose_artifact_is_unknown_is_warned_of)
{
    load(HEADER "arch sword\nartifact Dusk\nend\narch sword\nartifact Dusk\nend\n"
                "arch cape\nartifact Air\nend\narch cape\nartifact Dawn\nend\n");
    ck_assert_str_eq(warnings(),
                     "world/map:5: [unknown-artifact] `artifact Dusk` does nothing to `sword`: "
                     "no artifact has that name\n"
                     "world/map:8: [unknown-artifact] `artifact Dusk` does nothing to `sword`: "
                     "no artifact has that name\n"
                     "world/map:11: [unknown-artifact] `artifact Air` does nothing to `cape`: "
                     "no artifact of that name has its type and allows it\n");

    ck_assert(use_artifacts("# It is a map.\n" HEADER));
    load_object("sword", "artifact Dawn");
    ck_assert_ptr_nonnull(strstr(warnings(), "come with no file of artifacts"));
}
END_TEST

START_TEST(the_file_may_be_saved_by_any_editor)
{
    ck_assert(use_artifacts("\xEF\xBB\xBF"
                            "allowed pin,sword \r\n\r\n  OBJECT Dawn\t\r\n  type 15\r\n"
                            "  weight 50 \r\nEnd"));
    const struct fb_object *sword = load_object("sword", "artifact Dawn \r");
    ck_assert_str_eq(shown(sword, FB_KEY_TITLE), "of Dawn");
    ck_assert_int_eq(fb_object_int(sword, FB_KEY_WEIGHT), 500);
}
END_TEST

START_TEST(a_fault_names_its_line_and_cause)
{
    static const char *const cases[][2] = {
        {"Allowed all\nObject A\ntype 15\n", "2: `Object A` is never closed by `end`"},
        {"Object A\nAllowed all\nObject B\nend\n", "1: `Object A` is never closed by `end`"},
        {"Object A\nend\nend\n", "3: `end` is outside any artifact"},
        {"Alowed all\n", "1: `Alowed` is outside any artifact; expected `Allowed`"},
        {"Allowed\nObject A\nend\n", "1: `Allowed` has no value"},
        {"Object\nend\n", "1: `Object` has no value"},
        {"Object A\nend\nAllowed all\nchance 1\n", "3: the file ends before this artifact's"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        ck_assert(!use_artifacts(cases[i][0]));
        const char *message = reading.error.message;
        ck_assert_msg(strstr(message, cases[i][1]) == message + strlen("world/artifacts:"), "%s",
                      message);
    }
}
END_TEST

Suite *artifacts_suite(void)
{
    TCase *tests;
    Suite *suite = new_suite("artifacts", setup, reading_teardown, &tests);
    tcase_add_test(tests, it_gives_title_weight_and_damage);
    tcase_add_test(tests, it_replaces_only_the_texts_that_it_has);
    tcase_add_test(tests, its_face_shows_once_it_is_identified);
    tcase_add_test(tests, renaming_keeps_the_artifact);
    tcase_add_test(tests, each_object_whose_artifact_is_unknown_is_warned_of);
    tcase_add_test(tests, the_file_may_be_saved_by_any_editor);
    tcase_add_test(tests, a_fault_names_its_line_and_cause);
    return suite;
}
