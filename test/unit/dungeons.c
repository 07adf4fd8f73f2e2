/* The dungeon generator, with the styles of a small world. */
#include <firebreak/dungeon.h>

#include "common/base/hash.h"
#include "common/format/format.h"
#include "common/map/map.h"
#include "common/source/source.h"
#include "test/unit/support_loader.h"

#include <inttypes.h>
#include <stdlib.h>

#define ARCHETYPE(name, lines) "Object " name "\n" lines "end\n"
#define ARCH(name, lines) "arch " name "\n" lines "end\n"
#define WALL "move_block all\nblocksview 1\n"
#define CREATURE "alive 1\nmonster 1\n"

/* clang-format off */
static const char archetypes[] =
    ARCHETYPE("earth", "is_floor 1\n")
    ARCHETYPE("lava", "is_floor 1\nmove_block all\n")
    ARCHETYPE("brick_0", WALL)
    ARCHETYPE("brick_2_1_2", WALL)
    ARCHETYPE("hedge", "")
    ARCHETYPE("door", "type 23\nalive 1\nmove_block all\n")
    ARCHETYPE("locked_door", "type 20\nmove_block all\n")
    ARCHETYPE("stairs_down", "type 66\nno_pick 1\n")
    ARCHETYPE("stairs_up", "type 66\nno_pick 1\n")
    ARCHETYPE("whirl", "type 66\nmove_on walk\n")
    ARCHETYPE("pad", "type 41\n")
    ARCHETYPE("rat", CREATURE "exp 40\nhp 5\n")
    ARCHETYPE("ogre", CREATURE "exp 900\nhp 200\n") "More\n"
    ARCHETYPE("ogre_2", CREATURE "y 1\n")
    ARCHETYPE("chest", "type 4\n")
    ARCHETYPE("bone", "weight 10\n")
    ARCHETYPE("pillar", "move_block all\n")
    ARCHETYPE("table", "move_block all\n") "More\n"
    ARCHETYPE("table_2", "move_block all\nx -1\n");
/* clang-format on */

static const char *const layouts[] = {"rogue", "maze", "onion", "spiral", "snake", "squarespiral"};

static struct heap_table heaps;
static struct reader *reader;
static struct map *level;

static void write_style(const char *name, const char *objects)
{
    write_file(format("world/styles/%s", name), format("%s%s", HEADER, objects));
}

/* Most of these hold something that would close the way, if it were used carelessly. */
static void write_styles(void)
{
    write_style("floorstyles/cave", ARCH("earth", "") ARCH("lava", "x 1\n"));
    write_style("wallstyles/brick", ARCH("brick_0", ""));
    write_style("wallstyles/hedge", ARCH("hedge", ""));
    write_style("doorstyles/hdoors/oak", ARCH("door", "") ARCH("locked_door", "x 1\n"));
    write_style("doorstyles/vdoors/oak", ARCH("door", "name upright\n") ARCH("pillar", "x 1\n"));
    write_style("exitstyles/down/stairs", ARCH("stairs_down", ""));
    write_style("exitstyles/up/stairs", ARCH("stairs_up", ""));
    write_style("exitstyles/generic/magic", ARCH("whirl", "") ARCH("pad", "x 1\n"));
    write_style("monsterstyles/cave/cave_1", ARCH("rat", "name pup\n" ARCH("bone", "value 3\n")));
    write_style("monsterstyles/cave/cave_9", ARCH("rat", "") ARCH("ogre", "x 1\n"));
    write_style("cheststyles/plain", ARCH("chest", ""));
    write_style("decorstyles/hall", ARCH("pillar", "") ARCH("table", "x 2\n") ARCH("bone", "y 1\n")
                                        ARCH("whirl", "y 2\n") ARCH("bone", "x 3\nunique 1\n"));
}

static void setup(void)
{
    reading_setup();
    EXPECT(use_archetypes(archetypes));
    write_styles();
    heaps = (struct heap_table){.heaps = {reading.heap}};
    reader = fbi_reader_create();
    level = NULL;
}

