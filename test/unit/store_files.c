/* The store's files under a running world: lost, replaced, overwritten, asked for as maps, or
 * on a disk that fails to sync. */
#include "test/unit/support_world.h"

#include <firebreak/store.h>

#include "common/store/connection.h"
#include "common/store/state.h"
#include "common/world/world.h"
#include "server/server.h"

#include <errno.h>
#include <fcntl.h>
#include <stdatomic.h>
#include <stdio.h>
#include <sys/wait.h>
#include <unistd.h>

static void drop_coin(int x)
{
    drop_new("coin", hold("/inn"), x, 0);
    run(SECOND);
}

static void open_and_save(void)
{
    open_world();
    write_map("/inn", 4, 1, "", "");
    drop_coin(0);
}

/* Syncs of the file or folder at `path` fail with `cause`, once `spared` of them have passed. */
static struct {
    _Atomic(const char *) path;
    atomic_int cause, spared;
} bad_sync;

/* This takes the place of the C library's in the whole program. As in support_disk.c, no test cuts
 * the power, so none need wait for the disk. */
int fsync(int fd)
{
    const char *path = bad_sync.path;
    struct stat synced, named;
    if (!path || fstat(fd, &synced) != 0 || stat(path, &named) != 0 ||
        !is_same_file(&synced, &named) || bad_sync.spared-- > 0)
        return 0;
    errno = bad_sync.cause;
    return -1;
}

static void fail_syncs(const char *path, int spared)
{
    bad_sync.cause = EIO;
    bad_sync.spared = spared;
    bad_sync.path = path;
}

static void mend_syncs(void)
{
    bad_sync.path = NULL;
}

static void setup(void)
{
    mend_syncs();
    rig_setup();
    open_and_save();
}

/* Counts the squares that a start would find if the world were killed now. A child does the
 * copying, because closing the files here would drop the world's locks. Unlike fork(), _Fork()
 * skips jemalloc's handlers, which take more locks than TSan can keep track of. */
static size_t squares_after_crash(void)
{
    copy_tree("state", "crashed");
    struct fb_error error;
    struct fb_store_census census;
    ck_assert_msg(fb_store_verify("crashed", rig.folder, NULL, &census, &error), "%s",
                  error.message);
    ck_assert_uint_eq(census.damaged, 0);
    return census.squares;
}

static const char *const losses[] = {STORE_FILE, STORE_FILE "-wal", STORE_FILE "-shm", "state"};

START_TEST(a_lost_file_is_written_again_with_nothing_to_save)
{
    remove_tree(losses[_i]);
    run(SECOND);
    ck_assert_uint_eq(squares_after_crash(), 1);
    ck_assert_uint_eq(rig.events[FB_EVENT_WARNING], 1);
    ck_assert_ptr_nonnull(strstr(rig.messages[FB_EVENT_WARNING], losses[_i]));
    ck_assert_uint_eq(rig.events[FB_EVENT_STORE_FAILED], 0);
    ck_assert_uint_eq(stats()->checkpoints, 1);
}
END_TEST

START_TEST(saving_and_loading_go_on_after_each_loss)
{
    for (int x = 1; x < 4; x++) {
        remove_tree(losses[_i]);
        drop_coin(x);
        ck_assert_uint_eq(squares_after_crash(), (size_t)x + 1);
        swap_out("/inn");
        ck_assert_str_eq(names_at(hold("/inn"), x, 0), "grass, coin");
    }
    ck_assert_int_ne(access(STORE_FILE ".replaced-1", F_OK), 0);
}
END_TEST

START_TEST(a_file_that_is_lost_just_before_closing_is_written_again)
{
    remove_tree(losses[_i]);
    restart_after(0);
    ck_assert_str_eq(names_at(hold("/inn"), 0, 0), "grass, coin");
}
END_TEST

START_TEST(a_folder_that_was_made_again_is_locked_again)
{
    remove_tree("state");
    run(SECOND);
    struct fb_error error;
    ck_assert_ptr_null(fb_world_open(&rig.options, rig.now, &error));
    ck_assert_int_eq(error.status, FB_BUSY);
}
END_TEST

