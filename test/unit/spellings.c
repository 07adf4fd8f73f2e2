/* Files as people save them: however an editor dresses the lines, they mean the same. */
#include "test/unit/support_loader.h"

/* Both hold Latin-1 and UTF-8, and repeat themselves so that the reader meets lines it knows. */
static const char plain_map[] =
    "arch map\nname Caf\xE9\nwidth 4\nheight 3\nmsg\nby me\nendmsg\ntile_path_2 east\nend\n"
    "arch lamp\nname caf\xC3\xA9 lamp\nmsg\nfirst\n\n  # third\nendmsg\nx 1\nelevation -5\n"
    "arch lamp\nend\nend\n"
    "arch lamp\nmove_block all -boat\nx 2\ny 1\nend\narch lamp\nmove_block all -boat\nx 3\nend\n"
    "arch tower\nx 3\ny 1\nend\n";
static const char plain_archetypes[] =
    "Object lamp\nname l\xE4mp\nspeed 0.5\nlore\n  old\nendlore\nend\n"
    "Object tower\narch lamp\nmsg\n lit\nendmsg\nend\nend\nMore\nObject tower_2\ny 1\nend\n";

static const struct spelling {
    const char *name;
    const char *mark;      /* At the start of the file. */
    const char *indent;    /* Before every line. */
    const char *separator; /* After a key. */
    const char *trailer;   /* After every line but those of a text, where it would be text. */
    const char *newline;
    bool no_final_newline;
} spellings[] = {
    {"CRLF", "", "", " ", "", "\r\n", false},
    {"a BOM", "\xEF\xBB\xBF", "", " ", "", "\n", false},
    {"tabs", "", "", "\t", "", "\n", false},
    {"wide gaps", "", "", "   ", "", "\n", false},
    {"indentation", "", "  \t", " ", "", "\n", false},
    {"trailing blanks", "", "", " ", " \t", "\n", false},
    {"blank lines", "\n", "", " ", "\n \n", "\n", false},
    {"comments", "# arch map\n", "", " ", "\n#end\n  # x 2", "\n", false},
    {"no final newline", "", "", " ", "", "\n", true},
    {"all at once", "\xEF\xBB\xBF# hm\r\n", "\t", " \t", " \r\n#", "\r\n", true},
};

static bool starts_with(const char *text, const char *start)
{
    return strncmp(text, start, strlen(start)) == 0;
}

static const char *respell(const char *plain, const struct spelling *spelling)
{
    struct fb_buffer out = {0};
    fb_buffer_puts(&out, spelling->mark);
    bool in_text = false;
    for (const char *line = plain, *end; *line; line = end + 1) {
        end = strchr(line, '\n');
        const char *gap = in_text ? end : line + strcspn(line, " \n");
        fb_buffer_printf(&out, "%s%.*s", spelling->indent, (int)(gap - line), line);
        if (gap < end)
            fb_buffer_printf(&out, "%s%.*s", spelling->separator, (int)(end - gap - 1), gap + 1);

        in_text = in_text ? !starts_with(line, "end")
                          : starts_with(line, "msg\n") || starts_with(line, "lore\n");
        if (!in_text)
            fb_buffer_puts(&out, spelling->trailer);
        if (end[1] || !spelling->no_final_newline)
            fb_buffer_puts(&out, spelling->newline);
    }
    return keep(&out);
}

static void expect_the_plain_meaning(const struct fb_map *map)
{
    const struct fb_object *lamp = fb_map_top(map, 1, 0);
    ck_assert_str_eq(warnings(), "");
    ck_assert_str_eq(map->name, "Caf\xE9");
    ck_assert_str_eq(map->tiles[FB_EAST], "/east");
    ck_assert_str_eq(map_text(map), plain_map);
    ck_assert_str_eq(names_at(map, 1, 0), "caf\xC3\xA9 lamp (l\xE4mp)");
    ck_assert_str_eq(names_at(map, 3, 2), "tower's tail");
    ck_assert_str_eq(fb_object_text(lamp, FB_KEY_LORE), "  old\n");
    ck_assert_double_eq(fb_object_float(lamp, FB_KEY_SPEED), 0.5);
    ck_assert_int_eq(fb_object_int(fb_map_top(map, 3, 0), FB_KEY_MOVE_BLOCK), 15);
}

START_TEST(every_spelling_means_the_same)
{
    const char *inventory =
        format("%s", fb_archetype_find(use_archetypes(plain_archetypes), "tower")->inventory);
    const struct fb_archetypes *set = use_archetypes(respell(plain_archetypes, &spellings[_i]));
    ck_assert_msg(set, "with %s: %s", spellings[_i].name, reading.error.message);
    ck_assert_str_eq(warnings(), "");
    ck_assert_str_eq(fb_archetype_find(set, "tower")->inventory, inventory);
    expect_the_plain_meaning(load(respell(plain_map, &spellings[_i])));
}
END_TEST

START_TEST(utf16_is_refused_by_name)
{
    for (int variant = 0; variant < 4; variant++) {
        bool big_endian = variant & 1, marked = variant & 2;
        struct fb_buffer wide = {0};
        fb_buffer_append(&wide, big_endian ? "\xFE\xFF" : "\xFF\xFE", marked ? 2 : 0);
        for (const char *at = HEADER; *at; at++)
            fb_buffer_append(&wide, big_endian ? (char[]){0, *at} : (char[]){*at, 0}, 2);
        ck_assert_ptr_null(try_load(wide.data, wide.length));
        ck_assert_str_eq(reading.error.message,
                         "world/map:1: the file is UTF-16; save it as UTF-8");
        fb_buffer_free(&wide);
    }
}
END_TEST

Suite *spellings_suite(void)
{
    TCase *tests;
    Suite *suite = new_suite("spellings", reading_setup, reading_teardown, &tests);
    tcase_add_loop_test(tests, every_spelling_means_the_same, 0, (int)COUNT_OF(spellings));
    tcase_add_test(tests, utf16_is_refused_by_name);
    return suite;
}
