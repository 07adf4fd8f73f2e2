/* The server's config: the encodings of its YAML, overrides, and what a reload may change. */
#include "test/unit/support.h"

#include "common/base/yaml.h"
#include "server/config/config.h"

#include <stdio.h>
#include <stdlib.h>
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

START_TEST(play_is_on_by_default_only_on_loopback)
{
    static const struct {
        const char *address;
        bool is_loopback;
    } cases[] = {{"127.0.0.1:1", true},          {"127.8.8.8:1", true},          {"[::1]:1", true},
                 {"[::ffff:127.0.0.1]:1", true}, {"0.0.0.0:1", false},           {"[::]:1", false},
                 {"192.0.2.127:1", false},       {"[::ffff:192.0.2.1]:1", false}};
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        struct config config;
        struct fb_error failure;
        char setting[64];
        snprintf(setting, sizeof setting, "listen.http=%s", cases[i].address);
        ck_assert(load_with(&config, setting, &failure));
        ck_assert_msg(config_allows_play(&config) == cases[i].is_loopback, "%s", setting);
        config.play = CONFIG_IS_ON;
        ck_assert(config_allows_play(&config));
    }
}
END_TEST

START_TEST(origins_may_be_listed_in_several_ways)
{
    static const char *const settings[] = {
        "play.origins=https://a.example,http://[::1]:81",
        "play.origins=['https://A.example:443/', \"http://[::1]:81\"]",
        "play={origins: [https://a.example, 'http://[::1]:81']}",
    };
    struct config config;
    struct fb_error failure;
    for (size_t i = 0; i < COUNT_OF(settings); i++) {
        ck_assert_msg(load_with(&config, settings[i], &failure), "%s", failure.message);
        ck_assert_str_eq(config.play_origins, "https://a.example http://[::1]:81 ");
    }
    ck_assert(load_with(&config, "play={origins: []}", &failure));
    ck_assert_str_eq(config.play_origins, "");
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

START_TEST(a_world_that_is_replaced_while_it_is_read_is_refused)
{
    struct config config;
    struct fb_error failure;
    write_archetypes();
    ck_assert(load_with(&config, "world.path=world", &failure));
    ck_assert(config_check_same_world(&config, &failure));
    ck_assert_int_eq(rename("world", "old"), 0);
    write_archetypes();
    ck_assert(!config_check_same_world(&config, &failure));
    ck_assert_ptr_nonnull(strstr(failure.message, "world: it was replaced"));
}
END_TEST

static bool load_text(struct config *config, const char *text, struct fb_error *failure)
{
    write_file("etc/a.yaml", text);
    return config_load(config, &(struct config_source){.file = "etc/a.yaml"}, failure);
}

#define UNEVEN "did not find expected key: the indentation is "

static const char *const mistakes[][2] = {
    {"swap:\n  reset: on\n   timeout: 5s\n", "3: " UNEVEN "3 here but 2 on line 2"},
    {"swap:\r\n  reset: on # c\r\n\r\n   timeout: 5s\r\n", "4: " UNEVEN "3 here but 2 on line 2"},
    {"swap:\n  reset: on\n timeout: 5s\n", "3: " UNEVEN "1 here but 2 on line 2"},
    {"swap:\n   reset: on\n  timeout: 5s\n", "2: " UNEVEN "3 here but 2 on line 3"},
    {"swap:\n reset: on\n  timeout: 5s\n", "2: " UNEVEN "1 here but 2 on line 3"},
    {"state: a\n tick: 1s\n", "2: " UNEVEN "1 here but 0 on line 1"},
    {" state: a\ntick: 1s\n", "1: " UNEVEN "1 here but 0 on line 2"},
    {"swap:\n  reset: on\n   timeout 5s\n", "3: swap.reset: this line's indentation"},
    {"swap:\n  reset:on\n  timeout: 5s\n", "2: expected `key: value`"},
    {"swap:\n  reset:off\n", "1: swap: this is a section; for `swap.reset`, expected `key: "},
    {"game:\n  gates signal\n", "1: game: this is a section; for `game.gates`, expected"},
    {"world:\n  treasure=off\n", "1: world: this is a section; for `world.treasure`, expected"},
    {"tick: 1s\nswap\n  reset: on\n", "2: expected `key: value`"},
    {"listen:\n swap:\n  reset: on\n", "2: listen.swap: unknown key; did you mean `swap`?"},
    {"listen:\n  telnet: [::1]:4000\n", "2: an IPv6 address needs quotes"},
    {"listen: {http: off, telnet: [::]:4000}\n", "1: an IPv6 address needs quotes"},
    {"listen: {telnet: '::1:4000'}\n", "1: listen.telnet: an IPv6 address goes in brackets"},
    {"listen:\n  telnet: [::1]\n", "2: an IPv6 address needs quotes"},
    {"listen:\n  telnet: [fe80::1%eth0]:4000\n", "2: an IPv6 address needs quotes"},
    {"listen:\n  telnet: *:4000\n", "2: a value that begins with `*` needs quotes"},
    {"state: game\n  tick 1s\n", "2: state: this line's indentation"},
    {"state: off\n", "1: state: this cannot be turned off"},
    {"state: null\n", "1: state: the value is missing, as `null` means none"},
    {"world: {path: ~}\n", "1: world.path: the value is missing, as `~` means none"},
    {"state: $UNSET/game\n", "1: state: the environment variable $UNSET is not set"},
    {"state: ${HOME:-x}\n", "1: state: `${HOME:-x}` is neither"},
    {"state: ~no-such-user\n", "1: state: there is no user `no-such-user`"},
};

START_TEST(a_mistake_has_its_own_line_and_cause)
{
    struct config config;
    struct fb_error failure;
    ck_assert(!load_text(&config, mistakes[_i][0], &failure));
    const char *start = format("etc/a.yaml:%s", mistakes[_i][1]);
    ck_assert_str_eq(format("%.*s", (int)strlen(start), failure.message), start);
}
END_TEST

START_TEST(uneven_indentation_is_found_in_utf16)
{
    ck_assert_ptr_nonnull(
        strstr(read_utf16(u"\uFEFFa:\n   b: \u010A\n  c: 1\n", _i), ":2: " UNEVEN));
}
END_TEST

/* A setting, and how its refusal ends. */
static const char *const hints[][2] = {
    {"game.gates=signals", "neither `walk` nor `signal`; did you mean `signal`?"},
    {"log.level=warnings", "`warning` and `error`; did you mean `warning`?"},
    {"log.level=off", "is none of `debug`, `info`, `warning` and `error`"},
    {"game.gates=on", "neither `walk` nor `signal`"},
    {"swap.reset=of", "neither on nor off"},
    {"swap.reset=0", "neither on nor off"},
    {"swap.reset=none", "neither on nor off"},
    {"swap.reset=flase", "did you mean `off`?"},
    {"tick=120", "write `120ms`, `120s`, `120m` or `120h`"},
    {"tick=500us", "ms, s, m or h"},
    {"swap.timeout=1h30m", "ms, s, m or h"},
    {"swap.timeout=2 hrs", "did you mean `2h`?"},
    {"swap.timeout=5mins", "did you mean `5m`?"},
    {"swap.max_memory=1TiB", "B, KiB, MiB or GiB"},
    {"tick=2m", "the nearest valid value is 1m"},
    {"limits.timeout=1s", "did you mean `limits.login_timeout`?"},
    {"swap.min_objects=1", "max_objects_low, max_memory, reset, checkpoint"},
    {"listen.telnet=example.org:23", "`0.0.0.0:23` for anyone"},
    {"state=~", "write `~/` for the home folder"},
};

START_TEST(no_hint_changes_the_meaning)
{
    struct config config;
    struct fb_error failure;
    ck_assert(!load_with(&config, hints[_i][0], &failure));
    size_t length = strlen(failure.message), wanted = strlen(hints[_i][1]);
    ck_assert_str_eq(failure.message + length - MIN(length, wanted), hints[_i][1]);
}
END_TEST

START_TEST(paths_are_expanded_unless_a_folder_has_that_very_name)
{
    static const char *const paths[][2] = {
        {"$GAME/x", "/srv/x"},  {"${GAME}2/$PART", "/srv2/a b"}, {"$PART", "etc/a b"},
        {"'null'", "etc/null"}, {"a$/5$1$", "etc/a$/5$1$"},      {"$PART/old", "etc/$PART/old"},
    };
    setenv("GAME", "/srv", true);
    setenv("PART", "a b", true);
    struct config config;
    struct fb_error failure;
    for (size_t i = 0; i < COUNT_OF(paths); i++) {
        if (i == COUNT_OF(paths) - 1)
            write_file("etc/$PART/old/firebreak.db", "");
        ck_assert(load_text(&config, format("swap: null\nstate: %s\n", paths[i][0]), &failure));
        ck_assert_str_eq(config.state, paths[i][1]);
    }
    ck_assert(load_with(&config, "world.path=$GAME/maps", &failure));
    ck_assert_str_eq(config.world_path, "/srv/maps");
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
    tcase_add_test(tests, play_is_on_by_default_only_on_loopback);
    tcase_add_test(tests, origins_may_be_listed_in_several_ways);
    tcase_add_test(tests, a_bad_override_is_named_with_the_nearest_key);
    tcase_add_test(tests, a_reload_holds_back_the_keys_that_need_a_restart);
    tcase_add_test(tests, a_world_that_is_replaced_while_it_is_read_is_refused);
    tcase_add_loop_test(tests, a_mistake_has_its_own_line_and_cause, 0, COUNT_OF(mistakes));
    tcase_add_loop_test(tests, uneven_indentation_is_found_in_utf16, 0, 2);
    tcase_add_loop_test(tests, no_hint_changes_the_meaning, 0, COUNT_OF(hints));
    tcase_add_test(tests, paths_are_expanded_unless_a_folder_has_that_very_name);
    return suite;
}
