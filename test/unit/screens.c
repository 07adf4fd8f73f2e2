/* What a graphical front end is told has changed. */
#include "test/unit/support_game.h"

#include "server/net/screen.h"

static struct screen screen;
static struct map_changes map;
static struct item_changes items;

static void update(const struct client *client)
{
    screen_update_map(&screen, client->player, &map);
    ck_assert(screen_update_items(&screen, client->player, &items));
}

static struct client *start(const char *objects)
{
    struct client *client = enter_yard(objects);
    memset(&screen, 0, sizeof screen);
    screen_reset_map(&screen, 9, 9);
    update(client);
    return client;
}

static bool any_list_changed(void)
{
    return items.lists[LIST_FLOOR].changed || items.lists[LIST_PACK].changed ||
           items.lists[LIST_CONTAINER].changed;
}

START_TEST(everything_is_told_once_and_then_nothing)
{
    struct client *ann = start("");
    ck_assert(map.cleared && items.new_body && items.health && items.lists[LIST_FLOOR].changed);
    ck_assert_uint_eq(map.count, 15); /* The part of the yard that is within 4 squares. */

    update(ann);
    ck_assert(!map.cleared && !items.new_body && !items.health && !any_list_changed());
    ck_assert_uint_eq(map.count, 0);
}
END_TEST

START_TEST(a_change_names_its_square_and_its_layer)
{
    struct client *ann = start("");
    put_new("rat", fb_site_map(site("/yard")), 2, 1);
    update(ann);
    ck_assert_uint_eq(map.count, 1);
    ck_assert(map.squares[0].x == 4 + 2 && map.squares[0].y == 4 + 1 && !map.squares[0].light);
    ck_assert_uint_eq(map.squares[0].layers, 1 << LAYER_CREATURE);
}
END_TEST

START_TEST(a_step_scrolls_and_a_long_way_starts_afresh)
{
    struct client *ann = start("");
    type(ann, "east");
    update(ann);
    ck_assert(!map.cleared && map.scroll_x == 1 && map.scroll_y == 0);
    ck_assert_uint_eq(map.count, 3 + 2); /* A new column, and where the player was and is. */

    type(ann, "east 3");
    update(ann);
    ck_assert(map.cleared && map.scroll_x == 0 && map.scroll_y == 0);
}
END_TEST

START_TEST(a_container_is_listed_while_it_is_open)
{
    struct client *ann = start("arch sack\narch coin\nend\nend\n");
    type(ann, "open sack");
    update(ann);
    const struct listed_items *inside = &items.lists[LIST_CONTAINER];
    ck_assert(inside->changed && inside->count == 1 && inside->holder != 0);
    ck_assert_str_eq(fb_object_name(inside->heads[0]), "coin");

    uint32_t tag = inside->holder;
    type(ann, "east");
    update(ann);
    ck_assert(items.closed_tag == tag && !inside->changed);
}
END_TEST

Suite *screens_suite(void)
{
    TCase *tests;
    Suite *suite = new_suite("screens", game_setup, game_teardown, &tests);
    tcase_add_test(tests, everything_is_told_once_and_then_nothing);
    tcase_add_test(tests, a_change_names_its_square_and_its_layer);
    tcase_add_test(tests, a_step_scrolls_and_a_long_way_starts_afresh);
    tcase_add_test(tests, a_container_is_listed_while_it_is_open);
    return suite;
}
