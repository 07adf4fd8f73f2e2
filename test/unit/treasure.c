/* Rolling treasure: in the load, when it is first needed, and never twice. */
#include <firebreak/lifetime.h>
#include <firebreak/loader.h>
#include <firebreak/treasure.h>

#include "test/unit/support_world.h"

#include <math.h>

static const char archetypes[] =
    "Object grass\nis_floor 1\nno_pick 1\nend\n"
    "Object vault\nis_floor 1\nunique 1\nend\n"
    "Object table\nno_pick 1\nend\n"
    "Object hero\ntype 1\nalive 1\nend\n"
    "Object apple\nweight 100\nnrof 1\nend\n"
    "Object coin\nweight 10\nend\n"
    "Object arrows\nweight 10\nnrof 20\nend\n"
    "Object hex\nweight 10\ncursed 1\nend\n"
    "Object purse\nweight 10\narch coin\nend\nend\n"
    "Object marker\ntype 4\nauto_apply 1\nhp 1\nrandomitems coins\nend\n"
    "Object shelf\ntype 68\nis_floor 1\nauto_apply 1\nrandomitems coins\nend\n"
    "Object chest\ntype 4\nhp 1\nweight 900\nrandomitems coins\nend\n"
    "Object sack\ntype 122\nweight 50\nend\n"
    "Object orc\nalive 1\nmonster 1\nexp 100\nrandomitems coins\nend\n"
    "Object barn\nno_pick 1\nend\nMore\nObject barn_east\nx 1\nend\n";

/* The size of a stack of `coins` tells one roll from another. */
static const char lists[] =
    "treasure coins\narch coin\nnrof 2000000000\nend\n"
    "treasure apple\narch apple\nend\n"
    "treasure pair\narch apple\nmore\narch coin\nend\n"
    "treasure cursed\narch hex\nmore\narch apple\nend\n"
    "treasure hard\nlist apple\nmagic 5\nend\n"
    "treasure odd\narch arrows\nnrof 3\nmore\narch purse\nmore\narch barn\nmore\narch marker\n"
    "more\narch apple\nchange_name pear\nchange_title of Eden\nend\n"
    "treasure chests\narch chest\nmore\narch chest\nend\n";

static void read_lists(void)
{
    struct fb_error error;
    EXPECT_MSG(fb_folder_read_treasures(rig.folder, NULL, &error), "%s", error.message);
}

static void setup(void)
{
    write_file("world/archetypes", archetypes);
    write_file("world/treasures", lists);
    rig_setup_on_own_archetypes();
    read_lists();
    open_world();
}

static void restart_with_treasure(bool is_on)
{
    struct fb_error error;
    close_world();
    fb_folder_close(rig.folder);
    rig.options.folder = rig.folder = fb_folder_open("world", NULL, &error);
    if (is_on)
        read_lists();
    open_world();
}

static struct fb_map *hold_new(const char *header, const char *objects)
{
    write_map("/a", 3, 3, header, objects);
    struct fb_map *map = hold("/a");
    expect_sound(map);
    return map;
}

static struct fb_map *reload(void)
{
    swap_out("/a");
    struct fb_map *map = hold("/a");
    expect_sound(map);
    return map;
}

static int64_t count_of(const struct fb_object *object)
{
    return fb_object_int(object, FB_KEY_NROF);
}

static struct fb_object *roll(struct fb_object *object)
{
    EXPECT(fb_object_roll_treasure(rig.world, object));
    return object;
}

