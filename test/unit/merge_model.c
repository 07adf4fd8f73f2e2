/* Random play, edits, reverts, resets and kills, after each of which every lasting item must exist
 * exactly once. The oracle counts names in text, and knows nothing of how a merge works. */
#include "test/unit/support_world.h"

#include <firebreak/lifetime.h>

#include <sqlite3.h>
#include <stdio.h>
#include <stdlib.h>

enum { SEEDS = 100, STEPS = 250, SIDE = 4, DESKS = 3, GEMS = 8, TWINS = 3, MOST_COINS = STEPS };

/* A desk or a gem of the file. A gem may lie in a desk, and is then wherever that is. */
struct published {
    int x, y, desk, value;
    bool is_deleted;
};

/* The first TWINS gems are alike in every key, and so are all the desks. */
struct version {
    int width, comment;
    bool is_unique, is_reversed;
    bool has_vault[SIDE][SIDE], has_wall[SIDE][SIDE];
    struct published desks[DESKS], gems[GEMS];
};

/* What a kill takes back to the last checkpoint. */
struct ledger {
    int carried_gems[GEMS]; /* The twins all count as the first. */
    bool was_taken[GEMS], was_moved[GEMS], has_coin[MOST_COINS];
};

static struct model {
    const char *path;
    struct version versions[STEPS + 1];
    int version_count, coins;
    struct ledger now, saved;
    struct fb_map *map;
} model;

static struct version *current(void)
{
    return &model.versions[model.version_count - 1];
}

static bool is_published(const struct version *version, const struct published *thing)
{
    return !thing->is_deleted &&
           (thing->desk < 0 ? thing->x < version->width
                            : is_published(version, &version->desks[thing->desk]));
}

static int name_of_gem(int gem)
{
    return gem < TWINS ? 0 : gem;
}

static void write_gems(struct fb_buffer *text, const struct version *version, int desk)
{
    for (int i = 0; i < GEMS; i++) {
        int number = version->is_reversed ? GEMS - 1 - i : i;
        const struct published *gem = &version->gems[number];
        if (gem->desk == desk && is_published(version, gem))
            fb_buffer_printf(text, "arch gem%d\nname gem %d\nvalue %d\nx %d\ny %d\nend\n",
                             name_of_gem(number), name_of_gem(number),
                             number < TWINS ? 0 : gem->value, desk < 0 ? gem->x : 0,
                             desk < 0 ? gem->y : 0);
    }
}

static void publish(void)
{
    const struct version *version = current();
    struct fb_buffer text = {0};
    fb_buffer_printf(&text, "# %d\n", version->comment);
    for (int x = 0; x < version->width; x++) {
        for (int y = 0; y < SIDE; y++) {
            if (version->has_vault[x][y])
                fb_buffer_printf(&text, "arch vault\nx %d\ny %d\nend\n", x, y);
            if (version->has_wall[x][y])
                fb_buffer_printf(&text, "arch wall\nx %d\ny %d\nend\n", x, y);
        }
    }
    for (int i = 0; i < DESKS; i++) {
        const struct published *desk = &version->desks[i];
        if (!is_published(version, desk))
            continue;
        fb_buffer_printf(&text, "arch sack\nno_pick 1\nx %d\ny %d\n", desk->x, desk->y);
        write_gems(&text, version, i);
        fb_buffer_puts(&text, "end\n");
    }
    write_gems(&text, version, -1);
    write_map("/yard", version->width, SIDE, version->is_unique ? "unique 1" : "", keep(&text));
}

static struct published somewhere(bool may_be_in_desk)
{
    int x = random_below(SIDE), y = random_below(SIDE), value = random_below(2);
    return (struct published){x, y, may_be_in_desk && one_in(3) ? random_below(DESKS) : -1, value,
                              false};
}

