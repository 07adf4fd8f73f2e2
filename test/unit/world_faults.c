/* Every item exists exactly once, whichever allocation, write or sync fails.
 *
 * One story runs from opening a world to closing it: a player takes a gem from /mine, carries it
 * while that map leaves and comes back, and puts it down in /home. It is told again and again, with
 * the fault one step later each time. */
#include "test/unit/support_world.h"

#include <sqlite3.h>

/* A step that fails is tried again, so a single fault must not end the story. */
#define TWICE(step) ((step) || (step))

enum whereabouts { IN_THE_MINE, CARRIED, AT_HOME };

static struct fb_object *hero;
static enum whereabouts gem;

static bool save_players(void *context UNUSED)
{
    if (!hero)
        return true;
    struct fb_buffer pack = {0};
    fb_object_pack(hero, &pack);
    struct fb_player_record record = {"ann", "", "/home", 0, 0, fb_buffer_text(&pack)};
    bool saved = !pack.failed && fb_world_save_player(rig.world, &record);
    fb_buffer_free(&pack);
    return saved;
}

static void setup(void)
{
    rig_setup();
    rig.options.backend = faulty_backend();
    rig.options.hooks.save_players = save_players;
    rig.options.policy.release_after = FB_NEVER;
    write_map("/mine", 2, 2, "", "arch ghost\nend\narch barn\nend\narch coin\nname gem\nend\n");
    write_map("/home", 2, 2, "", "");
    hero = NULL;
}

static struct fb_map *try_hold(const char *path, size_t objects)
{
    struct fb_site *found = fb_world_site(rig.world, NULL, path);
    if (!found)
        return NULL;
    fb_site_hold(found);
    run(2 * SECOND);
    struct fb_map *map = fb_site_map(found);
    if (!map) {
        fb_site_release(found);
        return NULL;
    }
    expect_sound(map);
    EXPECT_MSG(map->objects == objects, "%s is half built: %zu objects", path, map->objects);
    return map;
}

static struct fb_object *try_create(const char *archetype, unsigned flags)
{
    return fb_object_create(rig.world, fb_archetype_find(fb_world_archetypes(rig.world), archetype),
                            flags);
}

static bool send_away(const char *path)
{
    release(path);
    fb_site_swap(site(path));
    run(2 * SECOND);
    run(2 * SECOND);
    return state_of(path) == FB_SITE_ABSENT;
}

/* Returns whether it got to the end. Nothing here allocates but the library. */
static bool play(void)
{
    struct fb_map *home, *mine;
    if (!TWICE(home = try_hold("/home", 4)) || !TWICE(mine = try_hold("/mine", 10)) ||
        !TWICE(hero = try_create("rat", FB_OBJECT_TRANSIENT)))
        return false;
    fb_object_put(rig.world, hero, home, 0, 0);

    struct fb_object *object = fb_map_top(mine, 0, 0);
    fb_object_give(rig.world, object, hero);
    gem = CARRIED;
    if (!TWICE(fb_object_resolve(rig.world, fb_object_handle(rig.world, object)) == object) ||
        !TWICE(fb_object_set(rig.world, object, FB_KEY_TITLE, "of the deep")) ||
        !send_away("/mine") || !TWICE(try_hold("/mine", 9)))
        return false;

    fb_object_drop(rig.world, object, home, 1, 1);
    gem = AT_HOME;
    return true;
}

struct ending {
    bool opened, finished, saved;
};

static struct ending tell_story(void)
{
    struct fb_error error = {0};
    gem = IN_THE_MINE;
    rig.world = fb_world_open(&rig.options, rig.now, &error);
    struct ending ending = {.opened = rig.world != NULL};
    if (ending.opened) {
        ending.finished = play();
        ending.saved = fb_world_close(rig.world, &error);
    }
    EXPECT(ending.saved || error.status == FB_NO_MEMORY || error.status == FB_IO);
    rig.world = NULL;
    hero = NULL;
    return ending;
}

static int gems_in(const char *text)
{
    int count = 0;
    for (; (text = strstr(text, "name gem\n")); text++)
        count++;
    return count;
}

static bool count_carried(void *count, const struct fb_player_record *record)
{
    *(int *)count += gems_in(record->inventory);
    return true;
}

static enum whereabouts find_the_one_gem(long step)
{
    struct fb_error error;
    int carried = 0;
    open_world();
    EXPECT(fb_world_read_players(rig.world, count_carried, &carried, &error));
    int in_the_mine = gems_in(map_text(hold("/mine"))), at_home = gems_in(map_text(hold("/home")));
    close_world();
    EXPECT_MSG(in_the_mine + carried + at_home == 1,
               "step %ld: %d in the mine, %d carried and %d at home", step, in_the_mine, carried,
               at_home);
    return carried ? CARRIED : at_home ? AT_HOME : IN_THE_MINE;
}

