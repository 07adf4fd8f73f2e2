/* Every error and warning that a map can draw, with its line; and the limits, from both sides. */
#include "test/unit/support_loader.h"

#include "common/format/format.h"
#include "common/format/lines.h"

#include <unistd.h>

static void expect_refusal(const char *text, const char *message)
{
    ck_assert_str_eq(refusal(text), format("world/map:%s", message));
}

static void expect_warning(const char *text, const char *message)
{
    load(text);
    ck_assert_str_eq(warnings(), format("world/map:%s\n", message));
}

START_TEST(a_bad_header_is_an_error)
{
    expect_refusal("", "1: not a map: it does not begin with `arch map`");
    expect_refusal("# notes\narch maps\n", "2: not a map: it does not begin with `arch map`");
    expect_refusal("arch map\nwidth 1\nheight 1\n", "3: the file ends inside the header");
    expect_refusal("arch map\nwidth 1\narch grass\nend\n",
                   "3: an object begins before the header's `end`");
    expect_refusal("arch map\nheight 1\nend\n", "3: the header gives no `width`");
    expect_refusal("arch map\nwidth 1\nend\n", "3: the header gives no `height`");
    expect_refusal("arch map\nwidth 0\n", "2: `width 0` is not from 1 to 32767");
    expect_refusal("arch map\nwidth 1\nheight -1\n", "3: `height -1` is not from 1 to 32767");
    expect_refusal("arch map\nwidth wide\n", "2: `width wide` is not from 1 to 32767");
    expect_refusal("arch map\nwidth 18446744073709551617\n",
                   "2: `width 18446744073709551617` is not from 1 to 32767");
    expect_refusal("arch map\nmsg\nend\n", "2: `msg` is never closed by `endmsg`");
    expect_refusal("arch map\nmaplore\nendmsg\n", "2: `maplore` is never closed by `endmaplore`");
}
END_TEST

START_TEST(a_bad_object_is_an_error)
{
    expect_refusal(HEADER "arch coin\nend\nend\n", "7: `end` closes no object");
    expect_refusal(HEADER "hp 1\n", "5: `hp` is outside any object; expected `arch`");
    expect_refusal(HEADER "More\n", "5: `More` is outside any object; expected `arch`");
    expect_refusal(HEADER "arch\nend\n", "5: `arch` names no archetype");
    expect_refusal(HEADER "arch coin\nend\narch coin\nx 1\n",
                   "7: the file ends before `coin` is closed by `end`");
    expect_refusal(HEADER "arch sack\narch coin\nname a\nend\narch apple\nname b\n",
                   "9: the file ends before `apple` is closed by `end`");
    expect_refusal(HEADER "arch coin\nmsg\nend\n", "6: `msg` is never closed by `endmsg`");
    expect_refusal(HEADER "arch coin\nmsg\nHeads.\nend\narch sack\nend\n"
                          "arch coin\nmsg\nTails.\nendmsg\nend\n",
                   "6: `msg` is not closed by `endmsg` before the next, on line 12");
    expect_refusal("arch map\nwidth 1\nheight 1\nmsg\nend\narch coin\nmsg\nendmsg\nend\n",
                   "4: `msg` is not closed by `endmsg` before the next, on line 7");
    expect_refusal(HEADER "arch coin\nlore old\n",
                   "6: the text of `lore` must begin on the next line");
}
END_TEST

START_TEST(a_nul_byte_is_an_error)
{
    static const char text[] = HEADER "arch coin\nname a\0b\nend\n";
    ck_assert_ptr_null(try_load(text, sizeof text - 1));
    ck_assert_str_eq(reading.error.message, "world/map:6: a NUL byte, so this is not a text file");
}
END_TEST

START_TEST(a_map_cut_short_loads_only_between_objects)
{
    const char *text = HEADER "arch sack\nmsg\nhello\nendmsg\narch coin\nx 1\nend\nend\n";
    for (size_t length = 0; length <= strlen(text); length++) {
        /* Either with its last newline or without. */
        bool whole = strlen(HEADER) - length <= 1 || strlen(text) - length <= 1;
        ck_assert_msg((try_load(text, length) != NULL) == whole, "cut at byte %zu", length);
    }
}
END_TEST

START_TEST(an_odd_header_line_is_a_warning)
{
    const char *start = "arch map\nwidth 1\nheight 1\n";
    expect_warning(format("%sWidth 2\nend\n", start), "4: [bad-header] unknown header key `Width`");
    expect_warning(format("%swidth\nend\n", start), "4: [bad-header] `width` has no value");
    ck_assert_int_eq(reading.map->width, 1);
    expect_warning(format("%senter_x 2b\nend\n", start),
                   "4: [bad-number] `enter_x 2b` is not a whole number; it counts as 2");
}
END_TEST

START_TEST(an_odd_object_line_is_a_warning)
{
    expect_warning(HEADER "arch coin\nvalue 1O\nend\n",
                   "6: [bad-number] `value 1O` is not a whole number; it counts as 1");
    expect_warning(HEADER "arch coin\nspeed 0,5\nend\n",
                   "6: [bad-number] `speed 0,5` is not a number; it counts as 0");
    expect_warning(HEADER "arch coin\nname\nend\n", "6: [no-value] `name` has no value");
    expect_warning(HEADER "arch Coin\nend\n",
                   "5: [unknown-archetype] unknown archetype `Coin`; the "
                   "object is kept, but does nothing");
    expect_warning(HEADER "arch coin\nend\narch coin\nx 4\ny -7\nend\n",
                   "7: [outside-map] `coin` at 4,-7 is outside the 4 by 3 map; it goes to 3,0");
    ck_assert_str_eq(names_at(reading.map, 3, 0), "coin");
}
END_TEST