static void change(struct version *version)
{
    int x = random_below(SIDE), y = random_below(SIDE);
    switch (random_below(11)) {
    case 0:
        version->width = 1 + x;
        break;
    case 1:
        version->is_unique = one_in(3);
        break;
    case 2:
        version->has_vault[x][y] ^= true;
        break;
    case 3:
        memset(version->has_vault, 0, sizeof version->has_vault);
        break;
    case 4:
        version->has_wall[x][y] ^= true;
        break;
    case 5:
        version->desks[random_below(DESKS)].is_deleted ^= true;
        break;
    case 6:
        version->gems[random_below(GEMS)].is_deleted ^= true;
        break;
    case 7:
        RANDOM_FROM(version->desks) = somewhere(false);
        break;
    case 8:
        version->is_reversed ^= true;
        version->comment++;
        break;
    default:
        RANDOM_FROM(version->gems) = somewhere(true);
    }
}

static void edit_or_revert(void)
{
    struct version next =
        one_in(3) ? model.versions[random_below(model.version_count)] : *current();
    while (!one_in(3))
        change(&next);
    model.versions[model.version_count++] = next;
    publish();
}

/* Play. */

static struct fb_object *random_object(int type)
{
    struct fb_object *chosen = NULL;
    int found = 0;
    for (int x = 0; x < model.map->width; x++)
        for (int y = 0; y < SIDE; y++)
            for (struct fb_object *root = fb_map_top(model.map, x, y); root; root = root->below)
                for (struct fb_object *each = root; each; each = fb_object_walk(root, each))
                    if (fb_object_traits(each)->type == type &&
                        fb_object_is(each, FB_TRAIT_HAS_WEIGHT) && one_in(++found))
                        chosen = each;
    return chosen;
}

static int number_in_name(const struct fb_object *object)
{
    return (int)strtol(strchr(fb_object_name(object), ' '), NULL, 10);
}

static bool keeps_all(int x, int y)
{
    return fb_site_lifetime(site(model.path)) != FB_LIFETIME_RESETS ||
           fb_map_has_unique_floor(model.map, x, y);
}

/* A coin is put only where it lasts. Returns whether there was such a place. */
static bool put_down(const char *archetype, const char *name)
{
    struct fb_object *desk = one_in(2) ? random_object(FB_TYPE_CONTAINER) : NULL;
    int x = desk ? desk->x : random_below(model.map->width);
    int y = desk ? desk->y : random_below(SIDE);
    if (fb_map_obstacle(model.map, x, y, FB_MOVE_WALK) ||
        (strcmp(archetype, "coin") == 0 && !keeps_all(x, y)))
        return false;
    struct fb_object *object = create(archetype);
    fb_object_set(rig.world, object, FB_KEY_NAME, name);
    if (desk)
        fb_object_stow(rig.world, object, desk);
    else
        fb_object_drop(rig.world, object, model.map, x, y);
    return true;
}

static void play(void)
{
    struct ledger *ledger = &model.now;
    int action = random_below(8), gem = name_of_gem(random_below(GEMS));
    struct fb_object *object = random_object(action == 0 ? FB_TYPE_MONEY : 0);
    if (action == 0 && object) {
        ledger->has_coin[number_in_name(object)] = false;
        fb_object_destroy(rig.world, object);
    } else if (action == 1 && object) {
        ledger->carried_gems[number_in_name(object)]++;
        ledger->was_taken[number_in_name(object)] = true;
        fb_object_destroy(rig.world, object);
    } else if (action == 2 && object) {
        /* As a pit does. If it lands where the file has it, it goes when the file drops it. */
        ledger->was_moved[number_in_name(object)] = true;
        int x = random_below(model.map->width), y = random_below(SIDE);
        fb_object_put(rig.world, object, model.map, x, y);
    } else if (action == 3 && ledger->carried_gems[gem] > 0) {
        ledger->carried_gems[gem] -= put_down(format("gem%d", gem), format("gem %d", gem));
    } else {
        ledger->has_coin[model.coins] = put_down("coin", format("coin %d", model.coins));
        model.coins++;
    }
}

/* The oracle. */

static int count_in(const char *text, const char *name, int number)
{
    char line[32];
    snprintf(line, sizeof line, "name %s %d\n", name, number);
    int count = 0;
    for (; (text = strstr(text, line)); text++)
        count++;
    return count;
}

