/* Large piles and inventories: pieces, slices, what a map counts for, and overdue checkpoints. */
#include "common/store/commit.h"
#include "test/unit/support_world.h"

enum { TICK = 120 };

static struct {
    struct fb_handle hero;
    bool refuses;
} host;

static struct fb_object *hero(void)
{
    return fb_object_resolve(rig.world, host.hero);
}

static bool save_hero(void *context UNUSED)
{
    struct fb_object *body = hero();
    if (!body || host.refuses)
        return !host.refuses;
    struct fb_player_record record = {"hero", "", body->map->path, body->x, body->y, ""};
    return body->flags & FB_OBJECT_SAVED ? fb_world_move_player(rig.world, &record)
                                         : fb_world_save_holder(rig.world, &record, body);
}

static void setup(void)
{
    rig_setup();
    memset(&host, 0, sizeof host);
    rig.options.hooks.save_players = save_hero;
    write_map("/a", 2, 1, "", "");
    write_map("/b", 2, 1, "", "");
    open_world();
    host.hero = fb_object_handle(rig.world, put_hero(hold("/a"), 1, 0));
}

static struct fb_map *map_a(void)
{
    return fb_site_map(site("/a"));
}

static void pile_up(struct fb_map *map, int count)
{
    for (int i = 0; i < count; i++)
        drop_new("coin", map, 0, 0);
}

static void fill(struct fb_object *holder, int count)
{
    for (int i = 0; i < count; i++)
        fb_object_give(rig.world, create("coin"), holder);
}

static void save(void)
{
    fb_world_expect_holder(rig.world, hero());
    for (uint64_t before = stats()->checkpoints; stats()->checkpoints == before;) {
        tick(rig.options.policy.checkpoint / 4);
        fb_world_settle(rig.world);
    }
}

static bool copy_inventory(void *text, const struct fb_player_record *record)
{
    fb_buffer_puts(text, record->inventory);
    return true;
}

static const char *stored_inventory(void)
{
    struct fb_buffer text = {0};
    struct fb_error error;
    EXPECT(fb_world_read_players(rig.world, copy_inventory, &text, &error));
    return keep(&text);
}

static void expect_store_is_as_memory(void)
{
    struct fb_buffer packed = {0};
    fb_object_pack(hero(), &packed);
    expect_same_text(stored_inventory(), keep(&packed), "the inventory");
    for (const char *const *path = (const char *const[]){"/a", "/b", NULL}; *path; path++) {
        const struct fb_map *map = fb_site_map(site(*path));
        if (map) {
            expect_sound(map);
            expect_same_text(map_text(stored_map(*path)), map_text(map), *path);
        }
    }
}

static int64_t last_piece(void)
{
    return query("SELECT max(piece) FROM pieces");
}

static int64_t bytes_after(int64_t piece)
{
    return query(
        format("SELECT sum(length(objects)) FROM pieces WHERE piece > %lld", (long long)piece));
}

START_TEST(a_step_writes_no_belongings)
{
    fill(hero(), 5000);
    save();
    int64_t last = last_piece();

    /* A row that was written again would have a reference for each piece, and would count them. */
    query("CREATE TRIGGER no_uses AFTER UPDATE ON piece_uses BEGIN DELETE FROM players; END");
    fb_object_put(rig.world, hero(), hold("/b"), 1, 0);
    save();
    ck_assert_int_eq(query("SELECT count(*) FROM players WHERE map = '/b'"), 1);
    ck_assert_int_eq(last_piece(), last);
    expect_store_is_as_memory();
}
END_TEST

START_TEST(a_change_to_a_pile_writes_one_piece)
{
    pile_up(map_a(), 10000);
    save();
    int64_t last = last_piece(), all = bytes_after(0);
    struct fb_object *coin = fb_map_top(map_a(), 0, 0);
    for (int i = 0; i < 5000; i++)
        coin = coin->below;
    fb_object_set(rig.world, coin, FB_KEY_NAME, "odd one");
    save();
    ck_assert_int_lt(bytes_after(last), all / 15);
    ck_assert_int_lt(bytes_after(0), all + 20);
    ck_assert_int_le(query("SELECT max(length(objects)) FROM squares"), 1000);
    expect_store_is_as_memory();
}
END_TEST

