/* A store of format version 1, exactly as the first release wrote it. Every later release must open
 * it whole, so nothing in this fixture may ever be edited. */
#include "common/store/connection.h"
#include "common/update/offline.h"
#include "test/unit/support_faults.h"
#include "test/unit/support_world.h"

/* When it was written, near enough; its map resets two hours later. */
#define WRITTEN_AT INT64_C(1798195051805)

static const char town[] = "arch map\nwidth 3\nheight 1\nend\n"
                           "arch grass\nend\narch coin\nend\n"
                           "arch grass\nx 1\nunique 1\nend\n"
                           "arch coin\nx 2\nunique 1\nend\n";

/* A player has taken both coins, and left a sack on the unique floor. */
static const char *const statements[] = {
    "PRAGMA application_id = 1181893227",
    "PRAGMA user_version = 1",
    "CREATE TABLE maps (path TEXT PRIMARY KEY, file_hash INTEGER NOT NULL, reset_at INTEGER NOT "
    "NULL, life INTEGER NOT NULL, checksum INTEGER NOT NULL) WITHOUT ROWID;",
    "INSERT INTO maps VALUES('/town', 6840116353355288148,1798202251805,0, 2144039427924851794);",
    "CREATE TABLE squares (map TEXT NOT NULL, x INTEGER NOT NULL, y INTEGER NOT NULL, lasting "
    "INTEGER NOT NULL, stale INTEGER NOT NULL, objects BLOB NOT NULL, checksum INTEGER NOT NULL, "
    "PRIMARY KEY (map, x, y)) WITHOUT ROWID;",
    "INSERT INTO squares VALUES('/town', 0,0,0,0,CAST('arch grass\nend\n' AS BLOB), "
    "5972621198082955028);",
    "INSERT INTO squares VALUES('/town', 1,0,2,0,CAST('arch grass\nunique 1\nend\narch "
    "sack\n#placed\nend\n' AS BLOB), 7930347969797444508);",
    "INSERT INTO squares VALUES('/town', 2,0,1,0,X'', 5477148075360027647);",
    "CREATE TABLE players (name TEXT PRIMARY KEY, secret TEXT NOT NULL, map TEXT NOT NULL, x "
    "INTEGER NOT NULL, y INTEGER NOT NULL, objects BLOB NOT NULL, checksum INTEGER NOT NULL) "
    "WITHOUT ROWID;",
    "INSERT INTO players VALUES('The operator', '!', '/town', 2,0,CAST('arch coin\nend\narch "
    "coin\nunique 1\nend\n' AS BLOB), -6325169592244500149);",
    "CREATE TABLE damaged (found_at TEXT DEFAULT CURRENT_TIMESTAMP, player TEXT, secret TEXT, map "
    "TEXT, x INTEGER, y INTEGER, objects BLOB);",
};

static void write_store(void)
{
    write_file(STORE_FILE, "");
    for (size_t i = 0; i < COUNT_OF(statements); i++)
        query(statements[i]);
}

static void setup(void)
{
    rig_setup();
    write_file("world/town", town);
    write_store();
    rig.now.wall = WRITTEN_AT;
    open_world();
}

static bool expect_the_operator(void *count, const struct fb_player_record *record)
{
    ck_assert_str_eq(
        format("%s|%s|%s|%d,%d", record->name, record->secret, record->map, record->x, record->y),
        "The operator|!|/town|2,0");
    ck_assert_str_eq(record->inventory, "arch coin\nend\narch coin\nunique 1\nend\n");
    ++*(int *)count;
    return true;
}

START_TEST(it_opens_whole)
{
    struct fb_map *map = hold("/town");
    ck_assert_str_eq(names_at(map, 0, 0), "grass");
    ck_assert_str_eq(names_at(map, 1, 0), "grass, sack");
    ck_assert(fb_map_top(map, 1, 0)->flags & FB_OBJECT_PLACED);
    ck_assert_ptr_null(fb_map_top(map, 2, 0));

    int players = 0;
    struct fb_error error;
    ck_assert(fb_world_read_players(rig.world, expect_the_operator, &players, &error));
    ck_assert_int_eq(players, 1);
    ck_assert_uint_eq(rig.events[FB_EVENT_WARNING], 0);
}
END_TEST