START_TEST(saving_fails_for_as_long_as_the_store_cannot_be_written_again)
{
    remove_tree("state");
    write_file("state", "in the way");
    run(SECOND);
    ck_assert(stats()->store_failing);
    ck_assert_ptr_nonnull(strstr(rig.messages[FB_EVENT_STORE_FAILED], "deleted or moved"));
    drop_coin(1);

    unlink("state");
    run(SECOND);
    ck_assert(!stats()->store_failing);
    ck_assert_uint_eq(squares_after_crash(), 2);
}
END_TEST

START_TEST(a_folder_that_is_moved_is_followed_with_one_warning)
{
    ck_assert_int_eq(rename("state", "elsewhere"), 0);
    drop_coin(1);
    drop_coin(2);
    ck_assert_uint_eq(rig.events[FB_EVENT_WARNING], 1);
    ck_assert_ptr_nonnull(strstr(rig.messages[FB_EVENT_WARNING], "its folder has been moved"));
    ck_assert_int_eq(rename("elsewhere", "state"), 0);
    ck_assert_uint_eq(squares_after_crash(), 3);
}
END_TEST

START_TEST(a_connection_that_will_never_write_again_is_replaced)
{
    struct fb_error error;
    ck_assert(fbi_store_run(rig.world->saving.commit.store, "PRAGMA query_only = ON", &error));
    drop_coin(1);
    ck_assert(stats()->store_failing);
    run(SECOND);
    ck_assert(!stats()->store_failing);
    ck_assert_uint_eq(squares_after_crash(), 2);
}
END_TEST

/* The file may go between the check and the reopening, while `rm -r` is still at work. */
START_TEST(reopening_never_exchanges_the_store_for_an_empty_one)
{
    struct fb_error error;
    for (enum store_part part = 0; part < STORE_PARTS; part++)
        unlink(fbi_store_part_name(STORE_FILE, part).text);
    ck_assert(!fbi_store_reopen_writer(rig.world->saving.commit.store, &error));
    run(SECOND);
    ck_assert_uint_eq(squares_after_crash(), 1);
}
END_TEST

START_TEST(a_file_that_is_moved_into_the_stores_place_is_kept)
{
    struct fb_error error;
    ck_assert(fb_store_backup("state", "backup", &error));
    drop_coin(1);
    struct fb_buffer backup = read_file("backup");
    ck_assert_int_eq(rename("backup", STORE_FILE), 0);
    run(SECOND);
    ck_assert_uint_eq(squares_after_crash(), 2);

    struct fb_buffer kept = read_file(STORE_FILE ".replaced-1");
    ck_assert_uint_eq(kept.length, backup.length);
    ck_assert_mem_eq(kept.data, backup.data, backup.length);
    fb_buffer_free(&kept);
    fb_buffer_free(&backup);
}
END_TEST

START_TEST(a_log_that_is_emptied_in_place_stops_saving_and_says_so)
{
    ck_assert_int_eq(truncate(STORE_FILE "-wal", 0), 0);
    run(SECOND);
    ck_assert(stats()->store_failing);
    ck_assert_ptr_nonnull(strstr(rig.messages[FB_EVENT_STORE_FAILED], "overwritten"));
    struct fb_error error;
    ck_assert(!fb_world_close(rig.world, &error));
    rig.world = NULL;
}
END_TEST

START_TEST(the_log_is_emptied_when_there_is_nothing_to_save)
{
    ck_assert_int_gt(fbi_store_files_in("state").parts[STORE_LOG].st_size, 0);
    run(SECOND);
    ck_assert_int_eq(fbi_store_files_in("state").parts[STORE_LOG].st_size, 0);
    ck_assert_uint_eq(squares_after_crash(), 1);
}
END_TEST

/* Only another process can see this one's locks. */
static bool is_locked(const char *path)
{
    pid_t child = _Fork();
    if (child == 0) {
        struct flock lock = {.l_type = F_WRLCK};
        _exit(fcntl(open(path, O_RDWR), F_GETLK, &lock) == 0 && lock.l_type != F_UNLCK);
    }
    int status;
    ck_assert(waitpid(child, &status, 0) == child);
    return WEXITSTATUS(status);
}

