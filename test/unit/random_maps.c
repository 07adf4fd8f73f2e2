/* Properties of the reader and the writer, on seeded random maps. */
#include "test/unit/support_loader.h"

#include "common/object/key.h"

enum { SEEDS = 100, SIDE = 12 };

static void add_bytes(struct fb_buffer *out, int count)
{
    for (int i = 0; i < count; i++)
        fb_buffer_append(out, &(char){(char)('!' + random_below(256 - '!'))}, 1);
}

static void add_text_block(struct fb_buffer *out, const char *key)
{
    static const char *const lines[] = {"", "end", "arch coin", "#placed", "  indented ", "\tx 1"};
    fb_buffer_printf(out, "%s\n", key);
    while (!one_in(3))
        fb_buffer_printf(out, "%s\n", RANDOM_FROM(lines));
    fb_buffer_printf(out, "end%s\n", key);
}

static void add_any_key(struct fb_buffer *out)
{
    static const char *const values[] = {"0",      "1",  "-7",        "+3",   "999999999999",
                                         "5.0E-4", ".1", "all -boat", "walk", "a  b"};
    enum fb_key key = (enum fb_key)(FB_KEY_ARCH + 1 + random_below(FB_KEY_COUNT - FB_KEY_ARCH - 1));
    if (fbi_key_type(key) == VALUE_TEXT)
        add_text_block(out, fb_key_name(key));
    else if (key != FB_KEY_X && key != FB_KEY_Y)
        fb_buffer_printf(out, "%s %s\n", fb_key_name(key), RANDOM_FROM(values));
}

static void add_attribute(struct fb_buffer *out)
{
    /* Mostly the same few, as in real maps, or the fast path would never see a line twice. Some
     * differ only around the 24 bytes that it compares at once. */
    static const char *const common[] = {"name gate",
                                         "blocksview 0",
                                         "colour",
                                         "elevation 007",
                                         "elevations 1",
                                         "xp 1",
                                         "ending soon",
                                         "end of story",
                                         "name 123456789012345678",
                                         "name 1234567890123456789",
                                         "name 1234567890123456780",
                                         "name 12345678901234567890"};
    switch (random_below(8)) {
    case 0:
        add_any_key(out);
        break;
    case 1:
        add_text_block(out, "msg");
        break;
    case 2:
        fb_buffer_puts(out, "key_");
        add_bytes(out, random_below(5));
        fb_buffer_puts(out, " ");
        add_bytes(out, 1 + random_below(40));
        fb_buffer_puts(out, "\n");
        break;
    default:
        fb_buffer_printf(out, "%s\n", RANDOM_FROM(common));
    }
}

static void add_object(struct fb_buffer *out, int x, int y)
{
    static const char *const archetypes[] = {"grass", "grass", "wall",       "apple",
                                             "sack",  "barn",  "no such one"};
    fb_buffer_printf(out, "arch %s\n", RANDOM_FROM(archetypes));
    while (one_in(2))
        add_attribute(out);
    if (x != 0)
        fb_buffer_printf(out, "x %d\n", x);
    if (y != 0)
        fb_buffer_printf(out, "y %d\n", y);
    if (one_in(3))
        fb_buffer_printf(out, "elevation %d\n", random_below(2 * INT16_MAX + 1) - INT16_MAX);
    while (one_in(6))
        add_object(out, one_in(9) ? -3 : 0, 0);
    fb_buffer_puts(out, "end\n");
}

/* A map in the order and spelling that the writer uses, so it must come back byte for byte. */
static const char *random_map(int side)
{
    struct fb_buffer out = {0};
    fb_buffer_printf(&out, "arch map\nwidth %d\nheight %d\nend\n", side, side);
    for (int x = 0; x < side; x++)
        for (int y = 0; y < side; y++)
            while (!one_in(3))
                add_object(&out, x, y);
    return keep(&out);
}

