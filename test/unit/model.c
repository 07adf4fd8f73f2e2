/* Players wander at random over a small tiled world while its maps swap and reset, its heap is
 * switched and it is closed and opened. After each step it must agree with a model: plain arrays
 * of numbered items and monsters. The workers are seldom waited for, so they really do race the
 * loop.
 *
 * One tile is unique, and two share a reset group. Players also jump to a private map, and to the
 * two levels of a dungeon. */
#include "test/unit/support_world.h"

#include <firebreak/lifetime.h>
#include <firebreak/source.h>

#include <stdio.h>
#include <stdlib.h>

enum { UNIQUE_TILE = 3, FIRST_MEMBER, LAST_MEMBER, PRIVATE, FIRST_LEVEL, LAST_LEVEL, MAPS };
enum { ACROSS = 3, TILES = ACROSS * 2, SIDE = 3, PLAYERS = 3, PILE = 12, STEPS = 6000, SEEDS = 6 };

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

/* A player holds the map that it is on, and the one that it last failed to enter. */
struct player {
    int map, x, y;
    struct fb_handle body;
    struct fb_site *awaited;
};

static struct model model, published, captured;
static struct player players[PLAYERS];
static int last_item;
static unsigned dungeons_ended;

static struct {
    struct fb_handle handle;
    int item;
} watched;

static bool is_unique(int item)
{
    return item % 4 == 0;
}

static bool is_vault(int x, int y)
{
    return x == 1 && y == 1;
}

static void push(struct pile *pile, int item)
{
    EXPECT(pile->count < PILE);
    pile->items[pile->count++] = item;
}

/* Leaves room for the two published items that a reset may bring back. */
static bool has_room(const struct pile *pile)
{
    return pile->count < PILE - 2;
}

static int item_of(const struct fb_object *object)
{
    return (int)fb_object_int(object, FB_KEY_VALUE);
}

static void expect_pile(struct fb_object *top, const struct pile *pile)
{
    int count = 0;
    for (struct fb_object *object = fb_object_bottom(top); object; object = object->above)
        if (item_of(object) != 0)
            EXPECT_MSG(count < pile->count && item_of(object) == pile->items[count++],
                       "item %d is out of place in: %s", item_of(object), names(top));
    EXPECT_MSG(count == pile->count, "item %d is missing from: %s", pile->items[count], names(top));
}

static struct fb_object *find_monster(const struct fb_map *map, int x, int y, int number)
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

static void expect_map(const struct fb_map *map, const struct model *expected, int index)
{
    expect_sound(map);
    expect_monsters(map, expected, index);
    for (int x = 0; x < SIDE; x++)
        for (int y = 0; y < SIDE; y++)
            expect_pile(fb_map_top(map, x, y), &expected->squares[index][x][y]);
}

static struct fb_object *body_of(int player)
{
    return fb_object_resolve(rig.world, players[player].body);
}

static void expect_agreement(void)
{
    size_t objects = 0;
    for (int i = 0; i < MAPS; i++) {
        const struct fb_map *map = fb_site_map(site(model.paths[i]));
        if (map) {
            expect_map(map, &model, i);
            objects += map->objects;
        }
    }
    EXPECT(stats()->objects == objects);
    for (int i = 0; i < PLAYERS; i++)
        expect_pile(body_of(i)->inventory, &model.packs[i]);

    const struct fb_object *object = fb_object_resolve(rig.world, watched.handle);
    EXPECT(!object || (item_of(object) == watched.item && !(object->flags & FB_OBJECT_FREED)));
}

