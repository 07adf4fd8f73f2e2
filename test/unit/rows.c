/* A map's file as kinds and rows. */
#include <firebreak/cache.h>
#include <firebreak/rows.h>

#include "common/load/load.h"
#include "common/memory/memory.h"

#include "common/base/hash.h"
#include "test/unit/support_loader.h"

#include <sys/stat.h>

/* Its squares are out of order, and it comes back to one of them. */
static const char varied[] = HEADER "arch barn\nx 2\ny 1\nend\n"
                                    "arch grass\nelevation -7\nend\n"
                                    "arch apple\nname pear\nx 3\nhue green\nspeed 0.50\nend\n"
                                    "arch sack\narch coin\nx 9\nend\n"
                                    "arch sack\narch ghost\nmsg\nBoo\nendmsg\nend\nend\n"
                                    "arch coin\nend\nend\n"
                                    "arch grass\nx 1\nelevation 007\nend\n"
                                    "arch grass\nx 40\nend\n";

static const char varied_table[] = "1 of arch barn\n"
                                   "2 of arch grass\n"
                                   "1 of arch apple\nname pear\nhue green\nspeed 0.50\n"
                                   "2 of arch sack\n"
                                   "2 of arch coin\n"
                                   "1 of unknown arch ghost\nmsg\nBoo\nendmsg\n"
                                   "1 of arch grass\nelevation 007\n"
                                   "0 at 2,1\n"
                                   "1 at 0,0 up -7\n"
                                   "2 at 3,0\n"
                                   "3 at 0,0 holds 4\n"
                                   " 4 at 9,0\n"
                                   " 3 at 0,0 holds 1\n"
                                   "  5 at 0,0\n"
                                   " 4 at 0,0\n"
                                   "6 at 1,0\n"
                                   "1 at 3,0\n";

/* Closes the table. */
static const char *describe(struct fb_rows *rows)
{
    EXPECT_MSG(rows, "%s", reading.error.message);
    struct fb_buffer out = {0};
    for (const struct fb_row_kind *kind = rows->kinds; kind < rows->kinds + rows->kind_count;
         kind++)
        fb_buffer_printf(&out, "%zu of %s%s", kind->rows, kind->archetype ? "" : "unknown ",
                         kind->text);
    const struct fb_row *row;
    for (size_t count; (count = fb_rows_next(rows, &row)) > 0;) {
        for (; count > 0; count--, row++) {
            EXPECT_MSG(row->contents < count, "a batch parts an object from its contents");
            fb_buffer_printf(&out, "%*s%u at %d,%d", row->depth, "", row->kind, row->x, row->y);
            if (row->elevation != FB_NO_ELEVATION)
                fb_buffer_printf(&out, " up %d", row->elevation);
            if (row->contents > 0)
                fb_buffer_printf(&out, " holds %u", row->contents);
            fb_buffer_puts(&out, "\n");
        }
    }
    EXPECT(fb_rows_next(rows, &row) == 0);
    fb_rows_close(rows);
    return keep(&out);
}

static struct fb_rows *open_text(const char *text)
{
    return fb_rows_open_text(reading.loader, "text", text, strlen(text), &reading.error);
}

static struct fb_rows *open_map(void)
{
    fb_buffer_truncate(&reading.warnings, 0);
    return fb_rows_open(reading.loader, "/map", &reading.error);
}

static void fill_cache(void)
{
    EXPECT(fb_folder_use_cache(reading.folder, "cache", &reading.error));
    fb_loader_fill_cache(reading.loader);
}

START_TEST(a_map_a_file_and_a_text_give_the_same_table)
{
    write_file("world/map", varied);
    write_file("elsewhere/swapped", varied);
    ck_assert_str_eq(describe(open_map()), varied_table);
    ck_assert_str_eq(
        describe(fb_rows_open_file(reading.loader, "elsewhere/swapped", &reading.error)),
        varied_table);
    ck_assert_str_eq(describe(open_text(varied)), varied_table);
    ck_assert_str_eq(describe(open_text(HEADER)), "");
}
END_TEST