START_TEST(no_name_or_link_makes_a_map_of_a_stores_file)
{
    close_world();
    rig.options.state = "world/state";
    open_and_save();
    if (_i) {
        remove_tree("world/state");
        run(SECOND);
    }
    ck_assert_int_eq(link("world/" STORE_FILE, "world/hard"), 0);
    ck_assert_int_eq(symlink(STORE_FILE "-shm", "world/soft"), 0);

    struct fb_error error;
    struct fb_map_list list;
    ck_assert(fb_folder_list(rig.folder, &list, &error));
    ck_assert_uint_eq(list.count, 1);
    fb_map_list_free(&list);
    const char *const paths[] = {"/hard", "/soft", "/" STORE_FILE, "/" STORE_FILE "-shm"};
    for (size_t i = 0; i < COUNT_OF(paths); i++) {
        fb_site_hold(site(paths[i]));
        run(0);
        ck_assert_ptr_nonnull(strstr(rig.messages[FB_EVENT_LOAD_FAILED], "the store's files"));
        ck_assert_uint_eq(rig.events[FB_EVENT_LOAD_FAILED], i + 1);
        release(paths[i]);
    }
    ck_assert(!fb_store_backup("world/state", "world/hard", &error));
    ck_assert(is_locked("world/" STORE_FILE));
    ck_assert(is_locked("world/" STORE_FILE "-shm"));
}
END_TEST

static void expect_sync_failure(bool succeeded, const struct fb_error *error, const char *folder)
{
    mend_syncs();
    ck_assert(!succeeded);
    ck_assert_int_eq(error->status, FB_IO);
    ck_assert_msg(strstr(error->message, format("%s: the folder cannot be synced to the disk: %s",
                                                folder, strerror(EIO))),
                  "%s", error->message);
}

START_TEST(a_backup_fails_if_its_name_may_not_last)
{
    struct fb_error error;
    write_file("copies/other", "");
    for (int i = 0; i < 2; i++) {
        fail_syncs("copies", 0);
        expect_sync_failure(fb_store_backup("state", "copies/backup", &error), &error, "copies");
    }

    fail_syncs("copies", 0);
    bad_sync.cause = EINVAL;
    ck_assert_msg(fb_store_backup("state", "copies/backup", &error), "%s", error.message);
    mend_syncs();
}
END_TEST

static void expect_contents(const char *path, struct fb_buffer expected)
{
    struct fb_buffer found = read_file(path);
    ck_assert_uint_eq(found.length, expected.length);
    ck_assert_mem_eq(found.data, expected.data, found.length);
    fb_buffer_free(&found);
    fb_buffer_free(&expected);
}

/* The first sync is before the copy takes the store's place, and the second after. A damaged store
 * keeps its log. */
START_TEST(a_restore_that_cannot_sync_leaves_the_old_store_in_place)
{
    struct fb_error error;
    struct fb_store_restoration result;
    ck_assert(fb_store_backup("state", "backup", &error));
    drop_coin(1);
    close_world();
    bool is_damaged = _i >= 2;
    if (is_damaged) {
        write_file(STORE_FILE, repeat("damage", 1000));
        write_file(STORE_FILE "-wal", "the last changes");
    }

    struct fb_buffer database = read_file(STORE_FILE);
    fail_syncs("state", _i % 2);
    expect_sync_failure(fb_store_restore("state", "backup", NULL, &result, &error), &error,
                        "state");
    expect_contents(STORE_FILE, database);
    if (is_damaged) {
        struct fb_buffer log = read_file(STORE_FILE "-wal");
        ck_assert_str_eq(keep(&log), "the last changes");
    }

    ck_assert(fb_store_restore("state", "backup", NULL, &result, &error));
    ck_assert_str_eq(result.kept, STORE_FILE ".replaced-1");
    ck_assert_uint_eq(squares_after_crash(), 1);
}
END_TEST

static const char *const levels[] = {".", "a", "a/b", "a/b/state"};

START_TEST(nor_does_it_leave_a_store_where_there_was_none)
{
    struct fb_error error;
    struct fb_store_restoration result;
    ck_assert(fb_store_backup("state", "backup", &error));
    fail_syncs(levels[_i], 0);
    expect_sync_failure(fb_store_restore("a/b/state", "backup", NULL, &result, &error), &error,
                        levels[_i]);
    ck_assert_int_ne(access("a/b/" STORE_FILE, F_OK), 0);
}
END_TEST

/* A failed start must not leave anything that the next takes for synced. */
static void expect_no_start_without_syncing(const char *folder)
{
    for (int i = 0; i < 2; i++) {
        struct fb_error error;
        fail_syncs(folder, 0);
        expect_sync_failure(fb_world_open(&rig.options, rig.now, &error) != NULL, &error, folder);
    }
    open_world();
}