static int append_row(void *text, int columns UNUSED, char **values, char **names UNUSED)
{
    fb_buffer_puts(text, values[0]);
    return 0;
}

/* The map, and the things that are aside. */
static struct fb_buffer everything(void)
{
    struct fb_buffer text = {0};
    fb_buffer_puts(&text, map_text(model.map));
    sqlite3 *db;
    EXPECT(sqlite3_open(STORE_FILE, &db) == SQLITE_OK &&
           sqlite3_exec(db, "SELECT objects FROM aside WHERE things > 0", append_row, &text,
                        NULL) == SQLITE_OK);
    sqlite3_close(db);
    return text;
}

static void check_counts(int step)
{
    struct fb_buffer text = everything();
    const struct version *version = current();
    for (int coin = 0; coin < model.coins; coin++) {
        int count = count_in(text.data, "coin", coin);
        EXPECT_MSG(count == model.now.has_coin[coin], "step %d: %d of coin %d", step, count, coin);
    }
    int twins = 0;
    for (int gem = GEMS - 1; gem >= 0; gem--) {
        bool is_there = is_published(version, &version->gems[gem]);
        twins += gem < TWINS && is_there;
        if (gem != name_of_gem(gem))
            continue;

        /* While some twins are out of the file, nobody can say whether those were the taken
         * ones. */
        int count = count_in(text.data, "gem", gem) + model.now.carried_gems[gem];
        int least = gem == 0 ? twins : is_there || model.now.was_taken[gem];
        bool has_left = model.now.was_taken[gem] || model.now.was_moved[gem];
        int most = !has_left ? least : gem == 0 ? TWINS : 1;
        EXPECT_MSG(least <= count && count <= most, "step %d: %d of gem %d, and not %d to %d", step,
                   count, gem, least, most);
    }
    fb_buffer_free(&text);
}

/* Leaves the store as a kill would: with what has been committed, and nothing else. */
static void kill_and_restart(void)
{
    fb_world_settle(rig.world);
    copy_tree("state", "killed");
    close_world();
    remove_tree("state");
    ck_assert_int_eq(rename("killed", "state"), 0);
    open_world();
    model.now = model.saved;
}

/* With one archetype, deleting a gem and putting another in its place would be a renaming. */
static void setup(void)
{
    write_archetypes();
    struct fb_buffer text = read_file("world/archetypes");
    for (int gem = 0; gem < GEMS; gem++)
        fb_buffer_printf(&text, "Object gem%d\nweight 1\nunique 1\nend\n", gem);
    write_file("world/archetypes", keep(&text));
    rig_setup_on_own_archetypes();
    open_world();
}

START_TEST(every_lasting_item_exists_exactly_once)
{
    random_seed((uint64_t)_i);
    model = (struct model){.path = _i % 4 ? "/yard" : "/~Ada/yard", .version_count = 1};
    *current() = (struct version){.width = SIDE};
    for (int i = 0; i < SIDE; i++)
        current()->has_vault[i][random_below(SIDE)] = true;
    for (int i = 0; i < DESKS; i++)
        current()->desks[i] = somewhere(false);
    for (int i = 0; i < GEMS; i++)
        current()->gems[i] = somewhere(true);
    publish();
    model.map = hold(model.path);

    for (int step = 0; step < STEPS; step++) {
        if (!one_in(3)) {
            play();
            continue;
        }
        if (!one_in(4))
            edit_or_revert();
        if (one_in(6)) {
            kill_and_restart();
        } else {
            (one_in(2) ? reset : swap_out)(model.path);
            model.saved = model.now;
        }

        /* Now and then a merge is killed before it is saved, or is reset at once. */
        hold(model.path);
        if (one_in(5))
            kill_and_restart();
        else if (one_in(4))
            reset(model.path);
        model.map = hold(model.path);
        run(SECOND);
        check_counts(step);
    }
}
END_TEST

Suite *merge_model_suite(void)
{
    TCase *tests;
    Suite *suite = new_suite("merge_model", setup, rig_teardown, &tests);
    tcase_add_loop_test(tests, every_lasting_item_exists_exactly_once, 0, SEEDS);
    return suite;
}
