/* Finding lines: the vector scanners, and the window that a file passes through. */
#include "test/unit/support_loader.h"

#include "common/format/lines.h"

#include <stdlib.h>

static const struct scanner *portable_scanner(void)
{
    size_t last = 0;
    while (fbi_scanner_at(last + 1))
        last++;
    return fbi_scanner_at(last);
}

/* The buffers are no larger than scan.h promises, so that ASan sees any overrun. */
static void expect_scanners_agree(const char *text, size_t from, size_t to)
{
    uint16_t expected[SCAN_STEP + SCAN_SLACK];
    size_t count = portable_scanner()->scan(text, from, to, expected);
    uint16_t *ends = calloc(count + SCAN_SLACK, sizeof *ends);
    char *copy = memcpy(malloc(to + SCAN_SLACK), text, to + SCAN_SLACK);

    const struct scanner *scanner;
    for (size_t i = 0; (scanner = fbi_scanner_at(i)); i++)
        EXPECT_MSG(scanner->scan(copy, from, to, ends) == count &&
                       memcmp(ends, expected, count * sizeof *ends) == 0,
                   "%s differs on bytes %zu to %zu", scanner->name, from, to);
    free(copy);
    free(ends);
}

START_TEST(the_portable_scanner_finds_newlines_within_its_range)
{
    const char text[8 + SCAN_SLACK] = "\na\n\nbc\n\n";
    uint16_t ends[3 + SCAN_SLACK];
    ck_assert_str_eq(portable_scanner()->name, "portable");
    ck_assert_uint_eq(portable_scanner()->scan(text, 1, 7, ends), 3);
    ck_assert(ends[0] == 2 && ends[1] == 3 && ends[2] == 6);
}
END_TEST

START_TEST(every_scanner_agrees_with_the_portable_one)
{
    static const int bytes_per_line[] = {1, 2, 5, 8, 100, 100000};
    static char text[WINDOW_SIZE + SCAN_SLACK];
    for (size_t i = 0; i < COUNT_OF(bytes_per_line); i++) {
        for (size_t at = 0; at < sizeof text; at++)
            text[at] = (char)(one_in(bytes_per_line[i]) ? '\n' : random_below(256));
        for (size_t length = 0; length <= 200; length++) {
            size_t from = (size_t)random_below(WINDOW_SIZE - SCAN_STEP);
            expect_scanners_agree(text, from, from + length);
            expect_scanners_agree(text, from, from + (size_t)random_below(SCAN_STEP + 1));
            expect_scanners_agree(text, WINDOW_SIZE - length, WINDOW_SIZE);
        }
    }
}
END_TEST

/* Comment lines of `size` bytes in all. There are always two, so that later lines keep their
 * number.
 */
static const char *padding(size_t size)
{
    return format("#%*s\n#%*s\n", (int)(size / 2 - 2), "", (int)(size - size / 2 - 2), "");
}

START_TEST(the_windows_edge_may_fall_on_any_byte)
{
    static const char *const endings[] = {
        "arch coin\nname a name that is longer than the memo's prefix\nx 3\nelevation -12\nend\n",
        "arch coin\r\nmsg\r\nhello\r\nendmsg\r\nhp x\r\nend",
        "arch coin\nend\nend\n",
    };
    const char *start = format(HEADER "%s", endings[0]);
    const char *ending = endings[_i];
    const char *expected = outcome(format("%s%s%s", start, padding(4), ending));
    for (size_t before = 0; before <= strlen(ending) + 2; before++) {
        const char *filler = padding(WINDOW_SIZE - strlen(start) - before);
        expect_same_text(outcome(format("%s%s%s", start, filler, ending)), expected,
                         format("with %zu bytes before the edge", before));
    }
}
END_TEST

START_TEST(lines_are_counted_across_many_windows)
{
    const char *text = format(HEADER "%send\n", repeat("arch grass\nx 1\nend\n", 20000));
    ck_assert_str_eq(refusal(text), "world/map:60005: `end` closes no object");
}
END_TEST

START_TEST(the_longest_lines_may_follow_each_other)
{
    const char *object = format("arch coin\nname %s\nend\n", repeat("n", MAX_LINE - 5));
    const char *text = format(HEADER "%s", repeat(object, 5));
    expect_same_text(map_text(load(text)), text, "five long names");
}
END_TEST

Suite *scanning_suite(void)
{
    TCase *tests;
    Suite *suite = new_suite("scanning", reading_setup, reading_teardown, &tests);
    tcase_add_test(tests, the_portable_scanner_finds_newlines_within_its_range);
    tcase_add_test(tests, every_scanner_agrees_with_the_portable_one);
    tcase_add_loop_test(tests, the_windows_edge_may_fall_on_any_byte, 0, 3); /* Each ending. */
    tcase_add_test(tests, lines_are_counted_across_many_windows);
    tcase_add_test(tests, the_longest_lines_may_follow_each_other);
    return suite;
}
