/* From a file to squares: the header, stacks, inventories, placeholders and multi-part objects. */
#include "test/unit/support_loader.h"

static struct fb_map *with_header(const char *lines)
{
    return load(format("arch map\nwidth 4\nheight 3\n%s\nend\n", lines));
}

START_TEST(a_header_needs_only_a_size)
{
    const struct fb_map *map = load(HEADER);
    ck_assert(map->width == 4 && map->height == 3 && map->enter_x == 0 && map->enter_y == 0);
    ck_assert(map->reset_timeout == 7200 && !map->fixed_reset && map->objects == 0);
    ck_assert_str_eq(map->path, "/map");
    ck_assert_str_eq(map->name, "/map");
    for (int edge = 0; edge < FB_EDGES; edge++)
        ck_assert_ptr_null(map->tiles[edge]);
}
END_TEST

START_TEST(header_keys_come_in_any_order_and_the_last_wins)
{
    const struct fb_map *map =
        with_header("enter_y 90\nname Old\nfixed_resettime 1\nname The  Mill\nenter_x +2\nwidth 9");
    ck_assert(map->width == 9 && map->enter_x == 2 && map->enter_y == 90 && map->fixed_reset);
    ck_assert_str_eq(map->name, "The  Mill");
}
END_TEST

START_TEST(the_reset_timeout_is_capped)
{
    ck_assert_int_eq(with_header("reset_timeout 1")->reset_timeout, 1);
    ck_assert_int_eq(with_header("reset_timeout 0")->reset_timeout, 7200);
    ck_assert_int_eq(with_header("reset_timeout -5")->reset_timeout, 7200);
    ck_assert_int_eq(with_header("reset_timeout 99999999999")->reset_timeout, 7200);
}
END_TEST

START_TEST(tile_links_are_resolved_from_the_maps_folder)
{
    write_file("world/land/tile one", "arch map\nwidth 1\nheight 1\ntile_path_1 north\n"
                                      "tile_path_2 ../east\ntile_path_3 /far//south\n"
                                      "tile_path_4 ../../../west\nend\n");
    const struct fb_map *map = try_load_path("land/./tile one");
    ck_assert_str_eq(map->path, "/land/tile one");
    ck_assert_str_eq(map->tiles[FB_NORTH], "/land/north");
    ck_assert_str_eq(map->tiles[FB_EAST], "/east");
    ck_assert_str_eq(map->tiles[FB_SOUTH], "/far/south");
    ck_assert_str_eq(map->tiles[FB_WEST], "/west");
}
END_TEST

START_TEST(the_whole_header_is_written_back)
{
    const char *text = "arch map\nmsg\nBy No\xEBl\nend\n\nwidth 1\nendmsg\nwidth 4\nheight 3\n"
                       "maplore\narch\nendmaplore\nregion Nowhere\ndifficulty 3\nswap_time 9\n"
                       "darkness 5\noutdoor 1\nunique 1\ntemplate 0\nshopitems bow:80;*:-80\n"
                       "shoprace elf\nshopgreed 1.5\nshopmin 1\nshopmax 90000000000\n"
                       "background_music reel\nnosmooth 1\nfirst_load 1700000000\nend\n";
    ck_assert_str_eq(map_text(load(text)), text);
    ck_assert_str_eq(warnings(), "");
}
END_TEST

START_TEST(objects_stack_in_file_order)
{
    const struct fb_map *map = load(HEADER "arch coin\ny 2\nx 3\nend\narch apple\nend\n"
                                           "arch grass\nx 3\ny 2\nend\narch hero\nend\n"
                                           "arch coin\nx 3\ny 2\nend\n");
    ck_assert_str_eq(names_at(map, 3, 2), "coin, grass, coin");
    ck_assert_str_eq(names_at(map, 0, 0), "apple, hero");
    ck_assert_ptr_null(fb_map_top(map, 1, 1));
    ck_assert_uint_eq(map->objects, 5);
}
END_TEST

