/* Line of sight, and the summaries that views are made of. */
#include "test/unit/support_world.h"

#include "server/net/telnet.h"
#include "server/view/view.h"

/* Always full, soon full, and never full. */
static const size_t table_sizes[] = {0, 2, SIZE_MAX};

static struct summaries *summaries;

static void teardown(void)
{
    summaries_free(summaries);
    summaries = NULL;
    rig_teardown();
}

/* `plan` is rows of equal length, each ending in a newline. Returns it with a blank for each square
 * that cannot be seen from its middle. */
static const char *seen_of(const char *plan)
{
    int width = (int)strcspn(plan, "\n"), height = (int)strlen(plan) / (width + 1);
    struct grid walls = {0};
    for (int i = 0; plan[i]; i++)
        if (plan[i] == '#')
            grid_add(&walls, i % (width + 1), i / (width + 1));
    struct grid seen = sight_from(&walls, width / 2, height / 2);

    struct fb_buffer text = {0};
    for (int i = 0; plan[i]; i++) {
        bool shows = plan[i] == '\n' || grid_has(&seen, i % (width + 1), i / (width + 1));
        fb_buffer_append(&text, shows ? &plan[i] : " ", 1);
    }
    return keep(&text);
}

START_TEST(a_pillar_casts_a_shadow_that_widens)
{
    ck_assert_str_eq(seen_of("...........\n"
                             "...........\n"
                             ".....@#....\n"
                             "...........\n"
                             "...........\n"),
                     ".......... \n"
                     "........   \n"
                     ".....@#    \n"
                     "........   \n"
                     ".......... \n");
}
END_TEST

START_TEST(with_no_walls_the_whole_view_is_seen_and_no_more)
{
    for (int radius_x = 0; radius_x <= 15; radius_x++) {
        for (int radius_y = 0; radius_y <= 15; radius_y++) {
            struct grid seen = sight_from(&(struct grid){0}, radius_x, radius_y);
            for (int i = 0; i < 32 * 32; i++)
                EXPECT(grid_has(&seen, i / 32, i % 32) ==
                       (i / 32 <= 2 * radius_x && i % 32 <= 2 * radius_y));
        }
    }
}
END_TEST

enum { REACH = 7, LAND = 4 * REACH + 1, MIDDLE = 2 * REACH };

static struct grid sight_on(const struct grid *land, int x, int y)
{
    struct grid walls = {0};
    for (int i = 0; i <= 2 * REACH; i++)
        walls.columns[i] = land->columns[x - REACH + i] >> (y - REACH);
    return sight_from(&walls, REACH, REACH);
}

START_TEST(whoever_is_seen_can_see_back)
{
    size_t counts[2] = {0};
    for (int round = 0; round < 50; round++) {
        struct grid land = {0};
        for (int i = 0; i < LAND * LAND; i++)
            if (one_in(3 + round) && i != MIDDLE * LAND + MIDDLE)
                grid_add(&land, i / LAND, i % LAND);

        struct grid seen = sight_on(&land, MIDDLE, MIDDLE);
        for (int x = 0; x <= 2 * REACH; x++) {
            for (int y = 0; y <= 2 * REACH; y++) {
                if (grid_has(&land, REACH + x, REACH + y))
                    continue;
                struct grid back = sight_on(&land, REACH + x, REACH + y);
                EXPECT(grid_has(&back, 2 * REACH - x, 2 * REACH - y) == grid_has(&seen, x, y));
                counts[grid_has(&seen, x, y)]++;
            }
        }
    }
    ck_assert_uint_gt(MIN(counts[false], counts[true]), 1000);
}
END_TEST

/* The labels of the squares due east of the viewer, as far as they are seen. */
static const char *labels_in_view(const struct fb_object *viewer)
{
    struct view view;
    view_make(&view, summaries, viewer, SIGHT_RADIUS, SIGHT_RADIUS);
    struct fb_buffer text = {0};
    for (int x = SIGHT_RADIUS + 1; grid_has(&view.seen, x, SIGHT_RADIUS); x++) {
        uint16_t number = view.squares[x][SIGHT_RADIUS];
        fb_buffer_printf(&text, "%s;",
                         number == NO_SQUARE ? "edge" : view.summaries[number].symbol.label);
    }
    return keep(&text);
}

