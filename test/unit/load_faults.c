/* Running out of memory at each step of reading a world's files. */
#include "test/unit/support_loader.h"

static const enum fault kinds[] = {FAULT_HEAP, FAULT_MALLOC};

/* Something of everything that allocates, and enough variety to outgrow the reader's own memory. */
static const char *varied_map(enum fault kind)
{
    struct fb_buffer text = {0};
    fb_buffer_printf(&text, "arch map\nwidth 3\nheight 2\nmsg\n%s\nendmsg\nend\n",
                     repeat("h", 9000));
    fb_buffer_printf(&text, "arch sack\nmsg\n%s\nendmsg\n%s", repeat("t", 20000),
                     repeat("hp 1\n", 200));
    fb_buffer_printf(&text, "arch ghost\n%send\nend\n", repeat("arch coin\nnrof 2\nend\n", 70));
    fb_buffer_puts(&text, repeat("arch grass\ny 1\nend\n", 70));
    fb_buffer_puts(&text, "arch barn\nx 1\nend\n");

    /* Only malloc() needs so many, and failing the heap at each of them would take minutes. */
    for (int i = 0; i < (kind == FAULT_MALLOC ? 2500 : 5); i++)
        fb_buffer_printf(&text, "arch coin\nname %d\nx 2\nend\n", i);
    return keep(&text);
}

/* A loader of its own, with no sink for warnings, so that every allocation is the library's. */
static bool load_and_compare(const char *expected, struct fb_error *error)
{
    struct fb_loader *loader = fb_loader_open(
        &(struct fb_loader_options){.folder = reading.folder, .heap = reading.heap}, error);
    struct fb_map *map = loader ? fb_loader_load(loader, "/map", error) : NULL;
    faults_stop();
    if (map) {
        struct fb_buffer text = {0};
        fb_map_write(map, &text);
        expect_same_text(text.data, expected, "after a fault");
        expect_sound(map);
        fb_buffer_free(&text);
    }
    fb_map_free(map);
    fb_loader_close(loader);
    return map != NULL;
}

START_TEST(a_load_is_whole_or_leaves_nothing)
{
    enum fault kind = kinds[_i];
    const char *text = varied_map(kind);
    load(text);
    unload();

    long step = 0;
    for (bool struck = true; struck; step++) {
        struct fb_error error = {0};
        long before = live_mallocs();
        faults_start(kind, step, ONCE);
        bool loaded = load_and_compare(text, &error);
        struck = faults_stop();
        EXPECT_MSG(loaded || (struck && error.status == FB_NO_MEMORY), "step %ld: %s", step,
                   error.message);
        EXPECT_MSG(fb_heap_is_empty(reading.heap) && live_mallocs() == before, "step %ld leaks",
                   step);
    }
    ck_assert_int_gt(step, 10);
}
END_TEST

START_TEST(a_loader_works_again_after_any_failure)
{
    const char *text = varied_map(kinds[_i]);
    write_file("world/map", text);
    long step = 0;
    for (bool struck = true; struck; step++) {
        unload();
        faults_start(kinds[_i], step, FROM_THEN_ON);
        struct fb_error error;
        fb_map_free(fb_loader_load(reading.loader, "/map", &error));
        struck = faults_stop();
        EXPECT(try_load_path("/map"));
        expect_same_text(map_text(reading.map), text, "after a fault");
    }
    ck_assert_int_gt(step, 5);
}
END_TEST

static bool open_and_list(size_t archetypes, struct fb_error *error)
{
    struct fb_map_list list;
    struct fb_folder *folder = fb_folder_open("world", NULL, error);
    bool listed = folder && fb_folder_list(folder, &list, error);
    EXPECT(!folder || fb_archetypes_count(fb_folder_archetypes(folder)) == archetypes);
    EXPECT(!folder || fb_archetype_find(fb_folder_archetypes(folder), "rat")->inventory);
    if (listed) {
        EXPECT(list.count == 2);
        fb_map_list_free(&list);
    }
    fb_folder_close(folder);
    return listed;
}

START_TEST(a_folder_opens_whole_or_leaves_nothing)
{
    size_t archetypes = fb_archetypes_count(fb_folder_archetypes(reading.folder));
    write_file("world/a", HEADER);
    write_file("world/b/c", HEADER);
    long step = 0;
    for (bool struck = true; struck; step++) {
        struct fb_error error = {0};
        long before = live_mallocs();
        faults_start(FAULT_MALLOC, step, ONCE);
        bool listed = open_and_list(archetypes, &error);
        struck = faults_stop();
        EXPECT_MSG(listed ? !struck : error.status == FB_NO_MEMORY, "step %ld: %s", step,
                   error.message);
        EXPECT_MSG(live_mallocs() == before, "step %ld leaks", step);
    }
    ck_assert_int_gt(step, (long)archetypes);
}
END_TEST

Suite *load_faults_suite(void)
{
    TCase *tests;
    Suite *suite = new_suite("load_faults", reading_setup, reading_teardown, &tests);
    tcase_add_loop_test(tests, a_load_is_whole_or_leaves_nothing, 0, (int)COUNT_OF(kinds));
    tcase_add_loop_test(tests, a_loader_works_again_after_any_failure, 0, (int)COUNT_OF(kinds));
    tcase_add_test(tests, a_folder_opens_whole_or_leaves_nothing);
    return suite;
}
