/* Verifying a store, backing it up, restoring it, and salvaging a damaged one. */
#include "test/unit/support_world.h"

#include <firebreak/store.h>

#include "common/store/state.h"

#include <glob.h>
#include <signal.h>
#include <stdio.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

/* Enough squares to fill many pages, so that damage to one page leaves the rest. */
enum { MAPS = 12, SIDE = 10, PAGE = 4096 };

static struct fb_buffer findings;

static const char *path_of(int map)
{
    return format("/map%02d", map);
}

static void setup(void)
{
    rig_setup_and_open();
    for (int i = 0; i < MAPS; i++) {
        write_map(path_of(i), SIDE, SIDE, "", "");
        struct fb_map *map = hold(path_of(i));
        for (int square = 0; square < SIDE * SIDE; square++)
            drop_new("coin", map, square / SIDE, square % SIDE);
    }
    run(SECOND);
}

static void teardown(void)
{
    fb_buffer_free(&findings);
    rig_teardown();
}

static void note_finding(void *context UNUSED, const struct fb_warning *finding)
{
    fb_buffer_printf(&findings, "%s: %s\n", finding->code, finding->message);
}

static struct fb_store_census verify(void)
{
    struct fb_error error;
    struct fb_store_census census;
    struct fb_folder *folder = fb_folder_open("world", NULL, &error);
    fb_buffer_free(&findings);
    EXPECT_MSG(fb_store_verify("state", folder, &(struct fb_warning_sink){note_finding, NULL},
                               &census, &error),
               "%s", error.message);
    fb_folder_close(folder);
    return census;
}

static size_t coins_on(int map)
{
    return hold(path_of(map))->objects - (size_t)SIDE * SIDE;
}

START_TEST(verify_lists_damaged_rows_and_those_whose_map_is_gone)
{
    struct fb_store_census census = verify();
    ck_assert_uint_eq(census.maps, MAPS);
    ck_assert_uint_eq(census.squares, (size_t)MAPS * SIDE * SIDE);
    ck_assert_str_eq(fb_buffer_text(&findings), "");

    unlink("world/map03");
    query("UPDATE squares SET objects = '' WHERE map = '/map01' AND x = 2 AND y = 3");
    query("UPDATE maps SET life = 1 WHERE path = '/map02'");
    census = verify();
    ck_assert_uint_eq(census.damaged, 2);
    ck_assert_ptr_nonnull(strstr(findings.data, "damaged-row: the record of /map02"));
    ck_assert_uint_eq(census.orphaned, (size_t)SIDE * SIDE);
    ck_assert_ptr_nonnull(strstr(findings.data, "damaged-row: square 2,3 of /map01"));
    ck_assert_ptr_nonnull(strstr(findings.data, "map-gone: square 9,9 of /map03"));

    close_world();
    query("UPDATE maps SET life = 2 WHERE path = '/map02'");
    open_world();
    hold("/map01");
    run(SECOND);
    census = verify();
    ck_assert_uint_eq(census.damaged, 0);
    ck_assert_uint_eq(census.set_aside, 2);
    ck_assert_ptr_nonnull(strstr(findings.data, "set-aside: the record of /map02"));
}
END_TEST

START_TEST(a_backup_of_a_running_world_restores_it)
{
    struct fb_error error;
    ck_assert(fb_store_backup("state", "backup", &error));
    drop_new("coin", hold("/map00"), 0, 0);
    run(SECOND);
    ck_assert_msg(fb_store_backup("state", "backup", &error), "%s", error.message);
    drop_new("coin", hold("/map00"), 0, 0);

    close_world();
    remove_tree("state");
    write_file(STORE_FILE, "");
    ck_assert_int_eq(rename("backup", STORE_FILE), 0);
    open_world();
    ck_assert_uint_eq(coins_on(0), (size_t)SIDE * SIDE + 1);
}
END_TEST