START_TEST(a_marker_gives_way_to_its_treasure)
{
    struct fb_map *map = hold_new("", "arch marker\nrandomitems pair\nhp 2\nend\n"
                                      "arch table\nend\narch orc\nend\n"
                                      "arch marker\nx 1\nhp 0\narch apple\nend\nend\n"
                                      "arch marker\nx 2\nrandomitems unheard\nend\n"
                                      "arch marker\ny 1\nrandomitems odd\nend\n");
    ck_assert_str_eq(names_at(map, 0, 0), "grass, table, apple, coin, apple, coin, orc");
    ck_assert_str_eq(names_at(map, 1, 0), "grass, apple");
    ck_assert_str_eq(names_at(map, 2, 0), "grass");
    ck_assert_str_eq(names_at(map, 0, 1), "grass, arrows, purse (coin), barn, coin, pear");
    ck_assert_str_eq(names_at(map, 1, 1), "grass, barn's tail");
    ck_assert_str_eq(fb_object_text(fb_map_top(map, 0, 1), FB_KEY_TITLE), "of Eden");
    ck_assert_int_eq(count_of(fb_object_bottom(fb_map_top(map, 0, 1))->above), 20);
}
END_TEST

START_TEST(a_shop_floor_has_one_unpaid_item_that_is_not_cursed)
{
    struct fb_map *map = hold_new("", "arch shelf\nrandomitems pair\nend\n"
                                      "arch shelf\nx 1\nrandomitems cursed\nend\n"
                                      "arch shelf\nx 2\nauto_apply 0\nend\n");
    for (int x = 0; x < 2; x++) {
        ck_assert_str_eq(names_at(map, x, 0), "grass, shelf, apple");
        ck_assert(fb_object_int(fb_map_top(map, x, 0), FB_KEY_UNPAID));
        ck_assert(fb_object_int(fb_map_top(map, x, 0), FB_KEY_IDENTIFIED));
    }
    roll(fb_map_top(map, 2, 0));
    ck_assert_str_eq(names_at(map, 2, 0), "grass, shelf");
}
END_TEST

START_TEST(the_difficulty_is_the_holders_or_else_the_maps)
{
    const char *objects = "arch marker\nrandomitems hard\nend\n"
                          "arch marker\nx 1\nrandomitems hard\nexp 5\nend\n"
                          "arch shelf\ny 1\nrandomitems hard\nend\n"
                          "arch shelf\nx 1\ny 1\nrandomitems hard\nexp 4\nend\n"
                          "arch chest\ny 2\nrandomitems hard\nexp 5\nend\n";
    for (int difficulty = 4; difficulty <= 5; difficulty++) {
        struct fb_map *map = hold_new(format("difficulty %d", difficulty), objects);
        roll(fb_map_top(map, 0, 2));
        ck_assert_str_eq(names_at(map, 0, 0), difficulty == 5 ? "grass, apple" : "grass");
        ck_assert_str_eq(names_at(map, 1, 0), "grass, apple");
        ck_assert_str_eq(names_at(map, 0, 1), "grass, shelf, apple");
        ck_assert_str_eq(names_at(map, 1, 1), "grass, shelf");
        ck_assert_str_eq(names_at(map, 0, 2),
                         difficulty == 5 ? "grass, chest (apple)" : "grass, chest");
        reset("/a");
    }
}
END_TEST

/* Level 4 needs 8,000, which is 1,000 times 80 over nine squares and one. */
START_TEST(without_one_it_is_rated_by_the_published_monsters)
{
    const char *pattern = "arch marker\nrandomitems hard\nend\narch orc\nx 1\nexp %d\nend\n";
    ck_assert_str_eq(names_at(hold_new("", format(pattern, 80)), 0, 0), "grass");
    reset("/a");
    struct fb_map *map = hold_new("", format(pattern, 81));
    ck_assert_str_eq(names_at(map, 0, 0), "grass, apple");
    fb_object_destroy(rig.world, fb_map_top(map, 1, 0));
    ck_assert_str_eq(names_at(reload(), 0, 0), "grass, apple");
}
END_TEST

#define IN_VIEW \
    "arch marker\nend\narch marker\nx 1\nend\narch shelf\ny 1\nend\narch shelf\ny 2\nend\n"

