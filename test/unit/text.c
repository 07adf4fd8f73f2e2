/* The server's text helpers: UTF-8, JSON strings, suggestions and numbers. */
#include "test/unit/support.h"

#include "server/base/json.h"
#include "server/base/text.h"

#include <string.h>

static const struct conversion {
    const char *text, *expected;
} to_utf8[] = {
    {"", ""},
    {"a\tb\x1b\n", "a\tb\x1b\n"},
    {"é € 🐉", "é € 🐉"},
    {"caf\xE9", "café"},
    {"é\xE9", "éé"},
    {"\xE2\x82", "â\xC2\x82"},                /* Cut short. */
    {"\xC0\xAF", "À¯"},                       /* An overlong `/`. */
    {"\xED\xA1\xA1", "í¡¡"},                  /* A surrogate. */
    {"\xF4\xA1\xA1\xA1", "ô¡¡¡"},             /* Above U+10FFFF. */
    {"\xF4\x8F\xBF\xBF", "\xF4\x8F\xBF\xBF"}, /* U+10FFFF itself. */
};

START_TEST(bytes_that_are_not_utf8_count_as_latin1)
{
    struct fb_buffer out = {0};
    fbi_utf8_append(&out, to_utf8[_i].text, strlen(to_utf8[_i].text));
    ck_assert_str_eq(fb_buffer_text(&out), to_utf8[_i].expected);
    fb_buffer_free(&out);
}
END_TEST

START_TEST(converting_reads_exactly_the_size_given)
{
    struct fb_buffer out = {0};
    fbi_utf8_append(&out, "a\0é", 3);
    ck_assert_uint_eq(out.length, 4);
    ck_assert_mem_eq(out.data, "a\0Ã", 4);
    fb_buffer_free(&out);
}
END_TEST

static const struct conversion to_safe[] = {
    {"caf\xE9 €", "café €"},
    {"a\tb\nc\r", "a b<newline>c?"},
    {"\x1b[2J\x7f", "?[2J?"},
    {"\x9b \xC2\x9b", "? ?"},             /* A C1 control, in Latin-1 and in UTF-8. */
    {"\xE2\x80\xA8 \xE2\x81\xA9", "? ?"}, /* A line separator, and a change of direction. */
};

START_TEST(safe_text_has_no_control_characters)
{
    struct fb_buffer out = {0};
    text_append_safe(&out, to_safe[_i].text, "<newline>");
    ck_assert_str_eq(fb_buffer_text(&out), to_safe[_i].expected);
    fb_buffer_free(&out);
}
END_TEST

START_TEST(a_prefix_ends_between_characters)
{
    static const size_t expected[] = {0, 1, 1, 3, 3, 3, 6, 6, 6, 6, 10, 10};
    for (size_t most = 0; most < COUNT_OF(expected); most++)
        ck_assert_uint_eq(text_prefix_size("aé€🐉", most), expected[most]);
    ck_assert_uint_eq(text_prefix_size("abc", SIZE_MAX), 3);
    ck_assert_uint_eq(text_prefix_size("", 5), 0);
    ck_assert_uint_eq(text_prefix_size("\xA9\xA9\xA9", 2), 2);
}
END_TEST

START_TEST(a_json_string_keeps_or_masks_controls)
{
    json_t *kept = json_text("\xE9\n\x1b", KEEP_CONTROLS);
    json_t *masked = json_text("\xE9\n\x1b", MASK_CONTROLS);
    ck_assert_str_eq(json_string_value(kept), "é\n\x1b");
    ck_assert_str_eq(json_string_value(masked), "é ?");
    json_decref(kept);
    json_decref(masked);
}
END_TEST

START_TEST(the_nearest_candidate_is_suggested)
{
    struct suggestion suggestion = {.wanted = "Timeuot"};
    ck_assert(!fbi_suggestion_is_close(&suggestion));
    fbi_suggestion_consider(&suggestion, "reset");
    ck_assert(!fbi_suggestion_is_close(&suggestion));
    fbi_suggestion_consider(&suggestion, "timeout");
    fbi_suggestion_consider(&suggestion, "tick");
    ck_assert_str_eq(suggestion.best, "timeout");
    ck_assert_uint_eq(suggestion.distance, 1);
    ck_assert(fbi_suggestion_is_close(&suggestion));
}
END_TEST

START_TEST(quantities_get_a_unit_that_suits_them)
{
    ck_assert_str_eq(format("%s", fbi_text_bytes(1023).text), "1023 B");
    ck_assert_str_eq(format("%s", fbi_text_bytes(3 * MIB / 2).text), "1.5 MiB");
    ck_assert_str_eq(format("%s", fbi_text_duration(999).text), "999ms");
    ck_assert_str_eq(format("%s", fbi_text_duration(125000).text), "2m05s");
    ck_assert_str_eq(format("%s", fbi_text_duration(INT64_MAX).text), "-");
    ck_assert_str_eq(format("%s", text_nanoseconds(183000).text), "183 us");
}
END_TEST

START_TEST(a_number_must_be_whole_and_in_range)
{
    long number;
    ck_assert(text_to_long("-5", -5, 5, &number));
    ck_assert_int_eq(number, -5);
    static const char *const refused[] = {"", "6", "-6", "1x", "1.0", "99999999999999999999"};
    for (size_t i = 0; i < COUNT_OF(refused); i++)
        ck_assert_msg(!text_to_long(refused[i], -5, 5, &number), "took `%s`", refused[i]);
}
END_TEST

Suite *text_suite(void)
{
    TCase *tests;
    Suite *suite = new_suite("text", NULL, NULL, &tests);
    tcase_add_loop_test(tests, bytes_that_are_not_utf8_count_as_latin1, 0, COUNT_OF(to_utf8));
    tcase_add_test(tests, converting_reads_exactly_the_size_given);
    tcase_add_loop_test(tests, safe_text_has_no_control_characters, 0, COUNT_OF(to_safe));
    tcase_add_test(tests, a_prefix_ends_between_characters);
    tcase_add_test(tests, a_json_string_keeps_or_masks_controls);
    tcase_add_test(tests, the_nearest_candidate_is_suggested);
    tcase_add_test(tests, quantities_get_a_unit_that_suits_them);
    tcase_add_test(tests, a_number_must_be_whole_and_in_range);
    return suite;
}