START_TEST(inventories_nest_in_file_order_and_do_not_merge)
{
    const struct fb_map *map = load(HEADER "arch sack\narch coin\nx 99\nend\narch sack\n"
                                           "arch apple\nend\nend\narch coin\nend\nx 1\nend\n");
    struct fb_object *sack = fb_map_top(map, 1, 0);
    ck_assert_str_eq(names(sack), "sack (coin, sack (apple), coin)");
    ck_assert_ptr_eq(fb_object_root(sack->inventory->below->inventory), sack);
    ck_assert_str_eq(warnings(), "");
}
END_TEST

START_TEST(each_object_is_an_allocation_and_equal_kinds_are_shared)
{
    load(HEADER);
    size_t empty = fb_heap_measure(reading.heap).live_count;
    const struct fb_map *map =
        load(format(HEADER "%sarch wall\nx 1\nname gate\nend\narch wall\nx 2\nname arch\nend\n",
                    repeat("arch wall\nname gate\nend\n", 100)));
    ck_assert_ptr_eq(fb_map_top(map, 0, 0)->kind, fb_map_top(map, 1, 0)->kind);
    ck_assert_ptr_ne(fb_map_top(map, 0, 0)->kind, fb_map_top(map, 2, 0)->kind);
    ck_assert_uint_eq(fb_heap_measure(reading.heap).live_count, empty + 102 + 2);
    ck_assert_uint_eq(fb_heap_measure(reading.heap).live_bytes, fb_map_bytes(map));
}
END_TEST

START_TEST(a_placeholder_does_nothing_and_is_written_back_intact)
{
    const char *text =
        HEADER "arch old statue\nalive 1\nmove_block all\ntype 66\nmsg\nHm.\nendmsg\n"
               "x 1\narch coin\nend\nend\narch old statue\nx 2\nend\n";
    const struct fb_map *map = load(text);
    const struct fb_object *statue = fb_map_top(map, 1, 0);
    ck_assert_str_eq(names_at(map, 1, 0), "old statue (coin)");
    ck_assert_str_eq(fb_object_archetype_name(statue), "old statue");
    ck_assert_uint_eq(fb_object_traits(statue)->flags, FB_TRAIT_PLACEHOLDER);
    ck_assert_uint_eq(fb_object_traits(statue)->type, 0);
    ck_assert_ptr_null(fb_map_obstacle(map, 1, 0, FB_MOVE_WALK));
    ck_assert_str_eq(map_text(map), text);
}
END_TEST

START_TEST(tails_go_just_above_the_topmost_floor)
{
    const struct fb_map *map =
        load(HEADER "arch barn\nname mill\nend\narch grass\nx 1\nend\narch coin\nx 1\nend\n"
                    "arch sea\nx 1\nend\narch apple\nx 1\nend\narch apple\ny 1\nend\n");
    ck_assert_str_eq(names_at(map, 1, 0), "grass, coin, sea, mill's tail, apple");
    ck_assert_str_eq(names_at(map, 0, 1), "mill's tail, apple");
    ck_assert_str_eq(names_at(map, 1, 1), "mill's tail");
    ck_assert_ptr_eq(fb_object_head(fb_map_top(map, 1, 1)), fb_map_top(map, 0, 0));
    ck_assert_ptr_null(strstr(map_text(map), "barn_"));
}
END_TEST

START_TEST(a_tail_blocks_by_its_own_values)
{
    const struct fb_map *map = load(HEADER "arch barn\nmove_block 0\nalive 1\nend\n");
    ck_assert_ptr_eq(fb_map_obstacle(map, 1, 0, FB_MOVE_WALK), fb_map_top(map, 1, 0));
    ck_assert_ptr_null(fb_map_obstacle(map, 1, 1, FB_MOVE_WALK));
}
END_TEST

/* The second of two like objects is the one that could take the reader's fast path. */
START_TEST(every_head_on_a_square_gets_its_tails)
{
    ck_assert_uint_eq(load(HEADER "arch barn\nend\narch barn\nx 2\nend\n")->objects, 8);
    ck_assert_uint_eq(load(HEADER "arch barn\nx 3\nend\n")->objects, 2);
    ck_assert_uint_eq(load(HEADER "arch sack\narch barn\nend\nend\n")->objects, 2);
}
END_TEST