START_TEST(it_is_the_same_until_a_reset_and_stores_no_square)
{
    struct fb_map *map = hold_new("", IN_VIEW);
    const char *first = map_text(map);
    ck_assert_int_ne(count_of(fb_map_top(map, 0, 0)), count_of(fb_map_top(map, 1, 0)));
    ck_assert_str_eq(map_text(reload()), first);
    restart_after(SECOND);
    ck_assert_str_eq(map_text(hold("/a")), first);
    ck_assert_int_eq(query("SELECT count(*) FROM squares"), 0);

    reset("/a");
    const char *second = map_text(hold("/a"));
    ck_assert_str_ne(second, first);
    restart_after(SECOND);
    ck_assert_str_eq(map_text(hold("/a")), second);
}
END_TEST

START_TEST(what_was_taken_stays_taken_and_changes_nothing_else)
{
    struct fb_map *map = hold_new("", IN_VIEW);
    fb_object_destroy(rig.world, fb_map_top(map, 0, 0));
    fb_object_destroy(rig.world, fb_map_top(map, 0, 1));
    drop_new("apple", map, 0, 2);
    const char *left = map_text(map);
    ck_assert_str_eq(map_text(reload()), left);

    write_file("world/treasures", "treasure coins\narch hex\nmore\narch apple\nend\n");
    restart_with_treasure(true);
    map = hold("/a");
    ck_assert_str_eq(names_at(map, 0, 0), "grass");
    ck_assert_str_eq(names_at(map, 0, 1), "grass, shelf");
    ck_assert_str_eq(names_at(map, 0, 2), "grass, shelf, coin, apple");
    ck_assert_str_eq(names_at(map, 1, 0), "grass, hex, apple");
}
END_TEST

START_TEST(switching_it_off_and_on_neither_doubles_nor_loses)
{
    restart_with_treasure(false);
    struct fb_map *map = hold_new("", IN_VIEW "arch chest\nx 2\ny 2\nend\n");
    drop_new("apple", map, 0, 0);
    drop_new("apple", map, 0, 1);
    fb_object_drop(rig.world, fb_map_top(map, 1, 0), map, 2, 0);
    fb_object_stow(rig.world, create("marker"), roll(fb_map_top(map, 2, 2)));
    ck_assert_str_eq(names_at(map, 2, 2), "grass, chest (marker)");

    for (int round = 0; round < 2; round++) {
        restart_with_treasure(true);
        map = hold("/a");
        expect_sound(map);
        roll(fb_map_top(map, 2, 2));
        ck_assert_str_eq(names_at(map, 0, 0), "grass, coin, apple");
        ck_assert_str_eq(names_at(map, 0, 1), "grass, shelf, coin, apple");
        ck_assert_str_eq(names_at(map, 1, 0), "grass");
        ck_assert_str_eq(names_at(map, 2, 0), "grass, marker");
        ck_assert_str_eq(names_at(map, 2, 2), "grass, chest (marker, coin)");
        ck_assert_str_eq(names_at(map, 0, 2), round == 0 ? "grass, shelf, coin" : "grass, shelf");
        if (round == 0)
            fb_object_destroy(rig.world, fb_map_top(map, 0, 2));

        restart_with_treasure(false);
        drop_new("apple", hold("/a"), 1, 1);
        ck_assert_str_eq(names_at(fb_site_map(site("/a")), 0, 2), "grass, shelf");
    }
}
END_TEST

START_TEST(a_reset_restocks_but_not_on_a_unique_floor)
{
    struct fb_map *map = hold_new("", "arch vault\nend\narch marker\nend\narch shelf\nx 1\nend\n");
    fb_object_destroy(rig.world, fb_map_top(map, 0, 0));
    fb_object_destroy(rig.world, fb_map_top(map, 1, 0));
    reset("/a");
    map = hold("/a");
    ck_assert_str_eq(names_at(map, 0, 0), "grass, vault");
    ck_assert_str_eq(names_at(map, 1, 0), "grass, shelf, coin");
}
END_TEST