/* Slips lines into objects that are nearly what the fast path takes. A few break the map. */
static const char *roughen(const char *text)
{
    static const char *const odd[] = {"x 03",
                                      "x +3",
                                      "x -1",
                                      "x 12",
                                      "y 32768",
                                      "y 65537",
                                      "x 123456789",
                                      "x 1a",
                                      "x :",
                                      "y /",
                                      "x ",
                                      "x",
                                      "X 2",
                                      "y  2",
                                      "y 2 ",
                                      "y\t2",
                                      "x 2\r",
                                      " x 2",
                                      "elevation",
                                      "elevation ",
                                      "elevation -",
                                      "elevation 0",
                                      "elevation -0",
                                      "elevation 5 ",
                                      "Elevation 5",
                                      "elevation -32768",
                                      "elevation 99999999",
                                      "",
                                      "# end",
                                      "#placed",
                                      "hp",
                                      "hp x",
                                      "NAME gate",
                                      "endx",
                                      "END\narch barn_east",
                                      "end \narch grass",
                                      "end\narch barn_corner"};
    struct fb_buffer out = {0};
    for (const char *line = text, *end; *line; line = end + 1) {
        end = strchr(line, '\n');
        if (strncmp(line, "end\n", 4) == 0 && one_in(4))
            fb_buffer_printf(&out, "%s\n", RANDOM_FROM(odd));
        if (!one_in(10000))
            fb_buffer_append(&out, line, (size_t)(end - line) + 1);
    }
    return keep(&out);
}

START_TEST(reading_and_writing_changes_nothing)
{
    for (unsigned seed = 0; seed < SEEDS; seed++) {
        random_seed(seed);
        const char *text = random_map(SIDE);
        expect_same_text(map_text(load(text)), text, format("seed %u", seed));
    }
}
END_TEST

START_TEST(a_map_too_varied_for_the_first_memo_changes_nothing)
{
    /* The small one afterwards shows that the reader has let go of it cleanly. */
    static const int sides[] = {80, SIDE, 80};
    for (size_t i = 0; i < COUNT_OF(sides); i++) {
        const char *text = random_map(sides[i]);
        expect_same_text(map_text(load(text)), text, format("map %zu", i));
    }
}
END_TEST

/* The header is not roughened, since the fast path has nothing to do with it. */
static const char *rough_map(unsigned seed)
{
    random_seed(seed);
    const char *text = random_map(SIDE), *objects = strstr(text, "end\n") + strlen("end\n");
    return format("%.*s%s", (int)(objects - text), text, roughen(objects));
}

START_TEST(what_was_written_reads_back_the_same)
{
    int loaded = 0;
    for (unsigned seed = 0; seed < SEEDS; seed++) {
        const char *rough = rough_map(seed);
        if (!try_load(rough, strlen(rough)))
            continue;
        loaded++;
        size_t objects = reading.map->objects;
        const char *written = map_text(reading.map);
        expect_same_text(map_text(load(written)), written, format("seed %u", seed));
        EXPECT(reading.map->objects == objects);
    }
    ck_assert_int_gt(loaded, SEEDS / 2);
}
END_TEST

static void ignore_header(void *context UNUSED, const char *text UNUSED, unsigned line UNUSED)
{
}

static void ignore_object(void *context UNUSED, const struct fb_object *object UNUSED,
                          unsigned line UNUSED)
{
}

START_TEST(the_fast_path_agrees_with_the_slow_one)
{
    const char *texts[SEEDS], *fast[SEEDS];
    for (unsigned seed = 0; seed < SEEDS; seed++) {
        texts[seed] = rough_map(seed);
        fast[seed] = outcome(texts[seed]);
    }
    use_observer(&(struct fb_line_observer){ignore_header, ignore_object, NULL});
    for (unsigned seed = 0; seed < SEEDS; seed++)
        expect_same_text(fast[seed], outcome(texts[seed]), format("seed %u", seed));
}
END_TEST

Suite *random_maps_suite(void)
{
    TCase *tests;
    Suite *suite = new_suite("random_maps", reading_setup, reading_teardown, &tests);
    tcase_add_test(tests, reading_and_writing_changes_nothing);
    tcase_add_test(tests, a_map_too_varied_for_the_first_memo_changes_nothing);
    tcase_add_test(tests, what_was_written_reads_back_the_same);
    tcase_add_test(tests, the_fast_path_agrees_with_the_slow_one);
    return suite;
}
