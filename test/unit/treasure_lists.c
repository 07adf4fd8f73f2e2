/* Reading treasure lists, and drawing from them. */
#include <firebreak/treasure.h>

#include "common/source/source.h"
#include "test/unit/support.h"

#include <stdlib.h>

static struct fb_folder *folder;
static struct fb_error error;
static struct fb_buffer warned;

static void setup(void)
{
    folder = NULL;
    warned = (struct fb_buffer){0};
    write_file("world/archetypes", "Object a\nend\nObject b\nend\nObject c\nend\n");
}

static void teardown(void)
{
    fb_folder_close(folder);
    fb_buffer_free(&warned);
}

static void note_warning(void *context UNUSED, const struct fb_warning *warning)
{
    fb_buffer_printf(&warned, "%s:%u: %s\n", warning->file, warning->line, warning->message);
}

static void open_folder(void)
{
    fb_folder_close(folder);
    folder = fb_folder_open("world", NULL, &error);
    EXPECT_MSG(folder, "%s", error.message);
}

static bool try_define(const char *text)
{
    write_file("world/treasures", text);
    open_folder();
    return fb_folder_read_treasures(folder, &(struct fb_warning_sink){note_warning, NULL}, &error);
}

static void define(const char *text)
{
    EXPECT_MSG(try_define(text), "%s", error.message);
}

/* Of the archetypes a, b and c. */
struct tally {
    struct draw draw;
    int stacks[3];
    int sizes[8];
};

static bool count_product(struct draw *draw, const struct product *product)
{
    struct tally *tally = CONTAINER_OF(draw, struct tally, draw);
    tally->stacks[product->archetype->name[0] - 'a']++;
    EXPECT(product->count < COUNT_OF(tally->sizes));
    tally->sizes[product->count]++;
    return true;
}

static struct tally draw_often(const char *name, int difficulty, int times)
{
    struct tally tally = {.draw = {.difficulty = difficulty, .give = count_product}};
    for (int i = 0; i < times; i++) {
        tally.draw.steps = 0;
        EXPECT(fbi_treasure_draw(&tally.draw, fbi_treasures_find(folder->treasures, name)));
    }
    return tally;
}