static void teardown(void)
{
    fbi_map_free(level);
    fbi_reader_destroy(reader);
    reading_teardown();
}

static void note_warning(void *context UNUSED, const struct fb_warning *warning)
{
    fb_buffer_printf(&reading.warnings, "%u: %s\n", warning->line, warning->message);
}

static const struct fb_warning_sink sink = {.warn = note_warning};

static const struct fb_map *try_build(const char *parameters, uint64_t seed)
{
    fbi_map_free(level);
    fb_buffer_truncate(&reading.warnings, 0);
    struct read_context context = {.reader = reader,
                                   .name = "/random/test",
                                   .warnings = &sink,
                                   .error = &reading.error,
                                   .archetypes = fb_folder_archetypes(reading.folder),
                                   .origin = {.table = &heaps}};
    level = fbi_dungeon_make(&reading.folder->files, "/random/test", seed, parameters, &context);
    return level ? &level->public : NULL;
}

static const char *describe(const char *message)
{
    struct fb_dungeon_level described;
    EXPECT_MSG(fb_dungeon_describe(message, "/keep/cellar2", 3, 4, &described, &reading.error),
               "%s", reading.error.message);
    return keep(&described.parameters);
}

static const struct fb_map *build(const char *message, uint64_t seed)
{
    EXPECT_MSG(try_build(describe(message), seed), "%s", reading.error.message);
    EXPECT(fbi_map_build_tails(level));
    return &level->public;
}

static const struct fb_object *find_type(const struct fb_map *map, int x, int y, int type)
{
    const struct fb_object *object = fb_map_top(map, x, y);
    while (object && fb_object_traits(object)->type != type)
        object = object->below;
    return object;
}

static const struct fb_object *way_back(const struct fb_map *map)
{
    return find_type(map, map->enter_x, map->enter_y, FB_TYPE_EXIT);
}

static const struct fb_object *way_on(const struct fb_map *map)
{
    const struct fb_object *found = NULL;
    for (int i = 0; i < map->width * map->height; i++) {
        const struct fb_object *exit = find_type(map, i % map->width, i / map->width, FB_TYPE_EXIT);
        EXPECT_MSG(!exit || exit == way_back(map) || !found, "there are three exits");
        found = exit && exit != way_back(map) ? exit : found;
    }
    return found;
}

static int count_named(const struct fb_map *map, const char *name)
{
    int count = 0;
    for (int i = 0; i < map->width * map->height; i++)
        for (const struct fb_object *each = fb_map_top(map, i % map->width, i / map->width); each;
             each = each->below)
            count += strcmp(fb_object_name(each), name) == 0;
    return count;
}

enum monsters { MONSTERS_BLOCK, MONSTERS_DIE };

static bool is_passable(const struct fb_map *map, int x, int y, enum monsters monsters)
{
    const struct fb_object *obstacle = fb_map_obstacle(map, x, y, FB_MOVE_WALK);
    return !obstacle || fb_object_traits(obstacle)->type == FB_TYPE_DOOR ||
           (monsters == MONSTERS_DIE && fb_object_is(obstacle, FB_TRAIT_MONSTER));
}

/* The squares that can be reached from the way back, with no diagonal step and across no exit. The
 * caller frees the result, which is indexed by x + y * width. */
static bool *flood(const struct fb_map *map, enum monsters monsters)
{
    size_t area = (size_t)map->width * (size_t)map->height;
    bool *reached = calloc(area, sizeof *reached);
    int *queue = calloc(area, sizeof *queue);
    queue[0] = map->enter_x + map->enter_y * map->width;
    reached[queue[0]] = true;
    for (int taken = 0, count = 1; taken < count; taken++) {
        int from_x = queue[taken] % map->width, from_y = queue[taken] / map->width;
        bool is_crossed = taken == 0 || !find_type(map, from_x, from_y, FB_TYPE_EXIT);
        for (int side = 0; side < 4 && is_crossed; side++) {
            int x = from_x + (side == 0) - (side == 1), y = from_y + (side == 2) - (side == 3);
            if (fb_map_contains(map, x, y) && !reached[x + y * map->width] &&
                is_passable(map, x, y, monsters)) {
                queue[count++] = x + y * map->width;
                reached[x + y * map->width] = true;
            }
        }
    }
    free(queue);
    return reached;
}