static void publish_square(struct fb_buffer *text, struct pile *pile, int x, int y)
{
    if (is_vault(x, y))
        fb_buffer_printf(text, "arch vault\nx %d\ny %d\nend\n", x, y);

    /* A reset puts unique items on top. Publishing them there spares the model from knowing
     * whether a square was ever stored. */
    while (pile->count < 2 && !one_in(3) && !(pile->count > 0 && is_unique(last_item))) {
        push(pile, ++last_item);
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

/* The tiles wrap round in both directions, and each has a barn that reaches onto three others. */
static void publish(void)
{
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
}

static int number_in(const char *text)
{
    return (int)strtol(text, NULL, 10);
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

static void open_dungeon(void)
{
    struct fb_site *level = NULL;
    for (int i = FIRST_LEVEL; i <= LAST_LEVEL; i++) {
        const char *key = format("%d", i);
        EXPECT(!fb_world_find_level(rig.world, key));
        level = fb_world_open_level(rig.world, &(struct fb_level){key, "cave", key, level});
        model.paths[i] = format("%s", fb_site_path(level));
    }
}

static int index_of(const struct fb_site *wanted)
{
    int index = 0;
    while (strcmp(model.paths[index], fb_site_path(wanted)) != 0)
        index++;
    return index;
}

static bool save_players(void *context UNUSED)
{
    for (int i = 0; i < PLAYERS; i++) {
        /* The world may tick before the players are back in it. */
        if (!body_of(i))
            continue;
        struct fb_buffer pack = {0};
        fb_object_pack(body_of(i), &pack);
        struct fb_player_record record = {.name = (char[]){(char)('0' + i), '\0'},
                                          .secret = "",
                                          .map = model.paths[players[i].map],
                                          .x = players[i].x,
                                          .y = players[i].y,
                                          .inventory = fb_buffer_text(&pack)};
        EXPECT(fb_world_save_player(rig.world, &record));
        fb_buffer_free(&pack);
    }
    captured = model;
    return true;
}

static bool note_pack(void *packs, const struct fb_player_record *record)
{
    const struct player *player = &players[number_in(record->name)];
    EXPECT(strcmp(record->map, model.paths[player->map]) == 0);
    EXPECT(record->x == player->x && record->y == player->y);
    ((const char **)packs)[player - players] = format("%s", record->inventory);
    return true;
}

static void bring_players_in(void)
{
    const char *packs[PLAYERS] = {NULL};
    struct fb_error error;
    EXPECT(fb_world_read_players(rig.world, note_pack, packs, &error));
    for (int i = 0; i < PLAYERS; i++)
        players[i] = (struct player){.map = players[i].map, .x = players[i].x, .y = players[i].y};
    watched.handle = (struct fb_handle){0};

    for (int i = 0; i < PLAYERS; i++) {
        struct fb_object *body =
            put_hero(hold(model.paths[players[i].map]), players[i].x, players[i].y);
        EXPECT(fb_object_unpack(rig.world, body, packs[i] ? packs[i] : "", &error));
        players[i].body = fb_object_handle(rig.world, body);
    }
}

static struct pile *underfoot(int who)
{
    return &model.squares[players[who].map][players[who].x][players[who].y];
}

/* Takes an item off the pile at random, and returns its counterpart in the list. It is found by its
 * position, because a reset makes a second item with the same number. */
static struct fb_object *pick(struct pile *pile, struct fb_object *top)
{
    int index = random_below(pile->count);
    struct fb_object *object = fb_object_bottom(top);
    for (int passed = 0; item_of(object) == 0 || passed++ < index;)
        object = object->above;
    for (pile->count--; index < pile->count; index++)
        pile->items[index] = pile->items[index + 1];
    return object;
}

static struct fb_object *pick_underfoot(int who)
{
    const struct fb_object *body = body_of(who);
    return pick(underfoot(who), fb_map_top(body->map, body->x, body->y));
}

static void go_to(int who, struct fb_place place)
{
    struct player *player = &players[who];
    struct fb_site *from = site(model.paths[player->map]), *awaited = player->awaited;
    enum fb_reach reach = fb_place_resolve(&place);
    if (reach == FB_NOWHERE) {
        EXPECT(player->map >= TILES);
        return;
    }

    fb_site_hold(place.site);
    if (reach == FB_REACHED) {
        EXPECT(fb_object_put(rig.world, body_of(who), fb_site_map(place.site), place.x, place.y));
        fb_site_release(from);
        *player = (struct player){index_of(place.site), place.x, place.y, player->body, NULL};
    } else {
        player->awaited = place.site;
    }
    if (awaited)
        fb_site_release(awaited);
}

static void walk(int who)
{
    struct fb_place place = {site(model.paths[players[who].map]), players[who].x, players[who].y};
    place.x += random_below(3) - 1;
    place.y += random_below(3) - 1;
    go_to(who, place);
}

static void jump(int who)
{
    struct fb_site *awaited = players[who].awaited;
    go_to(who, (struct fb_place){awaited ? awaited : site(RANDOM_FROM(model.paths)), 1, 1});
}

/* Half of them have several parts, and so straddle the edges. As in the game, none enters a vault.
 */
static void move_a_monster(int who UNUSED)
{
    int number = random_below(MAPS);
    struct whereabouts *at = &model.monsters[number];
    const struct fb_map *map = at->map == GONE ? NULL : fb_site_map(site(model.paths[at->map]));
    if (!map)
        return;
    struct fb_place to = {fb_map_site(map), at->x, at->y};
    to.x += random_below(3) - 1;
    to.y += random_below(3) - 1;
    if (fb_place_resolve(&to) != FB_REACHED || is_vault(to.x, to.y))
        return;
    EXPECT(fb_object_put(rig.world, find_monster(map, at->x, at->y, number), fb_site_map(to.site),
                         to.x, to.y));
    *at = (struct whereabouts){index_of(to.site), to.x, to.y};
}

static void get(int who)
{
    if (underfoot(who)->count == 0 || !has_room(&model.packs[who]))
        return;
    struct fb_object *object = pick_underfoot(who);
    fb_object_give(rig.world, object, body_of(who));
    push(&model.packs[who], item_of(object));
}

static void drop(int who)
{
    if (model.packs[who].count == 0 || !has_room(underfoot(who)))
        return;
    struct fb_object *body = body_of(who);
    struct fb_object *object = pick(&model.packs[who], body->inventory);
    watched.item = item_of(object);
    watched.handle = fb_object_handle(rig.world, object);
    fb_object_drop(rig.world, object, body->map, body->x, body->y);
    push(underfoot(who), watched.item);
}

static void conjure(int who)
{
    if (!has_room(&model.packs[who]))
        return;
    struct fb_object *object = create(is_unique(++last_item) ? "crown" : "rat");
    EXPECT(fb_object_set(rig.world, object, FB_KEY_VALUE, format("%d", last_item)));
    fb_object_give(rig.world, object, body_of(who));
    push(&model.packs[who], last_item);
}

static void destroy(int who)
{
    if (underfoot(who)->count > 0)
        fb_object_destroy(rig.world, pick_underfoot(who));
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

static void reset_in_model(int map)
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

static bool is_held(int map)
{
    for (int i = 0; i < PLAYERS; i++)
        if (players[i].map == map || players[i].awaited == site(model.paths[map]))
            return true;
    return false;
}

/* The other member of its reset group, or itself. */
static int partner_of(int map)
{
    if (map == FIRST_MEMBER || map == FIRST_LEVEL)
        return map + 1;
    return map == LAST_MEMBER || map == LAST_LEVEL ? map - 1 : map;
}

static void reset_a_map(int who UNUSED)
{
    int map = random_below(MAPS), partner = partner_of(map);
    for (int i = 0; i < PLAYERS; i++)
        if (players[i].map == map)
            return;
    fb_site_reset(site(model.paths[map]));
    if (map == UNIQUE_TILE || map == PRIVATE)
        return;
    reset_in_model(map);
    if (!is_held(partner))
        reset_in_model(partner);
    if (map >= FIRST_LEVEL && !is_held(map) && !is_held(partner)) {
        open_dungeon();
        dungeons_ended++;
    }
}

static void swap_a_map(int who UNUSED)
{
    fb_site_swap(site(RANDOM_FROM(model.paths)));
}

static void prefetch_a_map(int who UNUSED)
{
    fb_site_prefetch(site(RANDOM_FROM(model.paths)));
}

static void end_tick(int who UNUSED)
{
    tick(120);
}

static void poll_world(int who UNUSED)
{
    fb_world_poll(rig.world);
}

/* However slow the workers are on this machine, this lets the players get somewhere. */
static void let_workers_catch_up(int who UNUSED)
{
    fb_world_settle(rig.world);
}

/* A crash now would leave the world as it stood when the last checkpoint was captured. */
static void inspect_the_store(int who UNUSED)
{
    fb_world_settle(rig.world);
    for (int i = 0; i < MAPS; i++)
        expect_map(stored_map(captured.paths[i]), &captured, i);
}

static void change_policy(int who UNUSED)
{
    static const int64_t times[] = {0, 120, 1000, FB_NEVER};
    static const size_t limits[] = {0, 1, 100};
    rig.options.policy.timeout = RANDOM_FROM(times);
    rig.options.policy.release_after = one_in(4) ? 5 * SECOND : FB_NEVER;
    rig.options.policy.max_objects = RANDOM_FROM(limits);
    apply_policy();
}

static void change_heap(int who UNUSED)
{
    switch_heap(fb_backend_at((size_t)random_below((int)fb_backend_count())));
}

static void restart(int who UNUSED)
{
    restart_after(SECOND);
    bring_players_in();
}

static void take_a_step(void)
{
    static const struct {
        void (*act)(int who);
        int per_thousand;
    } actions[] = {
        {walk, 200},
        {jump, 40},
        {move_a_monster, 80},
        {get, 90},
        {drop, 110},
        {conjure, 30},
        {destroy, 40},
        {end_tick, 160},
        {poll_world, 50},
        {swap_a_map, 60},
        {prefetch_a_map, 40},
        {reset_a_map, 25},
        {change_policy, 10},
        {let_workers_catch_up, 50},
        {inspect_the_store, 10},
        {change_heap, 3},
        {restart, 2},
    };
    size_t chosen = 0;
    for (int roll = random_below(1000); (roll -= actions[chosen].per_thousand) >= 0;)
        chosen++;
    actions[chosen].act(random_below(PLAYERS));
}

static void setup(void)
{
    rig_setup();
    rig.options.hooks.save_players = save_players;
    rig.options.policy.timeout = 240;

    /* The model could not tell when a timed reset falls, so it asks for its own. */
    rig.options.policy.reset = false;
    published = (struct model){0};
    memset(players, 0, sizeof players);
    last_item = 0;
    dungeons_ended = 0;
    struct fb_error error;
    EXPECT(fb_folder_add_source(rig.folder, "/random", &(struct fb_source){.build = build_level},
                                &error));
}

/* Each run of the loop is a seed, and each seed starts on another backend. */
START_TEST(the_world_agrees_with_a_model)
{
    random_seed((uint64_t)_i);
    rig.options.backend = fb_backend_at((size_t)_i % fb_backend_count());
    publish();
    open_world();
    open_dungeon();

    /* Only a load tells the world of a map's group. */
    for (int i = 0; i < MAPS; i++)
        visit(model.paths[i]);
    run(SECOND);
    bring_players_in();
    for (int step = 0; step < STEPS; step++) {
        take_a_step();
        expect_agreement();
    }

    restart(0);
    for (int i = 0; i < MAPS; i++)
        hold(model.paths[i]);
    expect_agreement();
    ck_assert_uint_gt(dungeons_ended, 0);
    ck_assert_int_eq(query("SELECT count(*) FROM map_details WHERE level_key != ''"), 2);
    ck_assert_uint_gt(rig.events[FB_EVENT_SWAPPED], 20);
    ck_assert_uint_gt(rig.events[FB_EVENT_RESET], 20);
    ck_assert_uint_eq(rig.events[FB_EVENT_LOAD_FAILED] + rig.events[FB_EVENT_WARNING], 0);
}
END_TEST

Suite *model_suite(void)
{
    TCase *tests;
    Suite *suite = new_suite("model", setup, rig_teardown, &tests);
    tcase_add_loop_test(tests, the_world_agrees_with_a_model, 0, SEEDS);
    return suite;
}
