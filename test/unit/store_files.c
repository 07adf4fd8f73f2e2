/* The store's files under a running world: lost, replaced, overwritten, or asked for as maps. */
#include "test/unit/support_world.h"

#include <firebreak/store.h>

#include "common/site/records.h"
#include "common/store/connection.h"
#include "common/store/state.h"

#include <fcntl.h>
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

static void setup(void)
{
    rig_setup();
    open_and_save();
}

/* Counts the squares that a start would find if the world were killed now. A child does the
 * copying, because closing the files here would drop the world's locks. Unlike fork(), _Fork()
 * skips jemalloc's handlers, which take more locks than TSan can keep track of. */
static size_t squares_after_crash(void)
{
    remove_tree("crashed");
    pid_t child = _Fork();
    if (child == 0) {
        execlp("cp", "cp", "-RL", "state", "crashed", NULL);
        _exit(1);
    }
    int status;
    ck_assert(waitpid(child, &status, 0) == child && status == 0);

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
    return suite;
}