static const char *random_message(const char *layout)
{
    int width = random_below(45), height = random_below(45), expand = random_below(2);
    int symmetry = random_below(5), number = random_below(12);
    return format("layoutstyle %s\nxsize %d\nysize %d\nexpand2x %d\nsymmetry %d\n"
                  "dungeon_level %d\ndungeon_depth 20\n",
                  layout, width, height, expand, symmetry, number);
}

START_TEST(both_exits_are_always_joined)
{
    for (uint64_t seed = 0; seed < 100; seed++) {
        const char *message = random_message(layouts[_i]);
        const struct fb_map *map = build(message, seed);
        const struct fb_object *on = way_on(map);
        EXPECT_MSG(on && way_back(map), "seed %" PRIu64 " lacks an exit:\n%s", seed, message);
        EXPECT(is_passable(map, map->enter_x, map->enter_y, MONSTERS_BLOCK));

        bool *reached = flood(map, MONSTERS_BLOCK);
        EXPECT_MSG(reached[on->x + on->y * map->width], "seed %" PRIu64 " is cut:\n%s", seed,
                   message);
        free(reached);

        reached = flood(map, MONSTERS_DIE);
        for (int i = 0; i < map->width * map->height; i++)
            EXPECT_MSG(reached[i] == is_passable(map, i % map->width, i / map->width, MONSTERS_DIE),
                       "seed %" PRIu64 " shuts off square %d:\n%s", seed, i, message);
        free(reached);
    }
}
END_TEST

static const char *picture(const struct fb_map *map)
{
    struct fb_buffer out = {0};
    for (int y = 0; y < map->height; y++) {
        for (int x = 0; x < map->width; x++) {
            const struct fb_object *top = fb_map_top(map, x, y);
            const char *symbol = fb_object_is(top, FB_TRAIT_BLOCKS_VIEW)       ? "#"
                                 : fb_object_is(top, FB_TRAIT_FLOOR)           ? "."
                                 : fb_object_traits(top)->type != FB_TYPE_EXIT ? fb_object_name(top)
                                 : top == way_back(map)                        ? "<"
                                                                               : ">";
            fb_buffer_append(&out, symbol, 1);
        }
        fb_buffer_puts(&out, "\n");
    }
    return keep(&out);
}

/* Stores hold the squares of such levels. If this fails, the change needs a new version. */
START_TEST(version_1_never_changes)
{
    static const uint64_t expected[COUNT_OF(layouts)] = {0xc198e90927c16c4f, 0xaab5ce9805cc43f1,
                                                         0xe55632098fc367b8, 0x433837352d34bdd3,
                                                         0xf9f7c9c0ab2fec9c, 0x26e7593a7e16b95b};
    uint64_t hash = 0;
    for (uint64_t seed = 0; seed < 20; seed++) {
        const char *parameters = format(
            "generator_version 1\norigin_map /a\nentrance_map /b\nfinal_map /c\ndungeon_depth 12\n"
            "layoutstyle %s\ndungeon_level %d\nexpand2x %d\ntreasureoptions %d\n",
            seed < 16 ? layouts[_i] : "", (int)seed, seed % 3 == 0, (int)seed * 11);
        EXPECT(try_build(parameters, seed << 40 | (unsigned)_i));
        const char *text = map_text(&level->public);
        hash = XXH3_64bits_withSeed(text, strlen(text), hash + level->source_hash);
    }
    EXPECT_MSG(hash == expected[_i], "%s gives 0x%016" PRIx64, layouts[_i], hash);
}
END_TEST

