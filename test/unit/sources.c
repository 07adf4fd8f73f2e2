/* Maps from a source that the host adds. */
#include "test/unit/support_world.h"

#include <firebreak/loader.h>
#include <firebreak/source.h>
#include <firebreak/store.h>

#include "common/format/lines.h"

#define CAVE_HEADER "arch map\nname Cave\nwidth 4\nheight 3\nreset_timeout 600\nend\n"

/* A test changes these only while the world has settled. */
static struct cave {
    uint64_t version; /* Also the column in which the sack lies. */
    bool is_gone;
} cave;

static bool has_cave(void *context, const char *path)
{
    return !((const struct cave *)context)->is_gone && strcmp(path, "/caves/none") != 0;
}

static bool build_cave(void *context, const char *path UNUSED, struct fb_builder *builder,
                       uint64_t *version, struct fb_error *error UNUSED)
{
    *version = ((const struct cave *)context)->version;
    fb_builder_start(builder, CAVE_HEADER);
    for (int square = 0; square < 12; square++)
        fb_builder_put(builder, "grass", square / 3, square % 3);
    const struct fb_object *sack = fb_builder_put(builder, "sack", (int)*version, 0);
    fb_builder_give(builder, "apple", sack);
    const struct fb_object *coins = fb_builder_give(builder, "coin", sack);
    fb_builder_set(builder, coins, FB_KEY_NROF, "3");
    fb_builder_set(builder, coins, FB_KEY_NAME, "ducat");
    fb_builder_set(builder, fb_builder_put(builder, "tooth", 0, 2), FB_KEY_MONSTER, "1");
    fb_builder_put(builder, "barn", 2, 1);
    return true;
}

static void add_source(const char *prefix, struct fb_source source)
{
    struct fb_error error;
    EXPECT_MSG(fb_folder_add_source(rig.folder, prefix, &source, &error), "%s", error.message);
}

static void setup(void)
{
    rig_setup();
    cave = (struct cave){0};
    add_source("/caves", (struct fb_source){&cave, has_cave, build_cave});
}

static void open_and_drop_a_coin(void)
{
    open_world();
    drop_new("coin", hold("/caves/1"), 1, 1);
    swap_out("/caves/1");
}

static bool count_actor(void *count, struct fb_object *actor UNUSED)
{
    ++*(int *)count;
    return true;
}

START_TEST(a_built_map_is_the_same_as_its_text)
{
    open_world();
    struct fb_map *map = hold("/caves/1");
    ck_assert_str_eq(map->name, "Cave");
    ck_assert_str_eq(names_at(map, 0, 0), "grass, sack (apple, ducat)");
    ck_assert_str_eq(names_at(map, 3, 2), "grass, barn's tail");
    int actors = 0;
    fb_map_each_actor(map, 0, count_actor, &actors);
    ck_assert_int_eq(actors, 1);

    /* The path has the same length, so that the sizes can be compared. */
    write_file("world/files/1", map_text(map));
    const struct fb_map *parsed = hold("/files/1");
    expect_same_text(map_text(parsed), map_text(map), "the parsed copy");
    ck_assert_uint_eq(parsed->objects, map->objects);
    ck_assert_uint_eq(fb_map_bytes(parsed), fb_map_bytes(map));

    swap_out("/caves/1");
    ck_assert_int_eq(query("SELECT count(*) FROM squares"), 0);
}
END_TEST

START_TEST(a_dropped_item_survives_a_swap_and_a_restart)
{
    open_and_drop_a_coin();
    ck_assert_str_eq(names_at(hold("/caves/1"), 1, 1), "grass, coin");
    restart_after(SECOND);
    ck_assert_str_eq(names_at(hold("/caves/1"), 1, 1), "grass, coin");
    ck_assert_str_eq(names_at(stored_map("/caves/1"), 1, 1), "grass, coin");
    ck_assert_str_eq(names_at(hold("/caves/2"), 1, 1), "grass");
    ck_assert_uint_eq(rig.events[FB_EVENT_WARNING], 0);
}
END_TEST

START_TEST(a_built_map_resets)
{
    open_and_drop_a_coin();
    if (_i == 0)
        run(601 * SECOND);
    else
        restart_after(601 * SECOND);
    ck_assert_str_eq(names_at(hold("/caves/1"), 1, 1), "grass");
    ck_assert_int_eq(query("SELECT count(*) FROM squares"), 0);
}
END_TEST