START_TEST(it_resets_when_it_was_due_to_and_keeps_what_is_unique)
{
    restart_after(7201 * SECOND);
    struct fb_map *map = hold("/town");
    ck_assert_str_eq(names_at(map, 0, 0), "grass, coin");
    ck_assert_str_eq(names_at(map, 1, 0), "grass, sack");
    ck_assert_ptr_null(fb_map_top(map, 2, 0));
}
END_TEST

static void write_store_with_pile(const char *pile)
{
    remove_tree("state");
    write_store();
    struct fb_error error;
    struct store *store = fbi_store_open_reader("state", &error);
    ck_assert(fbi_store_run(store, "PRAGMA query_only = OFF", &error));
    sqlite3_stmt *update = fbi_store_bind(
        store, &error,
        "UPDATE squares SET objects = ?1, checksum = row_checksum(map, x, y, lasting, stale, ?1)"
        " WHERE x = 0",
        "b", pile);
    ck_assert(fbi_store_step(store, update, &error));
    fbi_store_close(store);
}

/* Once no write reaches the disk any more, the files are as a kill would leave them. */
START_TEST(an_upgrade_that_stops_at_any_write_loses_nothing)
{
    close_world();
    const char *pile = repeat("arch coin\nend\n", 1000);
    write_store_with_pile(pile);
    const char *whole = map_text(stored_map("/town"));
    ck_assert_uint_eq(stored_map("/town")->objects, 1002);
    ck_assert_int_eq(query("PRAGMA user_version"), 1);

    long writes = 0;
    for (bool stopped = true; stopped; writes++) {
        write_store_with_pile(pile);
        struct fb_error error;
        faults_start(FAULT_DISK, writes, FROM_THEN_ON);
        fbi_store_close(fbi_open_writer_with_bases("state", rig.folder, NULL, &error));
        stopped = faults_stop();
        if (query("PRAGMA user_version") > 1)
            ck_assert_int_eq(query("SELECT count(*) FROM bases WHERE x = 0"), 1);
        ck_assert_int_eq(
            query("PRAGMA user_version"),
            1 + query("SELECT count(*) FROM sqlite_schema WHERE name IN ('pieces', 'roster')"));
        open_world();
        expect_same_text(map_text(hold("/town")), whole, "the town");
        close_world();
        ck_assert_int_eq(query("SELECT count(*) FROM players"), 1);
    }
    ck_assert_int_gt(writes, 10);
    ck_assert_int_eq(query("SELECT length(objects) FROM pieces"), (int64_t)strlen(pile));
}
END_TEST

static bool keep_seen_reset(void *seen, const struct fb_roster_entry *entry)
{
    *(int64_t *)seen = entry->seen_reset;
    return true;
}

/* Format 2 has the mark in a row or in a piece, and the upgrade of format 1 gives it both. */
START_TEST(the_mark_of_a_missed_reset_still_counts)
{
    close_world();
    remove_tree("state");
    write_store();
    struct fb_error error;
    struct store *store = fbi_store_open_reader("state", &error);
    ck_assert(fbi_store_run(store, "PRAGMA query_only = OFF", &error));
    const char *inventory = format("%s%s", repeat("arch coin\nend\n", _i % 2 ? 1000 : 0),
                                   _i < 2 ? "#map-was-reset\n" : "");
    ck_assert(fbi_store_step(
        store,
        fbi_store_bind(
            store, &error,
            "UPDATE players SET objects = ?1, checksum = row_checksum(name, secret, map, x, y, ?1)",
            "b", inventory),
        &error));
    fbi_store_close(store);

    open_world();
    int64_t seen = 1;
    ck_assert(fb_world_read_roster(rig.world, keep_seen_reset, &seen, &error));
    ck_assert_int_eq(seen, _i < 2 ? -1 : 0);
}
END_TEST

Suite *store_v1_suite(void)
{
    TCase *tests;
    Suite *suite = new_suite("store_v1", setup, rig_teardown, &tests);
    tcase_add_test(tests, it_opens_whole);
    tcase_add_test(tests, it_resets_when_it_was_due_to_and_keeps_what_is_unique);
    tcase_add_test(tests, an_upgrade_that_stops_at_any_write_loses_nothing);
    tcase_add_loop_test(tests, the_mark_of_a_missed_reset_still_counts, 0, 4);
    return suite;
}