START_TEST(a_private_copy_has_its_own_treasure_for_good)
{
    const char *published = map_text(hold_new("", IN_VIEW));
    struct fb_map *map = hold("/~Ann/a");
    ck_assert_str_ne(map_text(map), published);
    int64_t kept = count_of(fb_map_top(map, 1, 0));
    fb_object_destroy(rig.world, fb_map_top(map, 0, 0));
    fb_object_destroy(rig.world, fb_map_top(map, 0, 1));

    write_map("/a", 3, 3, "", IN_VIEW "arch table\nx 2\ny 2\nend\n");
    for (int round = 0; round < 2; round++) {
        reset("/~Ann/a");
        map = hold("/~Ann/a");
        ck_assert_str_eq(names_at(map, 0, 0), "grass");
        ck_assert_str_eq(names_at(map, 0, 1), "grass, shelf");
        ck_assert_int_eq(count_of(fb_map_top(map, 1, 0)), kept);
    }
}
END_TEST

START_TEST(nor_does_it_come_back_where_the_file_is_rebuilt)
{
    write_map("/a", 3, 3, "", "arch marker\nend\narch shelf\nend\narch chest\nend\n");
    struct fb_map *map = hold("/~Ann/a");
    for (int taken = 0; taken < 2; taken++)
        fb_object_destroy(rig.world, fb_map_top(map, 0, 0));
    fb_object_destroy(rig.world, roll(fb_map_top(map, 0, 0))->inventory);
    ck_assert_str_eq(names_at(map, 0, 0), "grass, shelf, chest");

    write_map("/a", 3, 3, "",
              "arch marker\nend\narch shelf\nend\narch table\nend\narch chest\nend\n");
    for (int round = 0; round < 2; round++) {
        swap_out("/~Ann/a");
        map = hold("/~Ann/a");
        roll(fb_map_top(map, 0, 0));
        ck_assert_str_eq(names_at(map, 0, 0), "grass, shelf, table, chest");
    }
}
END_TEST

START_TEST(an_inside_is_rolled_when_asked_and_only_once)
{
    struct fb_map *map =
        hold_new("", "arch chest\nhp 2\nend\narch orc\nx 1\narch marker\nend\nend\n"
                     "arch sack\nx 2\nrandomitems coins\nend\n"
                     "arch sack\ny 1\narch sack\narch marker\nend\nend\nend\n");
    ck_assert_str_eq(names_at(map, 0, 0), "grass, chest");
    for (int round = 0; round < 3; round++) {
        ck_assert_str_eq(names(roll(fb_map_top(map, 0, 0))->inventory), "coin, coin");
        ck_assert_str_eq(names(roll(fb_map_top(map, 1, 0))->inventory), "coin, coin");
        ck_assert_str_eq(names(roll(fb_map_top(map, 2, 0))->inventory), "");
        ck_assert_str_eq(names(roll(fb_map_top(map, 0, 1))->inventory), "sack (coin)");
        expect_sound(map);
        if (round == 1)
            map = reload();
    }
}
END_TEST

START_TEST(chests_on_one_square_differ_and_a_reset_changes_them)
{
    struct fb_map *map = hold_new("", "arch chest\nend\narch chest\nend\n");
    struct fb_object *hero = put_hero(map, 2, 2), *top = fb_map_top(map, 0, 0);
    int64_t first = count_of(roll(top->below)->inventory);
    fb_object_give(rig.world, top->below, hero);
    ck_assert_int_ne(count_of(roll(top)->inventory), first);
    fb_object_destroy(rig.world, hero);
    reset("/a");
    ck_assert_int_ne(count_of(roll(fb_map_top(hold("/a"), 0, 0))->inventory), first);
}
END_TEST

START_TEST(monsters_that_die_on_one_square_differ)
{
    struct fb_map *map = hold_new("", "");
    struct fb_object *orc = roll(put_new("orc", map, 0, 0));
    int64_t first = count_of(orc->inventory);
    fb_object_destroy(rig.world, orc);
    tick(1);
    ck_assert_int_ne(count_of(roll(put_new("orc", map, 0, 0))->inventory), first);
}
END_TEST