START_TEST(a_mover_is_stopped_when_all_its_ways_are_blocked)
{
    const struct fb_map *map =
        load(HEADER "arch grass\nend\narch sea\nx 1\nend\narch sea\nx 2\nend\n"
                    "arch bridge\nx 2\nend\narch rat\nx 3\nend\narch grass\nx 3\nend\n");
    ck_assert_ptr_null(fb_map_obstacle(map, 0, 0, FB_MOVE_WALK));
    ck_assert_ptr_null(fb_map_obstacle(map, 0, 1, FB_MOVE_WALK));
    ck_assert_ptr_null(fb_map_obstacle(map, 1, 0, FB_MOVE_WALK | FB_MOVE_BOAT));
    ck_assert_ptr_null(fb_map_obstacle(map, 2, 0, FB_MOVE_WALK));
    ck_assert_str_eq(fb_object_name(fb_map_obstacle(map, 1, 0, FB_MOVE_WALK)), "sea");
    ck_assert_str_eq(fb_object_name(fb_map_obstacle(map, 2, 0, FB_MOVE_SWIM)), "sea");
    ck_assert_str_eq(fb_object_name(fb_map_obstacle(map, 3, 0, FB_MOVE_FLY_HIGH)), "rat");
}
END_TEST

static void log_header(void *log, const char *text, unsigned line)
{
    fb_buffer_printf(log, "%u %s", line, text);
}

static void log_object(void *log, const struct fb_object *object, unsigned line)
{
    fb_buffer_printf(log, "%u %s\n", line, fb_object_name(object));
}

START_TEST(an_observer_learns_where_things_stood)
{
    struct fb_buffer log = {0};
    use_observer(&(struct fb_line_observer){log_header, log_object, &log});
    load(HEADER "arch sack\n\narch coin\nend\nend\narch sack\nend\n");
    ck_assert_str_eq(keep(&log), "2 width 4\n3 height 3\n7 coin\n5 sack\n10 sack\n");
}
END_TEST

START_TEST(small_maps_share_a_block_with_all_their_parts)
{
    struct fb_map *maps[4] = {load_object("sack", "name bag\nweight 3\n")->map};
    for (size_t i = 1; i < COUNT_OF(maps); i++)
        ck_assert((maps[i] = fb_loader_load(reading.loader, "/map", &reading.error)));

    /* One block more holds the group's own record. The guard keeps what a load did not use. */
    struct fb_class_stats classes[FB_SIZE_CLASSES];
    fb_heap_classes(reading.heap, classes);
    size_t blocks = 0;
    for (size_t i = 0; i < FB_SIZE_CLASSES; i++)
        blocks += classes[i].blocks;
    ck_assert_uint_le(blocks, 3);
    for (size_t i = 1; i < COUNT_OF(maps); i++)
        fb_map_free(maps[i]);
}
END_TEST

Suite *maps_suite(void)
{
    TCase *tests;
    Suite *suite = new_suite("maps", reading_setup, reading_teardown, &tests);
    tcase_add_test(tests, a_header_needs_only_a_size);
    tcase_add_test(tests, header_keys_come_in_any_order_and_the_last_wins);
    tcase_add_test(tests, the_reset_timeout_is_capped);
    tcase_add_test(tests, tile_links_are_resolved_from_the_maps_folder);
    tcase_add_test(tests, the_whole_header_is_written_back);
    tcase_add_test(tests, objects_stack_in_file_order);
    tcase_add_test(tests, inventories_nest_in_file_order_and_do_not_merge);
    tcase_add_test(tests, each_object_is_an_allocation_and_equal_kinds_are_shared);
    tcase_add_test(tests, small_maps_share_a_block_with_all_their_parts);
    tcase_add_test(tests, a_placeholder_does_nothing_and_is_written_back_intact);
    tcase_add_test(tests, tails_go_just_above_the_topmost_floor);
    tcase_add_test(tests, a_tail_blocks_by_its_own_values);
    tcase_add_test(tests, every_head_on_a_square_gets_its_tails);
    tcase_add_test(tests, a_mover_is_stopped_when_all_its_ways_are_blocked);
    tcase_add_test(tests, an_observer_learns_where_things_stood);
    return suite;
}