START_TEST(a_large_change_goes_in_slices_and_shows_all_at_once)
{
    enum { COINS = 60000 };
    fill(hero(), COINS);
    save();
    int64_t last = last_piece();
    while (hero()->inventory)
        fb_object_drop(rig.world, hero()->inventory, map_a(), 0, 0);

    tick(SECOND);
    size_t written = 0;
    for (struct fb_object *each = fb_map_top(map_a(), 0, 0); each; each = each->below)
        written += (each->flags & FB_OBJECT_SAVED) != 0;
    ck_assert_uint_gt(written, 0);
    ck_assert_uint_le(written, 5000);

    /* Pieces are on disk now, but a crash would find the coins where they were. */
    fb_world_settle(rig.world);
    ck_assert_int_gt(bytes_after(last), 0);
    ck_assert_uint_eq(stored_map("/a")->objects, 2);
    ck_assert_uint_eq(strlen(stored_inventory()), COINS * strlen("arch coin\nend\n"));

    save();
    ck_assert_uint_eq(stored_map("/a")->objects, 2 + COINS);
    ck_assert_str_eq(stored_inventory(), "");
}
END_TEST

START_TEST(a_large_change_in_every_tick_does_not_starve_the_checkpoint)
{
    int ticks = 0;
    for (; stats()->checkpoints == 0; ticks++) {
        pile_up(map_a(), 10000);
        tick(SECOND / 4);
        fb_world_settle(rig.world);
        ck_assert_int_le(ticks, 6);
    }
    ck_assert_uint_eq(stored_map("/a")->objects, 2 + 10000 * (size_t)ticks);
}
END_TEST

/* Some object at any depth in a list, which may be a tail or the hero. */
static struct fb_object *pick(struct fb_object *top)
{
    for (int steps = random_below(700); top && top->below && steps > 0; steps--)
        top = top->below;
    return top && fb_object_contents(top) && one_in(2) ? pick(top->inventory) : top;
}

static void change_something(struct fb_map *maps[2])
{
    struct fb_map *map = maps[random_below(2)];
    struct fb_object *object = pick(one_in(3) ? hero()->inventory : fb_map_top(map, 0, 0));
    if (!object || object->flags & (FB_OBJECT_TAIL | FB_OBJECT_TRANSIENT))
        object = drop_new("sack", map, 0, 0);
    switch (random_below(9)) {
    case 0:
        pile_up(map, random_below(300));
        break;
    case 1:
        fill(one_in(2) ? object : hero(), random_below(300));
        break;
    case 2:
        fb_object_destroy(rig.world, object);
        break;
    case 3:
        fb_object_give(rig.world, object, hero());
        break;
    case 4:
        fb_object_drop(rig.world, object, maps[random_below(2)], 0, 0);
        break;
    case 5:
        fb_object_set(rig.world, object, FB_KEY_NAME, format("thing %d", random_below(1000)));
        break;
    case 6:
        fb_object_put(rig.world, hero(), map, random_below(2), 0);
        break;
    case 7:
        put_new("cloud", map, 0, 0);
        break;
    default:
        fb_object_handle(rig.world, object);
    }
}

START_TEST(random_changes_read_back_and_leave_no_piece_behind)
{
    random_seed((uint64_t)_i);
    struct fb_map *maps[] = {map_a(), hold("/b")};
    for (int round = 0; round < 15; round++) {
        for (int i = 0; i < 12; i++)
            change_something(maps);
        save();
        expect_store_is_as_memory();
    }
    ck_assert_int_gt(query("SELECT count(*) FROM pieces"), 5);

    while (hero()->inventory)
        fb_object_destroy(rig.world, hero()->inventory);
    save();
    reset("/a");
    reset("/b");
    run(SECOND);
    ck_assert_int_eq(query("SELECT count(*) FROM pieces"), 0);
    ck_assert_int_eq(query("SELECT count(*) FROM piece_uses"), 0);
}
END_TEST

START_TEST(a_handle_within_a_piece_follows_its_holder_to_another_map)
{
    fill(hero(), 100);
    save();
    struct fb_handle coin = fb_object_handle(rig.world, hero()->inventory->below);
    fb_object_put(rig.world, hero(), hold("/b"), 0, 0);
    swap_out("/a");
    ck_assert_ptr_eq(fb_object_resolve(rig.world, coin), hero()->inventory->below);
}
END_TEST