/* The reader remembers lines, and must not let that silence them. */
START_TEST(a_repeated_fault_is_warned_of_each_time)
{
    load(format(HEADER "%s", repeat("arch ghost\nend\narch coin\nhp x\nend\n", 2)));
    static const int lines[] = {5, 8, 10, 13};
    for (size_t i = 0; i < COUNT_OF(lines); i++)
        ck_assert_msg(strstr(warnings(), format("map:%d: ", lines[i])), "%s", warnings());
}
END_TEST

START_TEST(size_is_limited)
{
    ck_assert_int_eq(load("arch map\nwidth 32767\nheight 1\nend\n")->width, FB_MAX_MAP_SIDE);
    ck_assert_int_eq(load("arch map\nwidth 2048\nheight 2048\nend\n")->height, 2048);
    expect_refusal("arch map\nwidth 32768\n", "2: `width 32768` is not from 1 to 32767");
    expect_refusal("arch map\nwidth 2048\nheight 2049\nend\n",
                   "3: 2048 by 2049 is too large: the limit is 4194304 squares");
    expect_refusal("arch map\nwidth 30000\nheight 30000\nname big\nend\n",
                   "3: 30000 by 30000 is too large: the limit is 4194304 squares");
}
END_TEST

static const char *nested(size_t depth)
{
    return format(HEADER "%s%s", repeat("arch sack\n", depth), repeat("end\n", depth));
}

START_TEST(nesting_is_limited)
{
    ck_assert_uint_eq(load(nested(MAX_NESTING))->objects, MAX_NESTING);
    expect_refusal(nested(MAX_NESTING + 1),
                   "105: objects are nested more than 100 deep; is an `end` missing?");
}
END_TEST

START_TEST(lines_are_limited)
{
    const char *longest = repeat("n", MAX_LINE - strlen("name "));
    struct fb_object *coin = load_object("coin", format("name %s", longest));
    ck_assert_uint_eq(strlen(fb_object_name(coin)), strlen(longest));
    expect_refusal(format(HEADER "arch coin\nname n%s\nend\n", longest),
                   "6: the line is longer than 60000 bytes");
    expect_refusal(repeat("no newline", 20000), "1: the line is longer than 60000 bytes");
    expect_refusal(format("arch map\ntile_path_1 %s\n", repeat("p", FB_MAX_PATH - 1)),
                   "2: the path is longer than 511 bytes");
}
END_TEST

START_TEST(texts_and_headers_are_limited)
{
    const char *line = format("%s\n", repeat("t", KIB - 1));
    const char *longest = repeat(line, MAX_TEXT_SIZE / KIB);
    struct fb_object *coin = load_object("coin", format("msg\n%sendmsg", longest));
    ck_assert_uint_eq(strlen(fb_object_text(coin, FB_KEY_MSG)), MAX_TEXT_SIZE);
    expect_refusal(format(HEADER "arch coin\nmsg\n%s\nendmsg\nend\n", longest),
                   "6: `msg` is longer than 1 MiB; is `endmsg` missing?");
    expect_refusal(format("arch map\n%s", repeat(format("msg\n%sendmsg\n", longest), 4)),
                   "4105: the header is larger than 4 MiB");
}
END_TEST

START_TEST(a_huge_file_is_refused_unread)
{
    write_file("world/map", HEADER);
    ck_assert_int_eq(truncate("world/map", (off_t)FB_MAX_FILE_SIZE + 1), 0);
    ck_assert_ptr_null(try_load_path("/map"));
    ck_assert_str_eq(reading.error.message,
                     "world/map:1: the file is larger than the limit of 256 MiB");
}
END_TEST

START_TEST(a_square_may_hold_any_number)
{
    enum { COUNT = 100000 };
    const char *text = format(HEADER "%s", repeat("arch coin\nend\n", COUNT));
    ck_assert_uint_eq(load(text)->objects, COUNT);
    expect_same_text(map_text(reading.map), text, "the pile");
}
END_TEST

Suite *diagnostics_suite(void)
{
    TCase *tests;
    Suite *suite = new_suite("diagnostics", reading_setup, reading_teardown, &tests);
    tcase_add_test(tests, a_bad_header_is_an_error);
    tcase_add_test(tests, a_bad_object_is_an_error);
    tcase_add_test(tests, a_nul_byte_is_an_error);
    tcase_add_test(tests, a_map_cut_short_loads_only_between_objects);
    tcase_add_test(tests, an_odd_header_line_is_a_warning);
    tcase_add_test(tests, an_odd_object_line_is_a_warning);
    tcase_add_test(tests, a_repeated_fault_is_warned_of_each_time);
    tcase_add_test(tests, size_is_limited);
    tcase_add_test(tests, nesting_is_limited);
    tcase_add_test(tests, lines_are_limited);
    tcase_add_test(tests, texts_and_headers_are_limited);
    tcase_add_test(tests, a_huge_file_is_refused_unread);
    tcase_add_test(tests, a_square_may_hold_any_number);
    return suite;
}