START_TEST(a_small_level_of_version_1_looks_like_this)
{
    EXPECT(try_build("generator_version 1\norigin_map /a\nlayoutstyle rogue\nxsize 31\nysize 13\n"
                     "wallstyle brick\ndungeon_depth 2\n",
                     7));
    ck_assert_str_eq(picture(&level->public), "###############################\n"
                                              "###.....#######..p..###....>###\n"
                                              "###.....#######.pb..###.....###\n"
                                              "###.....u...###.....#.u.....###\n"
                                              "#####d###...###.....#c#########\n"
                                              "#.......#...###.....#.#########\n"
                                              "#.......#b..#######d#d#########\n"
                                              "#.......#...#####...#.......###\n"
                                              "#.....p.#d#######...#..b.p..###\n"
                                              "#<......#...u...ub..........###\n"
                                              "#########b.b#########.......###\n"
                                              "#########...#########...b...###\n"
                                              "###############################\n");
}
END_TEST

START_TEST(a_later_version_is_refused)
{
    EXPECT(!try_build("generator_version 2\norigin_map /a\n", 1));
    ck_assert_str_eq(reading.error.message, "/random/test: it needs version 2 of the dungeon "
                                            "generator, and this release has only version 1");
}
END_TEST

START_TEST(the_seed_decides_unless_the_exit_gives_one)
{
    const char *first = map_text(build("", 1));
    ck_assert_str_eq(map_text(build("", 1)), first);
    ck_assert_str_ne(map_text(build("", 2)), first);
    first = map_text(build("random_seed 9", 1));
    ck_assert_str_eq(map_text(build("random_seed 9", 2)), first);
}
END_TEST

START_TEST(an_edited_style_moves_no_wall_and_changes_the_hash)
{
    const char *message = "wallstyle brick\ndecorstyle hall\n";
    const char *before = picture(build(message, 3));
    uint64_t hash = level->source_hash;
    write_file("world/styles/floorstyles/cave~", "a backup");
    build(message, 3);
    EXPECT(level->source_hash == hash);

    write_style("decorstyles/hall", ARCH("chest", ""));
    const char *after = picture(build(message, 3));
    EXPECT(level->source_hash != hash);
    for (size_t i = 0; before[i]; i++)
        EXPECT((before[i] == '#') == (after[i] == '#') && (before[i] == '<') == (after[i] == '<'));
}
END_TEST

START_TEST(each_way_on_leads_one_level_deeper_until_the_final_map)
{
    const struct fb_map *map = build("dungeon_level 2\ndungeon_depth 4\nfinal_map lair\n"
                                     "orientation 1\nexitstyle stairs\nrandom_seed 5\n",
                                     1);
    ck_assert_str_eq(map->name, "Dungeon, level 2");
    ck_assert_str_eq(fb_object_name(way_back(map)), "stairs_up");
    ck_assert_str_eq(fb_object_text(way_back(map), FB_KEY_SLAYING), "/keep/cellar2");
    EXPECT(fb_object_int(way_back(map), FB_KEY_HP) == 3);
    EXPECT(fb_object_int(way_back(map), FB_KEY_SP) == 4);
    ck_assert_str_eq(fb_object_name(way_on(map)), "stairs_down");
    ck_assert_str_eq(fb_object_text(way_on(map), FB_KEY_SLAYING), "/!");
    const char *message = fb_object_text(way_on(map), FB_KEY_MSG);
    EXPECT(strstr(message, "random_seed 6\n"));

    struct fb_dungeon_level next;
    EXPECT(fb_dungeon_describe(message, "/random/lair0001", 8, 9, &next, &reading.error));
    ck_assert_str_eq(next.name, "lair");
    map = try_build(keep(&next.parameters), 2);
    ck_assert_str_eq(map->name, "Dungeon, level 3");
    ck_assert_str_eq(fb_object_text(way_back(map), FB_KEY_SLAYING), "/random/lair0001");
    ck_assert_str_eq(fb_object_custom(way_back(map), FB_DUNGEON_ENTRANCE), "3 4 /keep/cellar2");
    ck_assert_str_eq(fb_object_text(way_on(map), FB_KEY_SLAYING), "/keep/lair");

    EXPECT(fb_dungeon_describe("final_map lair", "/~Al/keep/home", 0, 0, &next, &reading.error));
    EXPECT(strstr(keep(&next.parameters), "final_map /keep/lair\n"));

    EXPECT(!way_on(build("dungeon_level 3\ndungeon_depth 4\n", 1)));
    EXPECT(!way_on(build("dungeon_level 6\ndungeon_depth 1\n", 1)));
}
END_TEST