START_TEST(so_does_the_copy_that_a_loader_wrote)
{
    write_file("world/map", varied);
    fill_cache();
    ck_assert_str_eq(describe(open_map()), varied_table);
    const char *expected = format("%s", warnings());
    EXPECT(strstr(expected, "unknown-archetype"));
    ck_assert_str_eq(describe(open_map()), varied_table);
    ck_assert_str_eq(warnings(), expected);
    struct fb_cache_stats stats = fb_folder_cache_stats(reading.folder);
    EXPECT(stats.misses == 1 && stats.hits == 1);
}
END_TEST

START_TEST(a_loader_may_own_its_folder_and_heap)
{
    write_file("world/map", varied);
    EXPECT(!fb_loader_open_folder("nowhere", NULL, NULL, NULL, &reading.error));
    EXPECT(reading.error.status == FB_NOT_FOUND);
    EXPECT(!fb_loader_open_folder("world", NULL, "", NULL, &reading.error));
    struct fb_loader *own = fb_loader_open_folder("world", NULL, "cache", NULL, &reading.error);
    EXPECT(own);
    ck_assert_str_eq(describe(fb_rows_open(own, "/map", &reading.error)), varied_table);
    fb_loader_close(own);

    fill_cache();
    describe(open_map());
    EXPECT(fb_folder_cache_stats(reading.folder).hits == 1);
}
END_TEST

START_TEST(a_loaders_own_heap_does_not_keep_a_huge_maps_memory)
{
    struct fb_loader *own = fb_loader_open_folder("world", NULL, NULL, NULL, &reading.error);
    const char *text = format(HEADER "%s", repeat("arch apple\nend\n", 200000));
    struct fb_rows *rows = fb_rows_open_text(own, "hoard", text, strlen(text), &reading.error);
    EXPECT_MSG(rows, "%s", reading.error.message);
    ck_assert_uint_gt(fb_heap_measure(own->own_heap).held_bytes, 8 * MIB);
    fb_rows_close(rows);
    ck_assert_uint_le(fb_heap_measure(own->own_heap).held_bytes, fb_heap_defaults().reserve);
    fb_loader_close(own);
}
END_TEST

START_TEST(a_copy_has_none_of_what_its_load_added)
{
    write_file("world/map", varied);
    fill_cache();
    EXPECT(try_load_path("/map"));
    ck_assert_str_eq(names_at(reading.map, 3, 1), "barn's tail");
    ck_assert_str_eq(describe(open_map()), varied_table);
    EXPECT(fb_folder_cache_stats(reading.folder).hits == 1);
}
END_TEST

START_TEST(a_cache_that_cannot_be_written_costs_one_warning)
{
    write_file("world/map", HEADER "arch grass\nend\n");
    write_file("cache", "a file");
    fill_cache();
    ck_assert_str_eq(describe(open_map()), "1 of arch grass\n0 at 0,0\n");
    EXPECT(strstr(warnings(), "[unwritable-cache] cannot write the cache"));
    describe(open_map());
    ck_assert_str_eq(warnings(), "");

    remove_tree("cache");
    fb_loader_fill_cache(reading.loader);
    describe(open_map());
    EXPECT(fb_folder_cache_stats(reading.folder).written == 1);
}
END_TEST

START_TEST(a_large_shuffled_map_keeps_its_order)
{
    struct fb_buffer text = {0};
    fb_buffer_puts(&text, "arch map\nwidth 30\nheight 20\nend\n");
    struct fb_buffer expected = {0};
    for (int i = 0; i < 3000; i++) {
        int x = random_below(30), y = random_below(20), held = one_in(100) ? 700 : 0;
        fb_buffer_printf(&text, "arch sack\nx %d\ny %d\nvalue %d\n%send\n", x, y, i,
                         repeat("arch sack\nvalue 0\nend\n", (size_t)held));
        fb_buffer_printf(&expected, "%d at %d,%d%s\n%s", i, x, y, held ? " holds 700" : "",
                         repeat(" 0 at 0,0\n", (size_t)held));
    }
    write_file("world/map", keep(&text));
    const char *rows = keep(&expected);
    fill_cache();
    for (int i = 0; i < 2; i++)
        expect_same_text(strstr(describe(open_map()), "0 at "), rows, "the rows");
    EXPECT(fb_folder_cache_stats(reading.folder).hits == 1);
}
END_TEST