START_TEST(a_view_follows_each_change_however_full_the_table_is)
{
    summaries = summaries_create(fb_world_archetypes(rig.world), table_sizes[_i]);
    write_map("/lane", 5, 40, "",
              "arch rat\nname Ann\nx 1\ny 20\nend\narch rat\nname Bob\nx 2\ny 20\nend\n"
              "arch coin\nx 3\ny 20\nend\n");
    struct fb_map *lane = hold("/lane");
    struct fb_object *hero = put_hero(lane, 0, 20);

    /* Often enough for every number on loan to be used again. */
    for (int i = 0; i < 20; i++)
        ck_assert_str_eq(labels_in_view(hero), "Ann;Bob;money;grass;edge;");

    fb_object_set(rig.world, fb_map_top(lane, 1, 20), FB_KEY_NAME, "Cat");
    fb_object_destroy(rig.world, fb_map_top(lane, 2, 20));
    put_hero(lane, 3, 20);
    put_new("wall", lane, 4, 20);
    ck_assert_str_eq(labels_in_view(hero), "Cat;grass;another player;wall;");
}
END_TEST

START_TEST(a_kind_that_was_freed_is_not_mistaken_for_the_next_at_its_address)
{
    summaries = summaries_create(fb_world_archetypes(rig.world), SIZE_MAX);
    write_map("/lane", 2, 1, "", "arch rat\nx 1\nend\n");
    struct fb_map *lane = hold("/lane");
    struct fb_object *hero = put_hero(lane, 0, 0);
    for (int i = 0; i < 10; i++) {
        fb_object_set(rig.world, fb_map_top(lane, 1, 0), FB_KEY_NAME, format("rat %d", i));
        tick(1);
        ck_assert_str_eq(labels_in_view(hero), format("rat %d;edge;", i));
    }
}
END_TEST

START_TEST(a_summary_keeps_its_number_as_the_table_grows)
{
    enum { NAMES = 5000 };
    summaries = summaries_create(fb_world_archetypes(rig.world), SIZE_MAX);
    write_map("/lane", 1, 1, "", "arch rat\nend\n");
    struct fb_patch square = {.map = hold("/lane"), .width = 1, .height = 1};
    for (int i = 0; i < 2 * NAMES; i++) {
        char name[16];
        snprintf(name, sizeof name, "rat %d", i % NAMES);
        fb_object_set(rig.world, fb_map_top(square.map, 0, 0), FB_KEY_NAME, name);
        uint16_t number;
        summaries_read(summaries, &square, &number, 1);
        EXPECT(number == i % NAMES + 1);
    }
}
END_TEST

START_TEST(a_long_label_is_cut_between_characters)
{
    summaries = summaries_create(fb_world_archetypes(rig.world), SIZE_MAX);
    write_map("/lane", 2, 1, "", format("arch rat\nname x%s\nx 1\nend\n", repeat("é", 30)));
    ck_assert_str_eq(labels_in_view(put_hero(hold("/lane"), 0, 0)),
                     format("x%s;edge;", repeat("é", (LONGEST_LABEL - 1) / 2)));
}
END_TEST

START_TEST(a_lamp_shines_as_soon_as_another_player_takes_it)
{
    summaries = summaries_create(fb_world_archetypes(rig.world), SIZE_MAX);
    write_map("/lane", 2, 1, "", "");
    struct fb_map *lane = hold("/lane");
    struct fb_object *hero = put_hero(lane, 0, 0), *other = put_hero(lane, 1, 0);
    struct fb_object *lamp = create("coin");
    fb_object_set(rig.world, lamp, FB_KEY_GLOW_RADIUS, "3");

    struct view view;
    view_make(&view, summaries, hero, 1, 0);
    ck_assert_uint_eq(view.summaries[view.squares[2][0]].layers.glow, 0);
    fb_object_give(rig.world, lamp, other);
    view_make(&view, summaries, hero, 1, 0);
    ck_assert_uint_eq(view.summaries[view.squares[2][0]].layers.glow, 3);
}
END_TEST