START_TEST(what_is_unique_within_a_piece_outlasts_a_reset)
{
    struct fb_map *map = hold("/b");
    pile_up(map, 100);
    drop_new("crown", map, 0, 0);
    pile_up(map, 100);
    reset("/b");
    ck_assert_str_eq(names_at(hold("/b"), 0, 0), "grass, crown");
}
END_TEST

START_TEST(a_damaged_piece_sets_its_square_aside)
{
    pile_up(hold("/b"), 1000);
    swap_out("/b");
    query("UPDATE pieces SET checksum = 0 WHERE piece = (SELECT max(piece) FROM pieces)");
    ck_assert_str_eq(names_at(hold("/b"), 0, 0), "grass");
    run(SECOND);
    ck_assert_int_gt(query("SELECT length(objects) FROM damaged"), 1000 * 14);
}
END_TEST

START_TEST(a_map_from_the_store_counts_for_what_it_holds)
{
    struct fb_map *map = hold("/b");
    for (int i = 0; i < 3000; i++)
        fb_object_set(rig.world, drop_new("coin", map, 0, 0), FB_KEY_NAME, format("coin %d", i));
    swap_out("/b");
    size_t before = fb_heap_measure(fb_world_heap(rig.world, 0)).live_bytes;
    size_t counted = fb_map_bytes(hold("/b"));
    size_t held = fb_heap_measure(fb_world_heap(rig.world, 0)).live_bytes - before;
    ck_assert_uint_gt(counted, held * 9 / 10);
    ck_assert_uint_le(counted, held * 11 / 10);
}
END_TEST

START_TEST(a_map_from_the_store_does_not_count_what_was_taken)
{
    write_map("/named", 2, 1, "", "arch coin\nname old\nend\narch coin\nname old\nx 1\nend\n");
    write_map("/never", 2, 1, "", "");
    for (int x = 0; x < 2; x++)
        fb_object_destroy(rig.world, fb_map_top(hold("/named"), x, 0));
    swap_out("/named");
    ck_assert_uint_eq(fb_map_bytes(hold("/named")), fb_map_bytes(hold("/never")));
}
END_TEST

START_TEST(a_checkpoint_that_is_put_off_becomes_overdue)
{
    host.refuses = true;
    for (int64_t waited = 0; waited < 3 * SECOND; waited += TICK) {
        if (waited < 1900)
            ck_assert_ptr_null(fb_world_overdue(rig.world).cause);
        tick(TICK);
    }
    ck_assert_int_gt(fb_world_overdue(rig.world).milliseconds, SECOND);
    ck_assert_ptr_nonnull(strstr(fb_world_overdue(rig.world).cause, "no memory"));

    host.refuses = false;
    run(TICK);
    ck_assert_int_eq(fb_world_overdue(rig.world).milliseconds, 0);
}
END_TEST

Suite *hoards_suite(void)
{
    TCase *tests;
    Suite *suite = new_suite("hoards", setup, rig_teardown, &tests);
    tcase_add_test(tests, a_step_writes_no_belongings);
    tcase_add_test(tests, a_change_to_a_pile_writes_one_piece);
    tcase_add_test(tests, a_large_change_goes_in_slices_and_shows_all_at_once);
    tcase_add_test(tests, a_large_change_in_every_tick_does_not_starve_the_checkpoint);
    tcase_add_loop_test(tests, random_changes_read_back_and_leave_no_piece_behind, 1, 4);
    tcase_add_test(tests, a_handle_within_a_piece_follows_its_holder_to_another_map);
    tcase_add_test(tests, what_is_unique_within_a_piece_outlasts_a_reset);
    tcase_add_test(tests, a_damaged_piece_sets_its_square_aside);
    tcase_add_test(tests, a_map_from_the_store_counts_for_what_it_holds);
    tcase_add_test(tests, a_map_from_the_store_does_not_count_what_was_taken);
    tcase_add_test(tests, a_checkpoint_that_is_put_off_becomes_overdue);
    return suite;
}