START_TEST(the_styles_dress_it)
{
    const struct fb_map *map = build("layoutstyle onion\nwallstyle brick\nxsize 31\nysize 21\n"
                                     "symmetry 1\ndifficulty 2\ntreasureoptions 1\n",
                                     1);
    EXPECT(map->width == 31 && map->height == 21);
    ck_assert_str_eq(names_at(map, 0, 0), "earth, brick_0");
    ck_assert_str_eq(names_at(map, 1, 0), "earth, brick_2_1_2");
    EXPECT(count_named(map, "pup") > 0 && count_named(map, "ogre") == 0);
    EXPECT(count_named(map, "door") + count_named(map, "upright") > 0);
    ck_assert_int_eq(count_named(map, "chest"), 1);
    EXPECT(strstr(map_text(map), "arch bone\nvalue 3\n") && !strstr(map_text(map), "unique"));
    expect_sound(map);

    map = build("layoutstyle rogue\ndungeon_level 16\ndifficulty_increase .5\n", 1);
    EXPECT(count_named(map, "pup") == 0 && count_named(map, "ogre") > 0);
    EXPECT(strstr(map_text(map), "difficulty 8\n"));

    map = build("wallstyle hedge\n", 1);
    EXPECT(fb_map_obstacle(map, 0, 0, FB_MOVE_WALK));
    ck_assert_str_eq(warnings(), "");
}
END_TEST

START_TEST(none_leaves_out_all_but_the_floor_and_the_exits)
{
    const struct fb_map *map =
        build("floorstyle none\nwallstyle none\nexitstyle none\nmonsterstyle none\n"
              "treasurestyle none\ndecorstyle none\ndungeon_depth 2\n",
              1);
    ck_assert_int_eq((int)map->objects, map->width * map->height + 2);
    ck_assert_str_eq(warnings(), "");
}
END_TEST

START_TEST(a_missing_style_gives_way_to_another)
{
    write_file("world/styles/floorstyles/README", "Not a map.");
    const struct fb_map *map = build("floorstyle README\nmonsterstyle dragons\n", 1);
    EXPECT(count_named(map, "earth") > 0 && count_named(map, "pup") > 0);
    EXPECT(strstr(warnings(), "floorstyles/README:1: not a map"));
    EXPECT(strstr(warnings(), "`monsterstyle dragons` is not in /styles/monsterstyles"));
}
END_TEST

START_TEST(with_no_styles_archetypes_stand_in)
{
    remove_tree("world/styles");
    const struct fb_map *map = build("dungeon_depth 2\n", 1);
    ck_assert_str_eq(names_at(map, 0, 0), "earth, brick_0");
    EXPECT(way_back(map) && way_on(map));
    EXPECT(strstr(warnings(), "there is no style in /styles/wallstyles, so `brick_0` is used"));

    fbi_map_free(level);
    level = NULL;
    use_archetypes(ARCHETYPE("earth", "is_floor 1\n"));
    EXPECT(!try_build(describe(""), 1));
    ck_assert_str_eq(reading.error.message,
                     "/random/test: there is no style in /styles/wallstyles, and no archetype that "
                     "could stand in for one");
}
END_TEST

