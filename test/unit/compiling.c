/* A world with a cache: it compiles what it has parsed, and never needs to. */
#include <firebreak/cache.h>
#include <firebreak/rows.h>

#include "test/unit/support_world.h"

#include <stdio.h>
#include <unistd.h>

static void use_cache(const char *path)
{
    struct fb_error error;
    EXPECT_MSG(fb_folder_use_cache(rig.folder, path, &error), "%s", error.message);
}

static struct fb_cache_stats counts(void)
{
    return fb_folder_cache_stats(rig.folder);
}

static size_t copies(void)
{
    struct fb_cache_size size;
    EXPECT(fb_folder_prune_cache(rig.folder, &size, &(struct fb_error){0}));
    EXPECT_MSG(size.removed == 0, "the world left a useless copy");
    return size.copies;
}

START_TEST(a_map_is_compiled_after_its_first_load_and_keeps_what_was_stored)
{
    write_map("/a", 3, 3, "", "arch apple\nend\n");
    use_cache("cache");
    open_world();
    drop_new("coin", hold("/a"), 1, 1);
    EXPECT(counts().misses == 1 && counts().written == 1);
    const char *before = map_text(fb_site_map(site("/a")));

    swap_out("/a");
    expect_same_text(map_text(hold("/a")), before, "from the copy");
    EXPECT(counts().hits == 1 && counts().misses == 1 && rig.events[FB_EVENT_WARNING] == 0);

    swap_out("/a");
    remove_tree("cache");
    expect_same_text(map_text(hold("/a")), before, "without the cache");
    EXPECT(counts().misses == 2 && copies() == 1);
}
END_TEST

static void load_without_a_tick(void)
{
    write_map("/a", 3, 3, "", "");
    use_cache("cache");
    open_world();
    fb_site_hold(site("/a"));
    while (!fb_site_map(site("/a")))
        fb_world_poll(rig.world);
}

START_TEST(a_load_does_not_wait_for_its_copy)
{
    load_without_a_tick();
    EXPECT(access("cache", F_OK) != 0);
    close_world();
    ck_assert_uint_eq(copies(), 1);
}
END_TEST

START_TEST(the_text_is_not_read_again_for_the_copy)
{
    load_without_a_tick();
    write_file("world/a", "no longer a map");
    close_world();
    ck_assert_uint_eq(counts().written, 1);
}
END_TEST

START_TEST(the_copy_has_nothing_that_was_stored)
{
    write_map("/a", 3, 3, "", "");
    use_cache("cache");
    open_world();
    size_t published = hold("/a")->objects;
    drop_new("coin", fb_site_map(site("/a")), 1, 1);
    swap_out("/a");
    remove_tree("cache");
    ck_assert_uint_eq(hold("/a")->objects, published + 1);

    struct fb_error error;
    struct fb_heap_options options = fb_heap_defaults();
    struct fb_heap *heap = fb_heap_create(fb_backend_at(0), &options, &error);
    struct fb_loader *loader =
        fb_loader_open(&(struct fb_loader_options){.folder = rig.folder, .heap = heap}, &error);
    struct fb_rows *rows = fb_rows_open(loader, "/a", &error);
    EXPECT(rows && rows->row_count == published && counts().hits == 1);
    fb_rows_close(rows);
    fb_loader_close(loader);
    fb_heap_destroy(heap);
}
END_TEST

START_TEST(private_maps_share_one_copy)
{
    write_map("/a", 3, 3, "", "");
    use_cache("cache");
    open_world();
    hold("/~ann/a");
    hold("/~bob/a");
    EXPECT(counts().hits == 1 && copies() == 1);
}
END_TEST

START_TEST(the_copy_of_a_deleted_map_goes_when_another_is_written)
{
    write_map("/a", 3, 3, "", "");
    write_map("/b", 3, 3, "", "");
    use_cache("cache");
    open_world();
    hold("/a");
    EXPECT(unlink("world/a") == 0);
    restart_after(0);
    hold("/b");
    ck_assert_uint_eq(copies(), 1);
}
END_TEST

START_TEST(a_cache_that_cannot_be_written_is_told_of_once_and_tried_again)
{
    write_map("/a", 3, 3, "", "");
    write_file("obstacle", "");
    use_cache("obstacle/cache");
    open_world();
    for (int i = 0; i < 3; i++) {
        hold("/a");
        swap_out("/a");
        run(TIMEOUT);
    }
    ck_assert_uint_eq(rig.events[FB_EVENT_WARNING], 1);
    EXPECT(strstr(rig.messages[FB_EVENT_WARNING], "obstacle/cache: Not a directory"));

    EXPECT(unlink("obstacle") == 0);
    hold("/a");
    ck_assert_uint_eq(copies(), 1);
}
END_TEST

START_TEST(a_state_folder_that_was_moved_is_not_made_again)
{
    write_map("/a", 3, 3, "", "");
    use_cache("state/cache");
    open_world();
    EXPECT(rename("state", "moved") == 0);
    hold("/a");
    EXPECT(access("state", F_OK) != 0 && rename("moved", "state") == 0);
}
END_TEST

START_TEST(a_cache_among_the_maps_adds_none)
{
    write_map("/a", 3, 3, "", "");
    use_cache("world");
    open_world();
    hold("/a");
    struct fb_map_list maps;
    EXPECT(copies() == 1 && fb_folder_list(rig.folder, &maps, &(struct fb_error){0}));
    ck_assert_uint_eq(maps.count, 1);
    fb_map_list_free(&maps);
}
END_TEST

START_TEST(a_world_that_is_replaced_is_still_the_one_listed_and_compiled)
{
    write_map("/a", 3, 3, "", "");
    use_cache("cache");
    open_world();
    EXPECT(rename("world", "old") == 0);
    write_archetypes();
    write_map("/a", 2, 2, "", "");
    write_map("/b", 2, 2, "", "");
    ck_assert_int_eq(hold("/a")->width, 3);
    swap_out("/a");
    ck_assert_int_eq(hold("/a")->width, 3);
    ck_assert_uint_eq(fb_folder_cache_stats(rig.folder).hits, 1);

    struct fb_error error;
    struct fb_map_list maps;
    EXPECT(unlink("world/a") == 0 && fb_folder_list(rig.folder, &maps, &error));
    EXPECT(maps.count == 1 && strcmp(maps.paths[0], "/a") == 0);
    fb_map_list_free(&maps);
    remove_tree("old");
    EXPECT(!fb_folder_list(rig.folder, &maps, &error) && strstr(error.message, "is gone"));
}
END_TEST

Suite *compiling_suite(void)
{
    TCase *tests;
    Suite *suite = new_suite("compiling", rig_setup, rig_teardown, &tests);
    tcase_add_test(tests, a_map_is_compiled_after_its_first_load_and_keeps_what_was_stored);
    tcase_add_test(tests, a_load_does_not_wait_for_its_copy);
    tcase_add_test(tests, the_text_is_not_read_again_for_the_copy);
    tcase_add_test(tests, the_copy_has_nothing_that_was_stored);
    tcase_add_test(tests, private_maps_share_one_copy);
    tcase_add_test(tests, the_copy_of_a_deleted_map_goes_when_another_is_written);
    tcase_add_test(tests, a_cache_that_cannot_be_written_is_told_of_once_and_tried_again);
    tcase_add_test(tests, a_state_folder_that_was_moved_is_not_made_again);
    tcase_add_test(tests, a_cache_among_the_maps_adds_none);
    tcase_add_test(tests, a_world_that_is_replaced_is_still_the_one_listed_and_compiled);
    return suite;
}