static size_t orphaned_squares(void)
{
    struct fb_store_census census;
    struct fb_error error;
    EXPECT_MSG(fb_store_verify("state", rig.folder, NULL, &census, &error), "%s", error.message);
    return census.orphaned;
}

START_TEST(a_map_that_is_gone_keeps_its_squares)
{
    open_and_drop_a_coin();
    ck_assert_uint_eq(orphaned_squares(), 0);
    cave.is_gone = true;
    reset("/caves/1");
    ck_assert_uint_eq(orphaned_squares(), 1);
    cave.is_gone = false;
    ck_assert_str_eq(names_at(hold("/caves/1"), 1, 1), "grass, coin");
}
END_TEST

START_TEST(a_new_version_is_merged_as_an_edit_is)
{
    open_and_drop_a_coin();
    fb_object_destroy(rig.world, fb_map_top(hold("/caves/1"), 0, 2));
    swap_out("/caves/1");
    cave.version = 1;
    const struct fb_map *map = hold("/caves/1");
    ck_assert_str_eq(names_at(map, 1, 0), "grass, sack (apple, ducat)");
    ck_assert_str_eq(names_at(map, 1, 1), "grass, coin");
    ck_assert_str_eq(names_at(map, 0, 2), "grass");
}
END_TEST

static bool build_empty(void *header, const char *path UNUSED, struct fb_builder *builder,
                        uint64_t *version, struct fb_error *error UNUSED)
{
    *version = 0;
    return fb_builder_start(builder, header);
}

static void add_named_source(const char *prefix)
{
    const char *header = format("arch map\nname %s\nwidth 1\nheight 1\nend\n", prefix);
    add_source(prefix, (struct fb_source){.context = (void *)header, .build = build_empty});
}

START_TEST(the_longest_prefix_of_whole_names_wins)
{
    write_map("/caves/1", 1, 1, "name File", "");
    write_map("/caves2", 1, 1, "name File", "");
    add_named_source("/caves/deep/er");
    add_named_source("/caves/deep/");
    open_world();
    ck_assert_str_eq(hold("/caves")->name, "Cave");
    ck_assert_str_eq(hold("/caves/1")->name, "Cave");
    ck_assert_str_eq(hold("/caves/deeper")->name, "Cave");
    ck_assert_str_eq(hold("/caves/deep/1")->name, "/caves/deep/");
    ck_assert_str_eq(hold("/caves/deep/er/1")->name, "/caves/deep/er");
    ck_assert_str_eq(hold("/caves/../caves2")->name, "File");
    EXPECT(fb_folder_has(rig.folder, "caves/9") && !fb_folder_has(rig.folder, "/caves/none"));
}
END_TEST

START_TEST(a_bad_source_is_refused)
{
    struct fb_error error;
    struct fb_source source = {.build = build_empty};
    const char *prefixes[] = {"", "pits", "/caves/", repeat("/long", 200)};
    for (size_t i = 0; i < COUNT_OF(prefixes); i++)
        EXPECT(!fb_folder_add_source(rig.folder, prefixes[i], &source, &error) &&
               error.status == FB_INVALID);
    EXPECT(!fb_folder_add_source(rig.folder, "/pits", &(struct fb_source){0}, &error));
    ck_assert_str_eq(error.message, "the source for /pits has no `build` function");
    EXPECT(!fb_folder_has(rig.folder, "/pits"));
}
END_TEST

/* Loads a map with no world, checks that nothing is left allocated, and returns whether it
 * loaded. */
static bool try_load(const char *path, struct fb_error *error)
{
    struct fb_heap *heap = fb_heap_create(faulty_backend(), &rig.options.heap, error);
    struct fb_loader *loader =
        fb_loader_open(&(struct fb_loader_options){.folder = rig.folder, .heap = heap}, error);
    EXPECT(heap && loader);
    struct fb_map *map = fb_loader_load(loader, path, error);
    bool loaded = map != NULL;
    fb_map_free(map);
    fb_loader_close(loader);
    EXPECT(fb_heap_is_empty(heap));
    fb_heap_destroy(heap);
    return loaded;
}

