/* Players wander at random over the model's world while its maps swap and reset, its heap is
 * switched and it is closed and opened. After each step the world must agree with the model. The
 * workers are seldom waited for, so they really do race the loop. */
#include "test/unit/support_model.h"

#include <firebreak/lifetime.h>

#include <stdlib.h>

enum { STEPS = 6000, SEEDS = 6 };

/* A player holds the map that it is on, and the one that it last failed to enter. */
struct player {
    int map, x, y;
    struct fb_handle body;
    struct fb_site *awaited;
};

static struct model captured;
static struct player players[PLAYERS];
static unsigned dungeons_ended;

static struct {
    struct fb_handle handle;
    int item;
} watched;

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

/* Half of them have several parts, and so straddle the edges. As in the game, none enters a
 * vault. */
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
    int item = model_new_item();
    struct fb_object *object = create(is_unique(item) ? "crown" : "rat");
    EXPECT(fb_object_set(rig.world, object, FB_KEY_VALUE, format("%d", item)));
    fb_object_give(rig.world, object, body_of(who));
    push(&model.packs[who], item);
}

static void destroy(int who)
{
    if (underfoot(who)->count > 0)
        fb_object_destroy(rig.world, pick_underfoot(who));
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
    model_reset(map);
    if (!is_held(partner))
        model_reset(partner);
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
    memset(players, 0, sizeof players);
    dungeons_ended = 0;
}

/* Each run of the loop is a seed, and each seed starts on another backend. */
START_TEST(the_world_agrees_with_a_model)
{
    random_seed((uint64_t)_i);
    rig.options.backend = fb_backend_at((size_t)_i % fb_backend_count());
    model_publish();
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