START_TEST(a_bad_parameter_is_named)
{
    static const char *const cases[][2] = {
        {"xsize wide", "is not a whole number from -1 to 256"},
        {"ysize 257", "is not a whole number from -1 to 256"},
        {"xsize 18446744073709551636", "is not a whole number from -1 to 256"},
        {"dungeon_depth -1", "is not a whole number from 0 to 1000000000"},
        {"symmetry 5", "is not a whole number from 0 to 4"},
        {"difficulty_increase 1.2.3", "is not a number from 0 to 1000"},
        {"difficulty_increase 99999999999999999999", "is not a number from 0 to 1000"},
        {"layoutstyle cave", "is not one of rogue, maze, onion, spiral, squarespiral and snake"},
        {"wallstyle ../../town", "leads out of its folder of styles"},
    };
    struct fb_dungeon_level described;
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        EXPECT(!fb_dungeon_describe(format("\n darkness 5\r\n%s \n", cases[i][0]), "/a", 0, 0,
                                    &described, &reading.error));
        ck_assert_str_eq(reading.error.message, format("`%s` %s", cases[i][0], cases[i][1]));
    }
    EXPECT(!fb_dungeon_describe(format("final_map %s", repeat("x", 600)), "/a", 0, 0, &described,
                                &reading.error));
    EXPECT(strstr(reading.error.message, "is longer than 511 bytes"));
}
END_TEST

START_TEST(a_check_blames_the_line_of_each_fault)
{
    fb_dungeon_check(reading.folder,
                     "wallstyle brick\ndoorstyle elm\nexitstyle magic\nfinal_map lair\n"
                     "final_exit_archetype arch\ndecorstyle none\n",
                     "/keep/cellar", &sink, "file", 10);
    fb_dungeon_check(reading.folder, "\nxsize x\n", "/keep/cellar", &sink, "file", 20);
    ck_assert_str_eq(warnings(), "12: `doorstyle elm`: /styles/doorstyles has no such style\n"
                                 "14: `final_map lair`: there is no such map\n"
                                 "15: `final_exit_archetype arch`: there is no such archetype\n"
                                 "22: `xsize x` is not a whole number from -1 to 256\n");
}
END_TEST

START_TEST(a_level_is_the_same_or_leaves_nothing_when_memory_runs_out)
{
    const char *parameters =
        describe("layoutstyle maze\nxsize 10\nysize 10\ndungeon_depth 2\nwallstyle hedge\n");
    const char *expected = map_text(try_build(parameters, 1));
    for (long step = 0, struck = true; struck; step++) {
        fbi_map_free(level);
        level = NULL;
        long before = live_mallocs();
        faults_start(_i ? FAULT_MALLOC : FAULT_HEAP_BATCH, step, ONCE);
        const struct fb_map *map = try_build(parameters, 1);
        struck = faults_stop();
        if (map)
            expect_same_text(map_text(map), expected, "after a fault");
        else
            EXPECT_MSG(struck && reading.error.status == FB_NO_MEMORY &&
                           fb_heap_is_empty(reading.heap) && live_mallocs() == before,
                       "step %ld: %s", step, reading.error.message);
    }
}
END_TEST

Suite *dungeons_suite(void)
{
    TCase *tests;
    Suite *suite = new_suite("dungeons", setup, teardown, &tests);
    tcase_add_loop_test(tests, both_exits_are_always_joined, 0, COUNT_OF(layouts));
    tcase_add_loop_test(tests, version_1_never_changes, 0, COUNT_OF(layouts));
    tcase_add_test(tests, a_small_level_of_version_1_looks_like_this);
    tcase_add_test(tests, a_later_version_is_refused);
    tcase_add_test(tests, the_seed_decides_unless_the_exit_gives_one);
    tcase_add_test(tests, an_edited_style_moves_no_wall_and_changes_the_hash);
    tcase_add_test(tests, each_way_on_leads_one_level_deeper_until_the_final_map);
    tcase_add_test(tests, the_styles_dress_it);
    tcase_add_test(tests, none_leaves_out_all_but_the_floor_and_the_exits);
    tcase_add_test(tests, a_missing_style_gives_way_to_another);
    tcase_add_test(tests, with_no_styles_archetypes_stand_in);
    tcase_add_test(tests, a_bad_parameter_is_named);
    tcase_add_test(tests, a_check_blames_the_line_of_each_fault);
    tcase_add_loop_test(tests, a_level_is_the_same_or_leaves_nothing_when_memory_runs_out, 0, 2);
    return suite;
}