START_TEST(lists_without_end_give_what_the_store_can_read)
{
    write_file("world/treasures", "treasure coins\narch chest\nmore\narch marker\nend\n");
    restart_with_treasure(true);
    struct fb_map *map = hold_new("", "arch chest\nend\narch marker\nx 1\nhp 30000\nend\n");
    ck_assert_uint_lt(map->objects, 10000);
    struct fb_object *deepest = fb_map_top(map, 0, 0);
    int depth = 0;
    for (; roll(deepest)->inventory && depth < 100; depth++)
        deepest = deepest->inventory;
    ck_assert_int_eq(depth, 8);
    size_t objects = map->objects;
    ck_assert_uint_eq(reload()->objects, objects);
}
END_TEST

static struct fb_heap *create_heap(const struct fb_backend *backend)
{
    struct fb_error error;
    struct fb_heap *heap = fb_heap_create(backend, &rig.options.heap, &error);
    EXPECT_MSG(heap, "%s", error.message);
    return heap;
}

static struct fb_loader *open_loader(struct fb_heap *heap)
{
    struct fb_error error;
    struct fb_loader *loader = fb_loader_open(
        &(struct fb_loader_options){.folder = rig.folder, .heap = heap, .state = "state"}, &error);
    EXPECT_MSG(loader, "%s", error.message);
    return loader;
}

static const char *loaded_text(struct fb_loader *loader)
{
    struct fb_error error;
    struct fb_map *map = fb_loader_load(loader, "/a", &error);
    EXPECT_MSG(map, "%s", error.message);
    const char *text = map_text(map);
    fb_map_free(map);
    return text;
}

START_TEST(a_loader_rolls_only_if_asked_and_then_as_the_world_does)
{
    hold_new("", IN_VIEW);
    reset("/a");
    const char *standing = map_text(hold("/a"));
    struct fb_heap *heap = create_heap(fb_backend_find("calloc"));
    struct fb_loader *loader = open_loader(heap);
    ck_assert(strstr(loaded_text(loader), "marker") && !strstr(loaded_text(loader), "coin"));
    fb_loader_roll_treasure(loader);
    ck_assert_str_eq(loaded_text(loader), standing);
    fb_loader_close(loader);
    fb_heap_destroy(heap);
}
END_TEST

START_TEST(a_load_that_runs_out_of_memory_leaves_nothing)
{
    write_map("/a", 3, 3, "",
              IN_VIEW "arch marker\nrandomitems odd\nend\narch shelf\nname top\nend\n");
    struct fb_heap *heap = create_heap(faulty_backend());
    struct fb_loader *loader = open_loader(heap);
    fb_loader_roll_treasure(loader);
    long step = 0;
    for (bool struck = true; struck; step++) {
        struct fb_error error;
        faults_start(FAULT_HEAP_BATCH, step, ONCE);
        struct fb_map *map = fb_loader_load(loader, "/a", &error);
        struck = faults_stop();
        EXPECT_MSG(map || (struck && error.status == FB_NO_MEMORY), "step %ld: %s", step,
                   error.message);
        if (map)
            expect_sound(map);
        fb_map_free(map);
        EXPECT_MSG(fb_heap_is_empty(heap), "step %ld leaks", step);
    }
    ck_assert_int_gt(step, 15);
    fb_loader_close(loader);
    fb_heap_destroy(heap);
}
END_TEST

START_TEST(a_roll_that_runs_out_of_memory_can_be_made_again)
{
    switch_heap(faulty_backend());
    struct fb_map *map = hold_new("", "");
    long step = 0;
    for (bool struck = true; struck; step++) {
        struct fb_object *chest = put_new("chest", map, 0, 0);
        fb_object_set(rig.world, chest, FB_KEY_RANDOMITEMS, "chests");
        faults_start(FAULT_HEAP, step, ONCE);
        bool rolled = fb_object_roll_treasure(rig.world, chest);
        struck = faults_stop();
        EXPECT(rolled != struck);
        run(SECOND);
        ck_assert_str_eq(names(roll(chest)->inventory), "chest (coin), chest (coin)");
        expect_sound(map);
        fb_object_destroy(rig.world, chest);
    }
    ck_assert_int_gt(step, 6);
}
END_TEST