/* Makes the mistake that the path names, and then goes on as if all were well. */
static bool build_badly(void *context UNUSED, const char *path, struct fb_builder *builder,
                        uint64_t *version, struct fb_error *error)
{
    const char *mistake = path + strlen("/bad/");
    *version = 0;
    if (strcmp(mistake, "nothing") == 0)
        return true;
    if (strcmp(mistake, "early") == 0)
        fb_builder_put(builder, "grass", 0, 0);
    if (strcmp(mistake, "header") == 0)
        fb_builder_start(builder, "arch map\nwidth 0\nend\n");
    if (strcmp(mistake, "trailer") == 0)
        fb_builder_start(builder, CAVE_HEADER "arch grass\nend\n");
    fb_builder_start(builder, CAVE_HEADER);
    const struct fb_object *sack = fb_builder_put(builder, "sack", 0, 0);

    if (strcmp(mistake, "twice") == 0)
        fb_builder_start(builder, CAVE_HEADER);
    if (strcmp(mistake, "outside") == 0)
        fb_builder_put(builder, "grass", 4, 0);
    if (strcmp(mistake, "unknown") == 0)
        sack = fb_builder_give(builder, "ghost", sack);
    if (strcmp(mistake, "null") == 0)
        sack = NULL;
    for (int i = 0; strcmp(mistake, "deep") == 0 && i < 100; i++)
        sack = fb_builder_give(builder, "sack", sack);
    if (strcmp(mistake, "key") == 0)
        fb_builder_set(builder, sack, FB_KEY_X, "1");
    if (strcmp(mistake, "lines") == 0)
        fb_builder_set(builder, sack, FB_KEY_NAME, "a\nend");
    if (strcmp(mistake, "long") == 0)
        fb_builder_set(builder, sack, FB_KEY_NAME, repeat("a", MAX_LINE));
    if (strcmp(mistake, "number") == 0)
        fb_builder_set(builder, sack, FB_KEY_NROF, "many");
    fb_builder_set(builder, sack, FB_KEY_NAME, "bag");
    if (strcmp(mistake, "own") == 0)
        return fb_fail(error, FB_IO, "%s: no seed", path);
    return strcmp(mistake, "silent") != 0;
}

START_TEST(the_first_mistake_fails_the_load)
{
    static const char *const messages[] = {
        "/caves/none: its source has no such map",
        "/bad/nothing: the map has not been started",
        "/bad/early: the map has not been started",
        "/bad/header:2: `width 0` is not from 1 to 32767",
        "/bad/trailer:7: `arch` follows the header's `end`",
        "/bad/twice: the map is started twice",
        "/bad/outside: `grass` at 4,0 is outside the 4 by 3 map",
        "/bad/unknown: unknown archetype `ghost`",
        "/bad/null: the object is NULL",
        "/bad/deep: objects are nested more than 100 deep",
        "/bad/key: a source can set only built-in keys, other than positions and text blocks",
        "/bad/lines: the value of `name` is blank, or does not fit on one line",
        "/bad/long: the value of `name` is blank, or does not fit on one line",
        "/bad/number: `many` is not a valid `nrof`",
        "/bad/own: no seed",
        "/bad/silent: its source failed",
    };
    struct fb_error error;
    add_source("/bad", (struct fb_source){.build = build_badly});
    EXPECT(try_load("/bad/not", &error));
    for (size_t i = 0; i < COUNT_OF(messages); i++) {
        EXPECT(!try_load(format("%.*s", (int)strcspn(messages[i], ":"), messages[i]), &error));
        ck_assert_str_eq(error.message, messages[i]);
    }
}
END_TEST

START_TEST(running_out_of_memory_leaves_nothing)
{
    long step = 0;
    for (bool struck = true; struck; step++) {
        struct fb_error error;
        faults_start(FAULT_HEAP, step, ONCE);
        bool loaded = try_load("/caves/1", &error);
        struck = faults_stop();
        EXPECT_MSG(loaded ? !struck : error.status == FB_NO_MEMORY, "step %ld", step);
    }
    ck_assert_int_gt(step, 10);
}
END_TEST

Suite *sources_suite(void)
{
    TCase *tests;
    Suite *suite = new_suite("sources", setup, rig_teardown, &tests);
    tcase_add_test(tests, a_built_map_is_the_same_as_its_text);
    tcase_add_test(tests, a_dropped_item_survives_a_swap_and_a_restart);
    tcase_add_loop_test(tests, a_built_map_resets, 0, 2);
    tcase_add_test(tests, a_map_that_is_gone_keeps_its_squares);
    tcase_add_test(tests, a_new_version_is_merged_as_an_edit_is);
    tcase_add_test(tests, the_longest_prefix_of_whole_names_wins);
    tcase_add_test(tests, a_bad_source_is_refused);
    tcase_add_test(tests, the_first_mistake_fails_the_load);
    tcase_add_test(tests, running_out_of_memory_leaves_nothing);
    return suite;
}