static const struct plan {
    enum fault kind;
    enum persistence persistence;
} plans[] = {
    {FAULT_MALLOC, ONCE},     {FAULT_MALLOC, FROM_THEN_ON},
    {FAULT_HEAP_BATCH, ONCE}, {FAULT_HEAP_BATCH, FROM_THEN_ON},
    {FAULT_DISK, ONCE},       {FAULT_DISK, FROM_THEN_ON},
};

START_TEST(the_gem_exists_once_whatever_fails)
{
    const struct plan *plan = &plans[_i];
    long step = 0;
    for (bool struck = true; struck; step++) {
        remove_tree("state");
        memset(rig.events, 0, sizeof rig.events);
        long before = live_mallocs();
        faults_start(plan->kind, step, plan->persistence);
        struct ending ending = tell_story();
        struck = faults_stop();

        EXPECT_MSG(live_mallocs() == before && sqlite3_memory_used() == 0, "step %ld leaks", step);
        EXPECT_MSG(ending.finished || !ending.opened || plan->persistence == FROM_THEN_ON,
                   "step %ld: the world did not recover", step);
        EXPECT(struck || (ending.finished && ending.saved));
        EXPECT(rig.events[FB_EVENT_STORE_FAILED] <= 1);
        enum whereabouts found = find_the_one_gem(step);
        EXPECT_MSG(ending.saved ? found == gem : found <= gem, "step %ld: the gem has moved", step);
    }
    ck_assert_int_gt(step, 10);
}
END_TEST

/* Leaves /mine leaving, without its gem, and the disk full. */
static struct fb_map *begin_an_outage(void)
{
    open_world();
    struct fb_map *mine = hold("/mine"), *home = hold("/home");
    fb_object_drop(rig.world, fb_map_top(mine, 0, 0), home, 0, 0);
    faults_start(FAULT_DISK, 0, FROM_THEN_ON);
    EXPECT(!send_away("/mine"));
    return home;
}

START_TEST(an_outage_frees_nothing_is_told_once_and_ends_by_itself)
{
    struct fb_map *home = begin_an_outage();
    for (int i = 0; i < 10; i++) {
        drop_new("apple", home, 1, 0);
        run(TIMEOUT);
    }
    ck_assert_int_eq(state_of("/mine"), FB_SITE_LEAVING);
    ck_assert(stats()->store_failing && stats()->checkpoints_failed >= 10);
    ck_assert_uint_eq(rig.events[FB_EVENT_STORE_FAILED], 1);
    ck_assert_ptr_nonnull(strstr(rig.messages[FB_EVENT_STORE_FAILED], "disk is full"));
    ck_assert_int_eq(gems_in(map_text(stored_map("/mine"))), 1);

    faults_stop();
    run(SECOND);
    ck_assert_int_eq(state_of("/mine"), FB_SITE_ABSENT);
    ck_assert(!stats()->store_failing && rig.events[FB_EVENT_STORE_RECOVERED] == 1);
    ck_assert_int_eq(gems_in(map_text(stored_map("/mine"))), 0);
    expect_same_text(map_text(stored_map("/home")), map_text(home), "the store");
}
END_TEST

START_TEST(play_goes_on_during_an_outage)
{
    begin_an_outage();
    write_map("/road", 1, 1, "", "");
    visit("/road");
    run(TIMEOUT);
    ck_assert_int_eq(state_of("/road"), FB_SITE_ABSENT);

    /* A reset that began now would shut everyone out of the map until the disk came back. */
    run(7200 * SECOND);
    ck_assert_int_eq(gems_in(map_text(hold("/mine"))), 0);
    faults_stop();
}
END_TEST

START_TEST(closing_during_an_outage_says_so)
{
    begin_an_outage();
    struct fb_error error;
    ck_assert(!fb_world_close(rig.world, &error));
    ck_assert_int_eq(error.status, FB_IO);
    faults_stop();
    ck_assert_int_eq(find_the_one_gem(0), IN_THE_MINE);
}
END_TEST

START_TEST(closing_just_after_an_outage_saves_everything)
{
    drop_new("apple", begin_an_outage(), 1, 0);
    faults_stop();
    close_world();
    ck_assert_int_eq(find_the_one_gem(0), AT_HOME);
    ck_assert_str_eq(names_at(stored_map("/home"), 1, 0), "grass, apple");
}
END_TEST

Suite *world_faults_suite(void)
{
    TCase *tests;
    Suite *suite = new_suite("world_faults", setup, rig_teardown, &tests);
    tcase_add_loop_test(tests, the_gem_exists_once_whatever_fails, 0, (int)COUNT_OF(plans));
    tcase_add_test(tests, an_outage_frees_nothing_is_told_once_and_ends_by_itself);
    tcase_add_test(tests, play_goes_on_during_an_outage);
    tcase_add_test(tests, closing_during_an_outage_says_so);
    tcase_add_test(tests, closing_just_after_an_outage_saves_everything);
    return suite;
}
