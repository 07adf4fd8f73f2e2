/* An import is all or nothing, whichever allocation, write or sync fails. */
#include "test/unit/support_world.h"

#include <firebreak/import.h>

#define HEADER "arch map\nwidth 2\nheight 1\nend\n"

/* A player, the records of four files, an overlay, and a square of each of two maps. */
enum { ROWS = 8 };

static bool admit(void *context UNUSED, const struct fb_old_character *character,
                  struct fb_buffer *secret, struct fb_error *error UNUSED)
{
    fb_buffer_puts(secret, character->account_password);
    return true;
}

static void make_empty_store(void)
{
    remove_tree("state");
    open_world();
    close_world();
}

static void setup(void)
{
    rig_setup();
    write_map("/vault", 2, 1, "", "arch coin\nnrof 5\nunique 1\nend\n");
    write_map("/my_home", 2, 1, "", "");
    write_file("old/accounts", "family:secret:0:Ann:0:\n");
    write_file("old/players/Ann/Ann.pl",
               "map ~Ann/_my_home\nendplst\narch hero\narch sack\narch coin\nend\nend\nend\n");
    write_file("old/players/Ann/_my_home", HEADER "arch grass\nend\narch grass\nx 1\nend\n"
                                                  "arch apple\nend\n");
    write_file("old/unique-items/vault.v00", "arch coin\nnrof 2\nunique 1\nend\n");
    write_file("old/maps/my_home", HEADER "arch sack\nend\n");
    make_empty_store();
}

static int64_t count_rows(void)
{
    return query("SELECT (SELECT count(*) FROM players) + (SELECT count(*) FROM imports) +"
                 " (SELECT count(*) FROM overlays) + (SELECT count(*) FROM squares)");
}

START_TEST(an_import_is_whole_or_absent)
{
    static const enum fault faults[] = {FAULT_MALLOC, FAULT_DISK};
    struct fb_import_options options = {
        .from = "old", .folder = rig.folder, .state = "state", .admit = admit};
    long failures = 0;
    for (long after = 0;; after++) {
        struct fb_import_census census;
        struct fb_error error;
        faults_start(faults[_i], after, ONCE);
        bool ok = fb_import(&options, &census, &error);
        bool struck = faults_stop();
        EXPECT_MSG(ok || struck, "%s", error.message);
        EXPECT_MSG(count_rows() == (ok ? ROWS : 0), "a fault after %ld steps left a part", after);
        failures += !ok;
        if (!ok)
            continue;
        ck_assert_int_eq(query("SELECT secret = 'secret' AND map = '/~Ann/my_home' FROM players"),
                         1);
        ck_assert_str_eq(names_at(stored_map("/~Ann/my_home"), 0, 0), "grass, apple");
        ck_assert_int_eq(fb_object_int(fb_map_top(stored_map("/vault"), 0, 0), FB_KEY_NROF), 2);
        if (!struck)
            break;
        make_empty_store();
    }
    ck_assert_int_gt(failures, 0);
}
END_TEST

Suite *import_faults_suite(void)
{
    TCase *tests;
    Suite *suite = new_suite("import_faults", setup, rig_teardown, &tests);
    tcase_add_loop_test(tests, an_import_is_whole_or_absent, 0, 2);
    return suite;
}