/* Crossfire rolls every inventory in the load, even the spell in a wand. Returns how many objects
 * the map has once the same has been done here. */
static size_t roll_everything(struct fb_map *map)
{
    for (int x = 0; x < map->width; x++)
        for (int y = 0; y < map->height; y++)
            for (struct fb_object *top = fb_map_top(map, x, y); top; top = top->below)
                for (struct fb_object *each = top; each; each = fb_object_walk(top, each))
                    roll(each);
    return map->objects;
}

/* The means and deviations are those of 20 first loads on a stock Crossfire 1.75 server. */
START_TEST(crossfires_maps_have_as_much_as_on_its_own_server)
{
    static const struct {
        const char *path;
        double mean, deviation;
    } stock[] = {
        {"/scorn/shops/weaponshop", 945.0, 2.6},
        {"/scorn/misc/beginners", 1567.2, 7.8},
        {"/scorn/oldcity/oldcity1", 592.5, 3.7},
    };
    enum { LOADS = 20 };
    struct fb_error error;
    close_world();
    fb_folder_close(rig.folder);
    rig.options.folder = rig.folder = fb_folder_open("/usr/share/games/crossfire", NULL, &error);
    EXPECT_MSG(rig.folder, "%s", error.message);
    read_lists();
    open_world();

    for (size_t i = 0; i < COUNT_OF(stock); i++) {
        double mean = 0;
        for (int load = 0; load < LOADS; load++) {
            mean += (double)roll_everything(hold(stock[i].path)) / LOADS;
            reset(stock[i].path);
        }
        EXPECT_MSG(fabs(mean - stock[i].mean) <= 2 * stock[i].deviation,
                   "%s has %.1f objects, not about %.1f", stock[i].path, mean, stock[i].mean);
    }
}
END_TEST

Suite *treasure_suite(void)
{
    TCase *tests;
    Suite *suite = new_suite("treasure", setup, rig_teardown, &tests);
    tcase_add_test(tests, a_marker_gives_way_to_its_treasure);
    tcase_add_test(tests, a_shop_floor_has_one_unpaid_item_that_is_not_cursed);
    tcase_add_test(tests, the_difficulty_is_the_holders_or_else_the_maps);
    tcase_add_test(tests, without_one_it_is_rated_by_the_published_monsters);
    tcase_add_test(tests, it_is_the_same_until_a_reset_and_stores_no_square);
    tcase_add_test(tests, what_was_taken_stays_taken_and_changes_nothing_else);
    tcase_add_test(tests, switching_it_off_and_on_neither_doubles_nor_loses);
    tcase_add_test(tests, a_reset_restocks_but_not_on_a_unique_floor);
    tcase_add_test(tests, a_private_copy_has_its_own_treasure_for_good);
    tcase_add_test(tests, nor_does_it_come_back_where_the_file_is_rebuilt);
    tcase_add_test(tests, an_inside_is_rolled_when_asked_and_only_once);
    tcase_add_test(tests, chests_on_one_square_differ_and_a_reset_changes_them);
    tcase_add_test(tests, monsters_that_die_on_one_square_differ);
    tcase_add_test(tests, lists_without_end_give_what_the_store_can_read);
    tcase_add_test(tests, a_loader_rolls_only_if_asked_and_then_as_the_world_does);
    tcase_add_test(tests, a_load_that_runs_out_of_memory_leaves_nothing);
    tcase_add_test(tests, a_roll_that_runs_out_of_memory_can_be_made_again);
    tcase_add_test(tests, crossfires_maps_have_as_much_as_on_its_own_server);
    return suite;
}
