/* Map paths, and the folder that they must not leave. */
#include "test/unit/support_loader.h"

#include "common/source/source.h"

#include <errno.h>
#include <limits.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <stdlib.h>
#include <sys/prctl.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

static void expect_unloadable(const char *path, enum fb_status status, const char *message)
{
    ck_assert_ptr_null(try_load_path(path));
    ck_assert_str_eq(reading.error.message, message);
    ck_assert_int_eq(reading.error.status, status);
}

static bool has_status(const char *path)
{
    return fbi_files_stat_map(&reading.folder->files, path, &(struct stat){0});
}

/* What openat2() fails with: nothing, systemd's answer, and that of older container runtimes. */
static const int refusals[] = {0, ENOSYS, EPERM};

/* Makes a system call fail for the rest of the test's process. */
static void refuse(unsigned call, int cause)
{
    struct sock_filter rules[] = {
        BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, nr)),
        BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, call, 0, 1),
        BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ERRNO | (unsigned)cause),
        BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW),
    };
    struct sock_fprog filter = {COUNT_OF(rules), rules};
    ck_assert(cause == 0 || (prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) == 0 &&
                             prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &filter) == 0));
}

START_TEST(paths_are_resolved_as_text)
{
    static const struct {
        const char *from, *target, *path;
    } cases[] = {
        {"/town/inn", "/cave", "/cave"},
        {"/town/inn", "cellar", "/town/cellar"},
        {"/town/inn", "./a//b/", "/town/a/b"},
        {"/town/inn", "../cave", "/cave"},
        {"/town/inn", "../../../cave", "/cave"},
        {"/town/inn", "/a/b/../../..", "/"},
        {"/town/inn", ".../..a/.b", "/town/.../..a/.b"},
        {"/town/inn", "Back Room", "/town/Back Room"},
        {"/town", "cave", "/cave"},
        {"/", "", "/"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        char path[FB_MAX_PATH];
        ck_assert(fb_path_resolve(cases[i].from, cases[i].target, path));
        ck_assert_str_eq(path, cases[i].path);
    }
}
END_TEST

START_TEST(paths_are_limited)
{
    char path[FB_MAX_PATH];
    ck_assert(fb_path_resolve("/", repeat("p", FB_MAX_PATH - 2), path));
    ck_assert_uint_eq(strlen(path), FB_MAX_PATH - 1);
    ck_assert(!fb_path_resolve("/", repeat("p", FB_MAX_PATH - 1), path));
    ck_assert(!fb_path_resolve("/a/b", repeat("p", FB_MAX_PATH - 3), path));
    expect_unloadable(repeat("p/", 300), FB_INVALID, "the map path is longer than 511 bytes");
}
END_TEST

START_TEST(only_a_regular_file_is_read)
{
    refuse(SYS_openat2, refusals[_i]);
    ck_assert(mkdir("world/town", 0700) == 0 && mkfifo("world/pipe", 0600) == 0);
    expect_unloadable("/gone", FB_NOT_FOUND, "world/gone: No such file or directory");
    expect_unloadable("/town", FB_NOT_FOUND, "world/town: a folder, not a file");
    expect_unloadable("/", FB_NOT_FOUND, "world/: a folder, not a file");
    expect_unloadable("/pipe", FB_NOT_FOUND, "world/pipe: not a regular file");
    ck_assert(fb_folder_has(reading.folder, "/archetypes"));
    ck_assert(!fb_folder_has(reading.folder, "/town") && !fb_folder_has(reading.folder, "/gone"));
}
END_TEST

START_TEST(no_path_leaves_the_folder)
{
    refuse(SYS_openat2, refusals[_i]);

    /* Its name begins as the folder's does, which a careless comparison would let through. */
    write_file("world_next_door/map", HEADER);
    ck_assert_int_eq(symlink("../world_next_door", "world/out"), 0);
    expect_unloadable("/../world_next_door/map", FB_NOT_FOUND,
                      "world/world_next_door/map: No such file or directory");
    expect_unloadable("/out/map", FB_INVALID,
                      "world/out/map: a symbolic link leads out of the world folder");
    write_file("world/town/inn", HEADER);
    ck_assert_int_eq(symlink("../../world_next_door/map", "world/town/door"), 0);
    expect_unloadable("/town/door", FB_INVALID,
                      "world/town/door: a symbolic link leads out of the world folder");
    EXPECT(has_status("/town/inn") && !has_status("/town/door") && !has_status("/out/map"));
    EXPECT(!has_status("/town/../../world_next_door/map"));
}
END_TEST

START_TEST(a_link_within_the_folder_is_followed)
{
    refuse(SYS_openat2, refusals[_i]);
    char absolute[PATH_MAX];
    write_file("world/map", HEADER);
    ck_assert(realpath("world/map", absolute) && symlink(absolute, "world/absolute") == 0);
    ck_assert_int_eq(symlink("map", "world/relative"), 0);
    ck_assert_ptr_nonnull(try_load_path("/absolute"));
    ck_assert_ptr_nonnull(try_load_path("/relative"));
    ck_assert_int_eq(symlink(".", "world/here"), 0);
    ck_assert_ptr_nonnull(try_load_path("/here/map"));
    EXPECT(has_status("/absolute") && has_status("/relative") && has_status("/here/map"));
}
END_TEST

/* realpath() is the slow way, and without getcwd() it cannot resolve the folder's relative name. */
START_TEST(a_path_without_links_is_not_resolved)
{
    write_file("world/town/inn/cellar", HEADER);
    refuse(SYS_openat2, refusals[_i]);
    refuse(SYS_getcwd, EIO);
    ck_assert_ptr_null(realpath("world", (char[PATH_MAX]){0}));
    int lowest_free = dup(0);
    close(lowest_free);
    EXPECT(try_load_path("/town/inn/cellar") && has_status("/town/inn/cellar"));
    expect_unloadable("/town/inn/attic", FB_NOT_FOUND,
                      "world/town/inn/attic: No such file or directory");
    EXPECT(dup(0) == lowest_free && dup(0) == lowest_free + 1);
}
END_TEST

START_TEST(a_maps_folder_is_used_if_there_is_one)
{
    ck_assert_str_eq(fb_folder_maps(reading.folder), "world");
    write_file("world/maps/inside", HEADER);
    write_file("world/beside", HEADER);
    ck_assert_ptr_nonnull(use_archetypes("Object stone\nend\n"));
    ck_assert_str_eq(fb_folder_maps(reading.folder), "world/maps");
    ck_assert_ptr_nonnull(try_load_path("/inside"));
    ck_assert_ptr_null(try_load_path("/beside"));
}
END_TEST

START_TEST(a_folder_needs_archetypes)
{
    struct fb_error error;
    ck_assert_ptr_null(fb_folder_open("elsewhere/", NULL, &error));
    ck_assert_int_eq(error.status, FB_NOT_FOUND);
    ck_assert_str_eq(error.message, "elsewhere/archetypes: No such file or directory");
}
END_TEST

START_TEST(maps_are_listed_by_their_first_line)
{
    static const char wide[] = "\xFF\xFE"
                               "a\0r\0c\0h\0 \0m\0a\0p\0\n";
    write_file("world/b/notes.txt", HEADER);
    write_file("world/a map", "\xEF\xBB\xBF# mine\r\narch map\r\n");
    write_bytes("world/Wide", wide, sizeof wide);
    write_file("world/b/map", "not one\narch map\n");
    write_file("world/empty", "");
    write_file("world/.keep", "");

    struct fb_map_list list;
    ck_assert(fb_folder_list(reading.folder, &list, &reading.error));
    ck_assert_uint_eq(list.count, 4);
    ck_assert_str_eq(list.paths[0], "/Wide");
    ck_assert_str_eq(list.paths[1], "/a map");
    ck_assert_str_eq(list.paths[2], "/b/notes.txt");
    ck_assert_str_eq(list.paths[3], "/empty");
    fb_map_list_free(&list);
}
END_TEST

Suite *paths_suite(void)
{
    TCase *tests;
    Suite *suite = new_suite("paths", reading_setup, reading_teardown, &tests);
    tcase_add_test(tests, paths_are_resolved_as_text);
    tcase_add_test(tests, paths_are_limited);
    tcase_add_loop_test(tests, only_a_regular_file_is_read, 0, COUNT_OF(refusals));
    tcase_add_loop_test(tests, no_path_leaves_the_folder, 0, COUNT_OF(refusals));
    tcase_add_loop_test(tests, a_link_within_the_folder_is_followed, 0, COUNT_OF(refusals));
    tcase_add_loop_test(tests, a_path_without_links_is_not_resolved, 0, COUNT_OF(refusals));
    tcase_add_test(tests, a_maps_folder_is_used_if_there_is_one);
    tcase_add_test(tests, a_folder_needs_archetypes);
    tcase_add_test(tests, maps_are_listed_by_their_first_line);
    return suite;
}