#define EXPECT_NEAR(count, mean, slack) \
    EXPECT_MSG(abs((count) - (mean)) <= (slack), "%s is %d, not about %d", #count, count, mean)

START_TEST(each_entry_of_a_treasure_succeeds_one_time_less_than_its_chance)
{
    define("treasure t\narch a\nmore\narch b\nchance 11\nmore\narch c\nchance 1\nend\n");
    struct tally tally = draw_often("t", 1, 40000);
    ck_assert_int_eq(tally.stacks[0], 40000);
    EXPECT_NEAR(tally.stacks[1], 4000, 180);
    ck_assert_int_eq(tally.stacks[2], 0);
}
END_TEST

START_TEST(a_treasureone_draws_exactly_one_by_weight)
{
    define("treasureone t\narch a\nchance 1\nmore\narch b\nchance 0\nmore\narch c\nchance 3\nend\n"
           "treasureone weightless\narch a\nchance 0\nend\n");
    struct tally tally = draw_often("t", 1, 4000);
    EXPECT_NEAR(tally.stacks[0], 1000, 90);
    ck_assert_int_eq(tally.stacks[1], 0);
    ck_assert_int_eq(tally.stacks[0] + tally.stacks[2], 4000);
    ck_assert_int_eq(draw_often("weightless", 1, 10).stacks[0], 0);
}
END_TEST

START_TEST(a_stack_is_from_one_to_nrof)
{
    define("treasure t\narch a\nnrof 3\nend\n");
    struct tally tally = draw_often("t", 1, 3000);
    for (int size = 1; size <= 3; size++)
        EXPECT_NEAR(tally.sizes[size], 1000, 90);
    ck_assert_int_eq(tally.sizes[0] + tally.sizes[4], 0);
}
END_TEST

START_TEST(a_branch_has_its_own_end)
{
    define("treasure t\nchance 51\nyes\narch a\nmore\narch a\nend\nno\narch b\nend\n"
           "more\narch c\nend\n");
    struct tally tally = draw_often("t", 1, 2000);
    EXPECT_NEAR(tally.stacks[1], 1000, 80);
    ck_assert_int_eq(tally.stacks[0] / 2 + tally.stacks[1], 2000);
    ck_assert_int_eq(tally.stacks[2], 2000);
}
END_TEST

START_TEST(magic_is_the_lowest_difficulty_of_a_list)
{
    define("treasure each\nlist b\nmagic 5\nmore\narch a\nmagic 5\nend\n"
           "treasureone once\nlist b\nmagic 5\nmore\narch a\nend\n"
           "treasureone again\nlist b\nmagic 5\nnrof 1\nmore\narch a\nend\n"
           "treasure b\narch b\nend\n");
    ck_assert_int_eq(draw_often("each", 4, 10).stacks[0], 10);
    ck_assert_int_eq(draw_often("each", 4, 10).stacks[1], 0);
    ck_assert_int_eq(draw_often("each", 5, 10).stacks[1], 10);
    EXPECT_NEAR(draw_often("once", 4, 1000).stacks[0], 500, 60);
    ck_assert_int_eq(draw_often("again", 4, 1000).stacks[0], 1000);
    EXPECT_NEAR(draw_often("again", 5, 1000).stacks[1], 500, 60);
}
END_TEST

START_TEST(circles_come_to_an_end)
{
    define("treasure deep\narch a\nmore\nlist deep\nend\n"
           "treasure wide\narch a\nmore\nlist wide\nmore\nlist wide\nend\n"
           "treasureone never\nlist deep\nmagic 9\nnrof 1\nend\n");
    ck_assert_int_eq(draw_often("deep", 1, 1).stacks[0], DEEPEST_DRAW);
    ck_assert_int_eq(draw_often("wide", 1, 1).draw.steps, MOST_DRAW_STEPS);
    ck_assert_int_eq(draw_often("never", 1, 1).stacks[0], 0);
}
END_TEST

START_TEST(the_last_definition_counts_in_any_spelling)
{
    define("treasure t\narch a\nend\n## note\r\n\r\n  TREASURE t \r\n\tarch b\r\n"
           "artifact Mostrai\r\nmore\r\nlist NONE\r\nEnd\r\ntreasure empty\nend");
    ck_assert_int_eq(draw_often("t", 1, 1).stacks[0], 0);
    ck_assert_int_eq(draw_often("t", 1, 1).stacks[1], 1);
    ck_assert(fb_folder_has_treasure(folder, "empty") && !fb_folder_has_treasure(folder, "T"));
    ck_assert_str_eq(fb_buffer_text(&warned), "");
}
END_TEST

START_TEST(what_names_nothing_is_warned_of)
{
    define("treasure t\narch d\nmore\nlist u\nmore\narch a\narch b\nchanse 5\nend\n");
    ck_assert_str_eq(
        fb_buffer_text(&warned),
        "world/treasures:7: `arch b` replaces `a` in the same entry; is a `more` missing?\n"
        "world/treasures:8: unknown key `chanse` in a treasure list; it is ignored\n"
        "world/treasures:2: unknown archetype `d` in the treasure list `t`; the entry gives "
        "nothing\n"
        "world/treasures:4: unknown list `u` in the treasure list `t`; the entry gives nothing\n");
    ck_assert_int_eq(draw_often("t", 1, 1).stacks[1], 1);
}
END_TEST

START_TEST(a_fault_names_its_line_and_cause)
{
    const char *const cases[][2] = {
        {"arch a\n", "1: `arch a` is outside any list"},
        {"treasure t\nend\nend\n", "3: `end` is outside any list"},
        {"treasure\n", "1: `treasure` needs a name"},
        {"treasure t\narch\n", "2: `arch` needs a name"},
        {"\ntreasure t\narch a\n", "2: the list `t` is never closed"},
        {"treasure t\narch a\ntreasure u\nend\n", "1: the list `t` is never closed"},
        {"treasure t\nno\narch a\n", "2: this branch of the list `t` is never closed"},
        {"treasure t\nchance often\n", "2: `chance` needs a whole number from 0 to 65535"},
        {"treasure t\nnrof -1\n", "2: `nrof` needs a whole number"},
        {"treasure t\nmagic 18446744073709551617\n", "2: `magic` needs a whole number"},
        {"treasure t\nno\nend\nno\n", "4: `no` comes twice"},
        {"treasureone t\nyes\n", "2: `yes` can stand only in a `treasure`"},
        {format("treasure t\n%s", repeat("yes\n", 100)), "66: `yes` is nested too deep"},
        {format("treasure t\n%s", repeat("more\n", 70000)), "65536: the list `t` has more than"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        EXPECT_MSG(!try_define(cases[i][0]), "case %zu was accepted", i);
        EXPECT_MSG(strstr(error.message, format("world/treasures:%s", cases[i][1])), "%s",
                   error.message);
        EXPECT(error.status == FB_MALFORMED && !fb_folder_has_treasure(folder, "t"));
    }
}
END_TEST

START_TEST(a_world_needs_no_lists)
{
    open_folder();
    ck_assert(fb_folder_read_treasures(folder, NULL, &error));
    ck_assert(!fb_folder_has_treasure(folder, "t"));
}
END_TEST

Suite *treasure_lists_suite(void)
{
    TCase *tests;
    Suite *suite = new_suite("treasure_lists", setup, teardown, &tests);
    tcase_add_test(tests, each_entry_of_a_treasure_succeeds_one_time_less_than_its_chance);
    tcase_add_test(tests, a_treasureone_draws_exactly_one_by_weight);
    tcase_add_test(tests, a_stack_is_from_one_to_nrof);
    tcase_add_test(tests, a_branch_has_its_own_end);
    tcase_add_test(tests, magic_is_the_lowest_difficulty_of_a_list);
    tcase_add_test(tests, circles_come_to_an_end);
    tcase_add_test(tests, the_last_definition_counts_in_any_spelling);
    tcase_add_test(tests, what_names_nothing_is_warned_of);
    tcase_add_test(tests, a_fault_names_its_line_and_cause);
    tcase_add_test(tests, a_world_needs_no_lists);
    return suite;
}