START_TEST(a_kind_has_its_attributes_and_the_hash_of_its_text)
{
    struct fb_rows *rows = open_text(varied);
    struct fb_rows *other =
        open_text(HEADER "arch apple\r\n  name pear\nhue green\ny 2\nspeed 0.50\nelevation 3\nend");
    EXPECT(rows && other && rows->width == 4 && rows->height == 3 && rows->row_count == 10);
    ck_assert_str_eq(rows->header, "width 4\nheight 3\n");
    for (size_t i = 0; i < rows->kind_count; i++)
        EXPECT(!rows->models[i]);
    const struct fb_row_kind *pear = &rows->kinds[2];
    EXPECT(pear->hash == other->kinds[0].hash);
    EXPECT(pear->hash == XXH3_64bits(pear->text, strlen(pear->text)));
    ck_assert_str_eq(pear->archetype->name, "apple");
    ck_assert_str_eq(fb_object_name(&pear->sample), "pear");
    ck_assert_str_eq(fb_object_custom(&pear->sample, "hue"), "green");
    fb_rows_close(rows);
    fb_rows_close(other);
    fb_rows_close(NULL);
}
END_TEST

START_TEST(bad_input_is_refused_with_its_name_and_line)
{
    EXPECT(!open_text(HEADER "arch grass\nend\narch sack\narch coin\nend\n"));
    ck_assert_str_eq(reading.error.message,
                     "text:7: the file ends before `sack` is closed by `end`");
    EXPECT(!fb_rows_open_text(reading.loader, "text", NULL, 0, &reading.error));
    ck_assert_str_eq(reading.error.message, "text:1: not a map: it does not begin with `arch map`");
    EXPECT(!open_map() && reading.error.status == FB_NOT_FOUND);
    EXPECT(mkfifo("pipe", 0600) == 0 && !fb_rows_open_file(reading.loader, "pipe", &reading.error));
    ck_assert_str_eq(reading.error.message, "pipe: not a regular file");
}
END_TEST

/* The first run parses and writes the copy, and the second reads it. */
START_TEST(running_out_of_memory_leaves_nothing)
{
    write_file("world/map", varied);
    fill_cache();
    describe(open_map());
    long step = 0, leaked = 0;
    for (bool struck = true; struck; step++) {
        if (_i == 0)
            remove_tree("cache");
        fb_loader_fill_cache(reading.loader);
        long before = live_mallocs();
        faults_start(FAULT_MALLOC, step, ONCE);
        fb_rows_close(open_map());
        faults_stop();
        leaked += live_mallocs() - before;

        if (_i == 0)
            remove_tree("cache");
        faults_start(FAULT_MALLOC, step, ONCE);
        struct fb_rows *rows = open_map();
        struck = faults_stop();
        if (rows)
            ck_assert_str_eq(describe(rows), varied_table);
        else
            EXPECT(struck && reading.error.status == FB_NO_MEMORY);
    }
    ck_assert_int_gt(step, 5);
    ck_assert_int_le(leaked, 2); /* The reader keeps its buffers. */
}
END_TEST

Suite *rows_suite(void)
{
    TCase *tests;
    Suite *suite = new_suite("rows", reading_setup, reading_teardown, &tests);
    tcase_set_tags(tests, SINGLE_THREADED);
    tcase_add_test(tests, a_map_a_file_and_a_text_give_the_same_table);
    tcase_add_test(tests, so_does_the_copy_that_a_loader_wrote);
    tcase_add_test(tests, a_loader_may_own_its_folder_and_heap);
    if (!fbi_guard_is_needed()) /* Its quarantine holds freed memory back. */
        tcase_add_test(tests, a_loaders_own_heap_does_not_keep_a_huge_maps_memory);
    tcase_add_test(tests, a_copy_has_none_of_what_its_load_added);
    tcase_add_test(tests, a_cache_that_cannot_be_written_costs_one_warning);
    tcase_add_test(tests, a_large_shuffled_map_keeps_its_order);
    tcase_add_test(tests, a_kind_has_its_attributes_and_the_hash_of_its_text);
    tcase_add_test(tests, bad_input_is_refused_with_its_name_and_line);
    tcase_add_loop_test(tests, running_out_of_memory_leaves_nothing, 0, 2);
    return suite;
}
