/* support_model.h - a small world, and a model of it in plain arrays of numbered items and
 * monsters.
 *
 * The world is six tiles, of which one is unique and two share a reset group, a private map, and
 * the two levels of a dungeon. */
#ifndef TEST_UNIT_SUPPORT_MODEL_H
#define TEST_UNIT_SUPPORT_MODEL_H

#include "test/unit/support_world.h"

#include <stdlib.h>

enum { UNIQUE_TILE = 3, FIRST_MEMBER, LAST_MEMBER, PRIVATE, FIRST_LEVEL, LAST_LEVEL, MAPS };
enum { ACROSS = 3, TILES = ACROSS * 2, SIDE = 3, PLAYERS = 3, PILE = 12 };

/* An item's number is its `value`. Multiples of four are unique. */
struct pile {
    int count;
    int items[PILE];
};

/* Each map publishes one monster, whose `hp` is one more than the map's number. */
struct whereabouts {
    int map, x, y; /* The map is GONE if it went with the reset of a map that was not its home. */
};

enum { GONE = -1 };

struct model {
    const char *paths[MAPS];
    struct whereabouts monsters[MAPS];
    struct pile squares[MAPS][SIDE][SIDE];
    struct pile packs[PLAYERS];
};

/* What the world should now be. A test changes this as it changes the world. */
extern struct model model;

/* Writes the maps with random items, adds the levels' source, and starts the model from them. The
 * levels get their paths from whoever opens them. */
void model_publish(void);

/* A number that no item has had. */
int model_new_item(void);

/* Does to the model what a reset does to one map. */
void model_reset(int map);

/* Monster `number` on that square, or NULL. */
struct fb_object *find_monster(const struct fb_map *map, int x, int y, int number);

/* These fail the test unless the list, or map `index`, is as the model has it. */
void expect_pile(struct fb_object *top, const struct pile *pile);
void expect_map(const struct fb_map *map, const struct model *expected, int index);

static inline bool is_unique(int item)
{
    return item % 4 == 0;
}

static inline bool is_vault(int x, int y)
{
    return x == 1 && y == 1;
}

static inline void push(struct pile *pile, int item)
{
    EXPECT(pile->count < PILE);
    pile->items[pile->count++] = item;
}

/* Leaves room for the two published items that a reset may bring back. */
static inline bool has_room(const struct pile *pile)
{
    return pile->count < PILE - 2;
}

static inline int item_of(const struct fb_object *object)
{
    return (int)fb_object_int(object, FB_KEY_VALUE);
}

static inline int number_in(const char *text)
{
    return (int)strtol(text, NULL, 10);
}

#endif