/* A row of the view as it must be drawn, a square at a time. Its legend entry would follow. */
static const char *row_by_squares(const struct view *view, int y, bool colour)
{
    struct fb_buffer row = {0};
    int pen = -1;
    for (int x = 0; x <= 2 * view->radius_x; x++) {
        const struct symbol *symbol = x == view->radius_x && y == view->radius_y
                                          ? &own_symbol
                                          : &view->summaries[view->squares[x][y]].symbol;
        bool is_blank = symbol != &own_symbol && !grid_has(&view->seen, x, y);
        if (colour && !is_blank && symbol->colour != pen)
            fb_buffer_printf(&row, "\x1b[38;5;%dm", symbol->colour);
        fb_buffer_append(&row, is_blank ? "  " : symbol->glyph, 2);
        pen = is_blank ? -1 : symbol->colour;
    }
    fb_buffer_puts(&row, colour ? "\x1b[0m" : "");
    return keep(&row);
}

START_TEST(runs_of_any_length_are_drawn_as_their_squares_would_be)
{
    static const struct summary kinds[] = {{.symbol = {", ", 71, PROMINENCE_GROUND, "grass"}},
                                           {.symbol = {"&&", 71, PROMINENCE_GROUND, "hedge"}},
                                           {.symbol = {"##", 250, PROMINENCE_GROUND, "wall"}},
                                           {.symbol = {"r ", 203, PROMINENCE_CREATURE, "rat"}}};
    struct summary table[1 + COUNT_OF(kinds)] = {0};
    memcpy(&table[1], kinds, sizeof kinds);
    for (int round = 0; round < 100; round++) {
        struct view view = {
            .radius_x = round % (SIGHT_RADIUS + 1), .radius_y = round % 3, .summaries = table};
        int choice = 0, usual_run = 1 + round / 4;
        for (int y = 0; y <= 2 * view.radius_y; y++) {
            for (int x = 0; x <= 2 * view.radius_x; x++) {
                choice = random_below(usual_run) ? choice : random_below((int)COUNT_OF(table));
                view.squares[x][y] = (uint16_t)MAX(choice, 1);
                if (choice > 0)
                    grid_add(&view.seen, x, y);
            }
        }

        struct fb_buffer out = {0};
        draw_view(&out, &view, _i);
        const char *line = keep(&out);
        for (int y = 0; y <= 2 * view.radius_y; y++, line = strchr(line, '\n') + 1) {
            const char *row = row_by_squares(&view, y, _i);
            EXPECT(strncmp(line, row, strlen(row)) == 0 && strchr(" \r", line[strlen(row)]));
        }
    }
}
END_TEST

Suite *views_suite(void)
{
    TCase *tests;
    Suite *suite = new_suite("views", rig_setup_and_open, teardown, &tests);
    tcase_add_test(tests, a_pillar_casts_a_shadow_that_widens);
    tcase_add_test(tests, with_no_walls_the_whole_view_is_seen_and_no_more);
    tcase_add_test(tests, whoever_is_seen_can_see_back);
    tcase_add_loop_test(tests, a_view_follows_each_change_however_full_the_table_is, 0,
                        (int)COUNT_OF(table_sizes));
    tcase_add_test(tests, a_kind_that_was_freed_is_not_mistaken_for_the_next_at_its_address);
    tcase_add_test(tests, a_summary_keeps_its_number_as_the_table_grows);
    tcase_add_test(tests, a_long_label_is_cut_between_characters);
    tcase_add_test(tests, a_lamp_shines_as_soon_as_another_player_takes_it);
    tcase_add_loop_test(tests, runs_of_any_length_are_drawn_as_their_squares_would_be, 0, 2);
    return suite;
}