START_TEST(only_a_sound_backup_is_restored)
{
    struct fb_error error;
    ck_assert(fb_store_backup("state", "backup", &error));
    drop_new("coin", hold("/map00"), 0, 0);
    close_world();

    struct fb_buffer bytes = read_file("backup");
    write_bytes("cut", bytes.data, bytes.length - PAGE);
    write_bytes("empty", "", 0);
    for (char *at = bytes.data;
         (at = memmem(at, (size_t)(bytes.data + bytes.length - at), "coin", 4));)
        *at = 'j';
    write_bytes("altered", bytes.data, bytes.length);
    fb_buffer_free(&bytes);

    struct fb_store_restoration result;
    const char *const unsound[] = {"cut", "empty", "altered", "missing", "world", "world/map00"};
    for (size_t i = 0; i < COUNT_OF(unsound); i++) {
        ck_assert(!fb_store_restore("state", unsound[i], NULL, &result, &error));
        ck_assert_ptr_eq(strstr(error.message, unsound[i]), error.message);
    }
    open_world();
    ck_assert_uint_eq(coins_on(0), (size_t)SIDE * SIDE + 1);
}
END_TEST

START_TEST(a_restore_keeps_a_damaged_store_with_its_log)
{
    struct fb_error error;
    ck_assert(fb_store_backup("state", "backup", &error));
    close_world();
    write_file(STORE_FILE, "ruined");
    write_file(STORE_FILE "-wal", "its log");

    struct fb_store_restoration result;
    ck_assert_msg(fb_store_restore("state", "backup", NULL, &result, &error), "%s", error.message);
    ck_assert_str_eq(result.kept, STORE_FILE ".replaced-1");
    struct fb_buffer store = read_file(result.kept), log = read_file(format("%s-wal", result.kept));
    ck_assert_str_eq(keep(&store), "ruined");
    ck_assert_str_eq(keep(&log), "its log");
    open_world();
    ck_assert_uint_eq(coins_on(0), (size_t)SIDE * SIDE);
    ck_assert_uint_eq(rig.events[FB_EVENT_WARNING], 0);
}
END_TEST

static size_t count_files(const char *pattern)
{
    glob_t found;
    glob(pattern, GLOB_BRACE, NULL, &found);
    size_t count = found.gl_pathc;
    globfree(&found);
    return count;
}

enum killed_run { BACKUP, RESTORE, RESTORE_THEN_SERVE, KILLED_RUNS };

static bool back_up_or_restore(enum killed_run run, const char *backup)
{
    struct fb_error error;
    struct fb_store_restoration result;
    return run == BACKUP ? fb_store_backup("state", backup, &error)
                         : fb_store_restore("state", "backup", NULL, &result, &error);
}

static size_t count_drafts(void)
{
    return count_files("{.,state}/firebreak-draft-*");
}

START_TEST(the_next_run_clears_what_a_killed_backup_or_restore_left)
{
    close_world();
    ck_assert(back_up_or_restore(BACKUP, "backup"));
    size_t before = count_files("{*,state/*}");

    /* The limit on the size of files kills it in the middle of its copy. */
    pid_t child = _Fork();
    if (child == 0) {
        const rlim_t limit = (rlim_t)10 * PAGE;
        signal(SIGXFSZ, SIG_DFL);
        setrlimit(RLIMIT_CORE, &(struct rlimit){0});
        setrlimit(RLIMIT_FSIZE, &(struct rlimit){limit, limit});
        _exit(back_up_or_restore((enum killed_run)_i, "backup"));
    }
    int status;
    ck_assert(waitpid(child, &status, 0) == child && WTERMSIG(status) == SIGXFSZ);
    ck_assert_uint_eq(count_files("{*,state/*}"), before + 1);
    ck_assert_uint_eq(count_drafts(), 1);
    ck_assert_uint_eq(verify().squares, (size_t)MAPS * SIDE * SIDE);

    /* A backup is often named after its day, so the next one has another name. */
    if (_i == RESTORE_THEN_SERVE)
        open_world();
    else
        ck_assert(back_up_or_restore((enum killed_run)_i, "tomorrow"));
    ck_assert_uint_eq(count_drafts(), 0);
    ck_assert(back_up_or_restore(BACKUP, "backup"));
}
END_TEST

