#include "test/unit/support_model.h"

#include <firebreak/lifetime.h>
#include <firebreak/source.h>

#include <stdio.h>

struct model model;
static struct model published;
static int last_item;

int model_new_item(void)
{
    return ++last_item;
}

void expect_pile(struct fb_object *top, const struct pile *pile)
{
    int count = 0;
    for (struct fb_object *object = fb_object_bottom(top); object; object = object->above)
        if (item_of(object) != 0)
            EXPECT_MSG(count < pile->count && item_of(object) == pile->items[count++],
                       "item %d is out of place in: %s", item_of(object), names(top));
    EXPECT_MSG(count == pile->count, "item %d is missing from: %s", pile->items[count], names(top));
}

struct fb_object *find_monster(const struct fb_map *map, int x, int y, int number)
{
    struct fb_object *found = NULL;
    for (struct fb_object *object = fb_map_top(map, x, y); object; object = object->below) {
        if (fb_object_int(object, FB_KEY_HP) != number + 1)
            continue;
        EXPECT_MSG(!found, "monster %d is there twice", number);
        found = object;
    }
    return found;
}

static void expect_monsters(const struct fb_map *map, const struct model *expected, int index)
{
    for (int i = 0; i < MAPS * SIDE * SIDE; i++) {
        int number = i % MAPS, x = i / MAPS / SIDE, y = i / MAPS % SIDE;
        const struct whereabouts *at = &expected->monsters[number];
        bool belongs = at->map == index && at->x == x && at->y == y;
        EXPECT_MSG((find_monster(map, x, y, number) != NULL) == belongs,
                   "monster %d should%s be on %s at %d,%d", number, belongs ? "" : " not",
                   map->path, x, y);
    }
}

void expect_map(const struct fb_map *map, const struct model *expected, int index)
{
    expect_sound(map);
    expect_monsters(map, expected, index);
    for (int x = 0; x < SIDE; x++)
        for (int y = 0; y < SIDE; y++)
            expect_pile(fb_map_top(map, x, y), &expected->squares[index][x][y]);
}

static void publish_square(struct fb_buffer *text, struct pile *pile, int x, int y)
{
    if (is_vault(x, y))
        fb_buffer_printf(text, "arch vault\nx %d\ny %d\nend\n", x, y);

    /* A reset puts unique items on top. Publishing them there spares the model from knowing
     * whether a square was ever stored. */
    while (pile->count < 2 && !one_in(3) && !(pile->count > 0 && is_unique(last_item))) {
        push(pile, model_new_item());
        fb_buffer_printf(text, "arch %s\nvalue %d\nx %d\ny %d\nend\n",
                         is_unique(last_item) ? "crown" : "coin", last_item, x, y);
    }
}

static const char *header_of(int i)
{
    if (i >= TILES)
        return "";
    int row = i / ACROSS * ACROSS, other_row = (i + ACROSS) % TILES;
    return format("tile_path_1 %d\ntile_path_2 %d\ntile_path_3 %d\ntile_path_4 %d\nunique %d\n%s",
                  other_row, row + (i + 1) % ACROSS, other_row, row + (i + ACROSS - 1) % ACROSS,
                  i == UNIQUE_TILE, i >= FIRST_MEMBER ? "reset_group pair" : "");
}

static void set_number(struct fb_builder *builder, const struct fb_object *object, enum fb_key key,
                       int number)
{
    char text[16];
    snprintf(text, sizeof text, "%d", number);
    fb_builder_set(builder, object, key, text);
}

/* A level's parameters are its index in the model. */
static bool build_level(void *context UNUSED, const char *path UNUSED, struct fb_builder *builder,
                        uint64_t *version UNUSED, struct fb_error *error UNUSED)
{
    int index = number_in(fb_builder_parameters(builder));
    fb_builder_start(builder, "arch map\nwidth 3\nheight 3\nend\n");
    set_number(builder, fb_builder_put(builder, "rat", 0, 0), FB_KEY_HP, index + 1);
    fb_builder_put(builder, "vault", 1, 1);
    for (int x = 0; x < SIDE; x++) {
        for (int y = 0; y < SIDE; y++) {
            const struct pile *pile = &published.squares[index][x][y];
            for (const int *item = pile->items; item < pile->items + pile->count; item++)
                set_number(builder,
                           fb_builder_put(builder, is_unique(*item) ? "crown" : "coin", x, y),
                           FB_KEY_VALUE, *item);
        }
    }
    return true;
}

/* The tiles wrap round in both directions, and each has a barn that reaches onto three others. */
void model_publish(void)
{
    published = (struct model){0};
    last_item = 0;
    for (int i = 0; i < MAPS; i++) {
        struct fb_buffer text = {0};
        fb_buffer_printf(&text, "arch barn\nx %d\ny %d\nend\n", SIDE - 1, SIDE - 1);
        fb_buffer_printf(&text, "arch %s\nmonster 1\nhp %d\nend\n", i % 2 ? "rat" : "barn", i + 1);
        published.monsters[i] = (struct whereabouts){i, 0, 0};
        for (int x = 0; x < SIDE; x++)
            for (int y = 0; y < SIDE; y++)
                publish_square(&text, &published.squares[i][x][y], x, y);
        if (i < FIRST_LEVEL)
            write_map(format("/%d", i), SIDE, SIDE, header_of(i), keep(&text));
        fb_buffer_free(&text);
        published.paths[i] = format("%s/%d", i == PRIVATE ? "/~Ada" : "", i);
    }
    model = published;
    struct fb_error error;
    EXPECT(fb_folder_add_source(rig.folder, "/random", &(struct fb_source){.build = build_level},
                                &error));
}

static void reset_square(struct pile *pile, const struct pile *original)
{
    struct pile after = {0};
    for (int i = 0; i < original->count; i++)
        if (!is_unique(original->items[i]))
            push(&after, original->items[i]);
    for (int i = 0; i < pile->count; i++)
        if (is_unique(pile->items[i]))
            push(&after, pile->items[i]);
    *pile = after;
}

void model_reset(int map)
{
    for (int i = 0; i < MAPS; i++)
        if (model.monsters[i].map == map)
            model.monsters[i].map = GONE;
    model.monsters[map] = published.monsters[map];
    for (int x = 0; x < SIDE; x++) {
        for (int y = 0; y < SIDE; y++) {
            if (map >= FIRST_LEVEL)
                model.squares[map][x][y] = published.squares[map][x][y];
            else if (!is_vault(x, y))
                reset_square(&model.squares[map][x][y], &published.squares[map][x][y]);
        }
    }
}