START_TEST(a_new_store_needs_every_folder_that_leads_to_it_synced)
{
    close_world();
    rig.options.state = "a/b/state";
    expect_no_start_without_syncing(levels[_i]);
}
END_TEST

START_TEST(a_salvaged_store_needs_its_folder_synced)
{
    close_world();
    write_file(STORE_FILE, repeat("damage", 1000));
    struct fb_buffer damaged = read_file(STORE_FILE);
    struct fb_error error;
    fail_syncs("state", 0);
    expect_sync_failure(fb_world_open(&rig.options, rig.now, &error) != NULL, &error, "state");
    ck_assert_int_ne(access(STORE_FILE ".damaged-1", F_OK), 0);
    expect_no_start_without_syncing("state");
    expect_contents(STORE_FILE ".damaged-1", damaged);
}
END_TEST

START_TEST(a_store_that_is_written_again_is_not_saved_until_its_folder_is_synced)
{
    fail_syncs("state", _i);
    unlink(STORE_FILE);
    drop_coin(1);
    drop_coin(2);
    ck_assert(stats()->store_failing);
    ck_assert_ptr_nonnull(strstr(rig.messages[FB_EVENT_STORE_FAILED], "cannot be synced"));

    mend_syncs();
    run(60 * SECOND);
    run(SECOND);
    ck_assert(!stats()->store_failing);
    ck_assert_uint_eq(squares_after_crash(), 3);
    ck_assert_int_ne(access(STORE_FILE ".replaced-1", F_OK), 0);
}
END_TEST

START_TEST(a_token_that_may_not_last_is_not_kept)
{
    struct fb_error error;
    char token[TOKEN_SIZE];
    fail_syncs(_i ? "state" : "state/operator.token", 0);
    bool ok = token_load("state", token, &error);
    mend_syncs();
    ck_assert(!ok && strstr(error.message, strerror(EIO)));
    ck_assert_int_ne(access("state/operator.token", F_OK), 0);
}
END_TEST

Suite *store_files_suite(void)
{
    TCase *tests;
    Suite *suite = new_suite("store_files", setup, rig_teardown, &tests);
    int count = (int)COUNT_OF(losses);
    tcase_add_loop_test(tests, a_lost_file_is_written_again_with_nothing_to_save, 0, count);
    tcase_add_loop_test(tests, saving_and_loading_go_on_after_each_loss, 0, count);
    tcase_add_loop_test(tests, a_file_that_is_lost_just_before_closing_is_written_again, 0, count);
    tcase_add_test(tests, a_folder_that_was_made_again_is_locked_again);
    tcase_add_test(tests, saving_fails_for_as_long_as_the_store_cannot_be_written_again);
    tcase_add_test(tests, a_folder_that_is_moved_is_followed_with_one_warning);
    tcase_add_test(tests, a_connection_that_will_never_write_again_is_replaced);
    tcase_add_test(tests, reopening_never_exchanges_the_store_for_an_empty_one);
    tcase_add_test(tests, a_file_that_is_moved_into_the_stores_place_is_kept);
    tcase_add_test(tests, a_log_that_is_emptied_in_place_stops_saving_and_says_so);
    tcase_add_test(tests, the_log_is_emptied_when_there_is_nothing_to_save);
    tcase_add_loop_test(tests, no_name_or_link_makes_a_map_of_a_stores_file, 0, 2);
    tcase_add_test(tests, a_backup_fails_if_its_name_may_not_last);
    tcase_add_loop_test(tests, a_restore_that_cannot_sync_leaves_the_old_store_in_place, 0, 4);
    count = (int)COUNT_OF(levels);
    tcase_add_loop_test(tests, nor_does_it_leave_a_store_where_there_was_none, 0, count);
    tcase_add_loop_test(tests, a_new_store_needs_every_folder_that_leads_to_it_synced, 0, count);
    tcase_add_test(tests, a_salvaged_store_needs_its_folder_synced);
    tcase_add_loop_test(
        tests, a_store_that_is_written_again_is_not_saved_until_its_folder_is_synced, 0, 2);
    tcase_add_loop_test(tests, a_token_that_may_not_last_is_not_kept, 0, 2);
    return suite;
}
