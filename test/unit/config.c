/* The server's config: the encodings of its YAML, overrides, and what a reload may change. */
#include "test/unit/support.h"

#include "common/base/yaml.h"
#include "server/config/config.h"

#include <string.h>
#include <uchar.h>

static bool list_entry(void *list, const struct yaml_entry *entry)
{
    if (entry->shape == SHAPE_VALUE)
        fb_buffer_printf(list, "%u %s=%s; ", entry->line, entry->key, entry->value);
    return true;
}

/* Returns each value with its line and key, or else the error. */
static const char *read_yaml(const char *text, size_t size)
{
    struct fb_buffer list = {0};
    struct fb_error failure;
    bool ok =
        fbi_yaml_walk("file", text, size, "",
                      &(struct yaml_visitor){.visit = list_entry, .context = &list}, &failure);
    const char *result = format("%s", ok ? fb_buffer_text(&list) : failure.message);
    fb_buffer_free(&list);
    return result;
}

static const char *read_utf16(const char16_t *text, bool big_endian)
{
    char bytes[256] = "";
    size_t size = 0;
    for (; *text; text++, size += 2) {
        bytes[size + big_endian] = (char)(*text & 0xFF);
        bytes[size + !big_endian] = (char)(*text >> 8);
    }
    return read_yaml(bytes, size);
}

#define ENTRIES "2 a.b=café; 3 a.c=1; "

static const char *const spellings[] = {
    "a:\n  b: café\n  c: 1\n",        "a:\r\n  b: café\r\n  c: 1",
    "\uFEFFa:\n  b: café\n  c: 1\n",  "\uFEFF\ta:\n\t\tb: café\n\t\tc: 1\n",
    "a:\n\tb: café\n  c: 1\n",        "a:\n\u00A0\u00A0b:\u00A0café\n  c: 1\n",
    "a:\n  b: caf\xE9\n  c: 1\xA0\n",
};

START_TEST(every_spelling_reads_the_same)
{
    ck_assert_str_eq(read_yaml(spellings[_i], strlen(spellings[_i])), ENTRIES);
}
END_TEST

START_TEST(utf16_loads_in_either_byte_order)
{
    ck_assert_str_eq(read_utf16(u"\uFEFFa:\r\n  b: café\r\n  c: 1 # 🐉\r\n", _i), ENTRIES);
    ck_assert_str_eq(read_utf16(u"\uFEFF", _i), "");
}
END_TEST

/* One byte of each of U+010A and U+0A05 is that of a newline. */
START_TEST(errors_in_utf16_have_the_right_line)
{
    ck_assert_str_eq(read_utf16(u"\uFEFF# \u010A\u0A05\na: 1\nb: \x01\n", _i),
                     "file:3: control characters are not allowed");
    ck_assert_str_eq(read_utf16(u"\uFEFF# \u010A\u0A05\na: \xDC00\n", _i),
                     "file:2: unexpected low surrogate area");
    ck_assert_str_eq(read_utf16(u"\uFEFF# \u010A\u0A05\n\na:1\n", _i),
                     "file:3: expected `key: value`, with a space after the colon");
}
END_TEST

START_TEST(utf16_without_a_byte_order_mark_is_not_guessed_at)
{
    ck_assert_str_eq(read_utf16(u"a: 1\n", _i), "file:1: control characters are not allowed");
}
END_TEST

/* Loads the defaults with one override. A failure is left in `failure`. */
static bool load_with(struct config *config, const char *setting, struct fb_error *failure)
{
    struct config_source source = {
        .file = "/dev/null",
        .overrides = {{"--world", "world.path", "world"},
                      {"--state", "state", "state"},
                      {"--set", NULL, setting}},
        .override_count = 3,
    };
    return config_load(config, &source, failure);
}

START_TEST(an_override_may_be_a_whole_section)
{
    struct config config;
    struct fb_error failure;
    ck_assert(load_with(&config, "swap={timeout: 2m, max_memory: 3MiB, reset: no}", &failure));
    ck_assert_int_eq(config.policy.timeout, 120000);
    ck_assert_uint_eq(config.policy.max_bytes, 3 * MIB);
    ck_assert(!config.policy.reset);
    ck_assert(config_is_overridden(&config, "swap.timeout"));
    ck_assert(!config_is_set(&config, "tick"));
}
END_TEST

START_TEST(a_bad_override_is_named_with_the_nearest_key)
{
    struct config config;
    struct fb_error failure;
    ck_assert(!load_with(&config, "swap.timeuot=1s", &failure));
    ck_assert_str_eq(failure.message,
                     "--set: swap.timeuot: unknown key; did you mean `swap.timeout`?");
}
END_TEST

START_TEST(a_reload_holds_back_the_keys_that_need_a_restart)
{
    struct config current, next;
    struct fb_error failure;
    ck_assert(load_with(&current, "tick=7ms", &failure));
    ck_assert(load_with(&next, "state=elsewhere", &failure));
    struct fb_buffer changed = {0}, need_restart = {0};
    config_compare(&current, &next, &changed, &need_restart);
    ck_assert_str_eq(fb_buffer_text(&changed), "tick");
    ck_assert_str_eq(fb_buffer_text(&need_restart), "state");
    ck_assert_str_eq(next.state, current.state);
    ck_assert_int_eq(next.tick, 120);
    fb_buffer_free(&changed);
    fb_buffer_free(&need_restart);
}
END_TEST

Suite *config_suite(void)
{
    TCase *tests;
    Suite *suite = new_suite("config", NULL, NULL, &tests);
    tcase_add_loop_test(tests, every_spelling_reads_the_same, 0, COUNT_OF(spellings));
    tcase_add_loop_test(tests, utf16_loads_in_either_byte_order, 0, 2);
    tcase_add_loop_test(tests, errors_in_utf16_have_the_right_line, 0, 2);
    tcase_add_loop_test(tests, utf16_without_a_byte_order_mark_is_not_guessed_at, 0, 2);
    tcase_add_test(tests, an_override_may_be_a_whole_section);
    tcase_add_test(tests, a_bad_override_is_named_with_the_nearest_key);
    tcase_add_test(tests, a_reload_holds_back_the_keys_that_need_a_restart);
    return suite;
}