START_TEST(a_backup_leaves_the_draft_of_another_that_is_under_way)
{
    struct fb_error error;
    struct draft draft;
    struct store *store = fbi_store_open_reader("state", &error);
    ck_assert(fbi_draft_write(&draft, store, "backup", &error));
    write_file("firebreak-draft-notes.txt", "somebody's own file");
    ck_assert(back_up_or_restore(BACKUP, "backup"));
    ck_assert_msg(fbi_draft_publish(&draft, &error), "%s", error.message);
    fbi_draft_close(&draft);
    fbi_store_close(store);
    ck_assert_uint_eq(count_drafts(), 1);
}
END_TEST

/* Whoever runs the tests, the child cannot open a file of mode 0. */
START_TEST(a_draft_that_cannot_be_opened_is_left_for_its_owner)
{
    ck_assert(mkdir("shared", 0) == 0 && chmod("shared", 0777) == 0);
    write_file("shared/firebreak-draft-theirs.tmp", "");
    write_file("shared/firebreak-draft-oursxx.tmp", "");
    ck_assert(chmod("shared/firebreak-draft-theirs.tmp", 0) == 0);
    ck_assert(chmod("shared/firebreak-draft-oursxx.tmp", 0666) == 0);
    pid_t child = _Fork();
    if (child == 0) {
        if (chdir("shared") != 0 || (geteuid() == 0 && syscall(SYS_setuid, 65534) != 0))
            _exit(1);
        fbi_drafts_clear("backup");
        _exit(0);
    }
    int status;
    ck_assert(waitpid(child, &status, 0) == child && status == 0);
    ck_assert_uint_eq(count_files("shared/*"), 1);
    ck_assert_uint_eq(count_files("shared/*theirs*"), 1);
}
END_TEST

START_TEST(a_file_with_the_name_of_a_draft_is_neither_written_nor_restored)
{
    const char *name = "state/firebreak-draft-monday.tmp";
    struct fb_error error;
    struct fb_store_restoration result;
    close_world();
    ck_assert(!fb_store_backup("state", name, &error));
    ck_assert_ptr_nonnull(strstr(error.message, "give it another name"));

    ck_assert(back_up_or_restore(BACKUP, "backup") && rename("backup", name) == 0);
    ck_assert(!fb_store_restore("state", name, NULL, &result, &error));
    ck_assert_ptr_nonnull(strstr(error.message, "give it another name"));
    ck_assert_uint_eq(count_drafts(), 1);
}
END_TEST

static off_t log_size(void)
{
    return fbi_store_files_in("state").parts[STORE_LOG].st_size;
}

START_TEST(the_log_shrinks_after_a_long_read_although_saving_never_pauses)
{
    query("INSERT INTO damaged (objects) VALUES (zeroblob(6000000))");
    ck_assert_int_gt(log_size(), 5 * MIB);
    for (int i = 0; i < 2; i++) {
        drop_new("coin", hold("/map00"), 0, 0);
        run(SECOND);
    }
    ck_assert_int_le(log_size(), 4 * MIB);
}
END_TEST

START_TEST(a_backup_replaces_nothing_but_a_backup)
{
    struct fb_error error;
    const char *const precious[] = {"world/archetypes", STORE_FILE, STORE_FILE "-wal", "world"};
    for (size_t i = 0; i < COUNT_OF(precious); i++) {
        ck_assert(!fb_store_backup("state", precious[i], &error));
        ck_assert_ptr_nonnull(strstr(error.message, "left alone"));
    }
    ck_assert(!fb_store_backup("nowhere", "backup", &error));
    ck_assert_int_eq(error.status, FB_NOT_FOUND);
}
END_TEST

enum damage { ONE_PAGE, CUT_SHORT, HEADER, EMPTIED, DAMAGES };

START_TEST(a_damaged_store_is_kept_aside_and_salvaged)
{
    close_world();
    struct fb_buffer bytes = read_file(STORE_FILE);
    size_t middle = bytes.length / PAGE / 2 * PAGE;
    if (_i == CUT_SHORT || _i == EMPTIED)
        fb_buffer_truncate(&bytes, _i == EMPTIED ? 0 : bytes.length - PAGE);
    else
        memset(bytes.data + (_i == ONE_PAGE ? middle : 0), 'x', PAGE);
    write_bytes(STORE_FILE, bytes.data, bytes.length);

    struct fb_error error;
    ck_assert_uint_gt(verify().damaged, 0);
    ck_assert(!fb_store_backup("state", "backup", &error));
    open_world();
    ck_assert_ptr_nonnull(
        strstr(rig.messages[FB_EVENT_WARNING], "kept aside as " STORE_FILE ".damaged-1"));
    struct fb_buffer aside = read_file(STORE_FILE ".damaged-1");
    ck_assert(aside.length == bytes.length &&
              memcmp(fb_buffer_text(&aside), bytes.data, bytes.length) == 0);
    ck_assert_uint_eq(verify().damaged, 0);

    /* A page holds fewer squares than a map has, so it touches two maps at most. */
    int whole = 0;
    for (int i = 0; i < MAPS; i++)
        whole += coins_on(i) == (size_t)SIDE * SIDE;
    ck_assert(_i >= HEADER ? whole == 0 : whole >= MAPS - 2 && whole < MAPS);
    fb_buffer_free(&bytes);
    fb_buffer_free(&aside);
}
END_TEST

enum log_fault {
    IN_ITS_HEADER,
    IN_AN_EARLY_COMMIT,
    STORE_EMPTIED,
    STORE_GONE,
    LAST_COMMIT_TORN,
    LOG_FAULTS
};

START_TEST(damage_to_the_log_is_told_from_a_write_that_a_crash_cut_short)
{
    restart_after(0);
    for (int i = 0; i < 3; i++) {
        drop_new("coin", hold("/map00"), 0, 0);
        run(SECOND);
    }

    /* The files as a crash would leave them. */
    struct fb_buffer store = read_file(STORE_FILE), log = read_file(STORE_FILE "-wal");
    close_world();
    const size_t faults[LOG_FAULTS] = {17, 200, log.length - 1, log.length - 1, log.length - 1};
    log.data[faults[_i]] ^= 1;
    write_bytes(STORE_FILE, store.data, _i == STORE_EMPTIED ? 0 : store.length);
    write_bytes(STORE_FILE "-wal", log.data, log.length);

    bool is_damage = _i != LAST_COMMIT_TORN;
    if (_i == STORE_GONE)
        unlink(STORE_FILE);
    else
        ck_assert_uint_eq(verify().damaged, is_damage);
    open_world();
    ck_assert_uint_eq(rig.events[FB_EVENT_WARNING], is_damage);
    ck_assert_uint_eq(coins_on(0), _i == STORE_EMPTIED || _i == STORE_GONE
                                       ? 0
                                       : SIDE * SIDE + (is_damage ? 0 : 2));
    if (is_damage) {
        struct fb_buffer aside = read_file(STORE_FILE ".damaged-1-wal");
        ck_assert(aside.length == log.length && memcmp(aside.data, log.data, log.length) == 0);
        fb_buffer_free(&aside);
    }
    fb_buffer_free(&store);
    fb_buffer_free(&log);
}
END_TEST

Suite *upkeep_suite(void)
{
    TCase *tests;
    Suite *suite = new_suite("upkeep", setup, teardown, &tests);
    tcase_add_test(tests, verify_lists_damaged_rows_and_those_whose_map_is_gone);
    tcase_add_test(tests, a_backup_of_a_running_world_restores_it);
    tcase_add_test(tests, only_a_sound_backup_is_restored);
    tcase_add_test(tests, a_restore_keeps_a_damaged_store_with_its_log);
    tcase_add_loop_test(tests, the_next_run_clears_what_a_killed_backup_or_restore_left, 0,
                        KILLED_RUNS);
    tcase_add_test(tests, a_backup_leaves_the_draft_of_another_that_is_under_way);
    tcase_add_test(tests, a_draft_that_cannot_be_opened_is_left_for_its_owner);
    tcase_add_test(tests, a_file_with_the_name_of_a_draft_is_neither_written_nor_restored);
    tcase_add_test(tests, the_log_shrinks_after_a_long_read_although_saving_never_pauses);
    tcase_add_test(tests, a_backup_replaces_nothing_but_a_backup);
    tcase_add_loop_test(tests, a_damaged_store_is_kept_aside_and_salvaged, 0, DAMAGES);
    tcase_add_loop_test(tests, damage_to_the_log_is_told_from_a_write_that_a_crash_cut_short, 0,
                        LOG_FAULTS);
    return suite;
}
