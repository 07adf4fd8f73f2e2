/* max_objects and max_bytes. Each of the maps /a to /f has a hundred objects. */
#include "test/unit/support_world.h"

#include "server/base/cgroup.h"

static const char letters[] = "abcdef";

static void setup(void)
{
    rig_setup_and_open();
    for (const char *letter = letters; *letter; letter++)
        write_map(format("/%c", *letter), 10, 10, "", "");
}

static void limit_objects(size_t high, size_t low)
{
    rig.options.policy.max_objects = high;
    rig.options.policy.max_objects_low = low;
    apply_policy();
}

static void tour(const char *route)
{
    for (; *route; route++)
        visit(format("/%c", *route));
}

static const char *in_memory(void)
{
    struct fb_buffer found = {0};
    for (const char *letter = letters; *letter; letter++)
        if (fb_site_map(site(format("/%c", *letter))))
            fb_buffer_append(&found, letter, 1);
    return keep(&found);
}

START_TEST(without_a_limit_only_timeouts_swap)
{
    tour("abcdef");
    ck_assert_str_eq(in_memory(), "abcdef");
    run(TIMEOUT);
    ck_assert(stats()->swaps[FB_SWAP_TIMEOUT] == 6 && stats()->swaps[FB_SWAP_LIMIT] == 0);
}
END_TEST

START_TEST(past_the_limit_the_longest_idle_goes)
{
    limit_objects(300, 0);
    tour("abca");
    ck_assert_str_eq(in_memory(), "abc");
    tour("d");
    ck_assert_str_eq(in_memory(), "acd");
    ck_assert_int_eq(fb_site_describe(site("/b")).swap_cause, FB_SWAP_LIMIT);
    tour("e");
    ck_assert_str_eq(in_memory(), "ade");
    ck_assert(stats()->swaps[FB_SWAP_LIMIT] == 2 && rig.events[FB_EVENT_OVER_LIMIT] == 0);
}
END_TEST

START_TEST(a_low_mark_makes_room_for_several)
{
    limit_objects(400, 200);
    tour("abcd");
    ck_assert_str_eq(in_memory(), "abcd");
    tour("e");
    ck_assert_str_eq(in_memory(), "de");
    tour("fa");
    ck_assert_str_eq(in_memory(), "adef");
}
END_TEST

START_TEST(new_objects_count_too)
{
    limit_objects(200, 0);
    tour("a");
    drop_new("coin", hold("/b"), 0, 0);
    run(1);
    ck_assert_str_eq(in_memory(), "b");
}
END_TEST

START_TEST(a_map_that_awaits_its_commit_does_not_send_others_after_it)
{
    drop_new("coin", hold("/a"), 0, 0);
    release("/a");
    tour("bc");
    limit_objects(250, 0);
    tick(1);
    ck_assert_int_eq(state_of("/a"), FB_SITE_LEAVING);
    run(1);
    ck_assert_str_eq(in_memory(), "bc");
}
END_TEST

START_TEST(held_maps_stay_and_the_excess_is_told_once)
{
    limit_objects(150, 0);
    hold("/a");
    hold("/b");
    tour("cdc");
    ck_assert_str_eq(in_memory(), "ab");
    ck_assert_uint_eq(rig.events[FB_EVENT_OVER_LIMIT], 1);

    /* A player who walks along an edge takes the total back and forth over the limit. */
    release("/b");
    run(1);
    hold("/b");
    run(1);
    ck_assert_uint_eq(rig.events[FB_EVENT_OVER_LIMIT], 1);

    /* Once there has been room for an idle map, it is news again. */
    release("/a");
    release("/b");
    run(1);
    hold("/a");
    hold("/b");
    run(1);
    ck_assert_uint_eq(rig.events[FB_EVENT_OVER_LIMIT], 2);
}
END_TEST

START_TEST(the_limit_can_be_turned_off)
{
    limit_objects(200, 100);
    tour("abc");
    limit_objects(0, 100);
    tour("def");
    ck_assert_str_eq(in_memory(), "cdef");
}
END_TEST

START_TEST(bytes_are_limited_in_the_same_way)
{
    tour("abc");
    rig.options.policy.max_bytes = stats()->bytes;
    apply_policy();
    tour("ad");
    ck_assert_str_eq(in_memory(), "acd");

    rig.options.policy.max_bytes = 1;
    apply_policy();
    hold("/c");
    run(1);
    ck_assert_str_eq(in_memory(), "c");
    ck_assert_uint_eq(rig.events[FB_EVENT_OVER_LIMIT], 1);
}
END_TEST

START_TEST(the_lowest_limit_of_a_cgroup_and_those_above_it_counts)
{
    const char *const unit = "1:cpu:/x\n0::/system.slice/game.service\n";
    ck_assert_uint_eq(cgroup_limit_in(unit, "cgroup"), 0);
    write_file("cgroup/system.slice/game.service/memory.max", "max\n");
    write_file("cgroup/system.slice/other.service/memory.max", "1000\n");
    write_file("memory.max", "1000\n");
    ck_assert_uint_eq(cgroup_limit_in(unit, "cgroup"), 0);
    write_file("cgroup/system.slice/memory.max", "9000\n");
    ck_assert_uint_eq(cgroup_limit_in(unit, "cgroup"), 9000);
    write_file("cgroup/system.slice/game.service/memory.high", "8000\n");
    ck_assert_uint_eq(cgroup_limit_in(unit, "cgroup"), 8000);

    /* A container sees its own group of version 1 at the mount. */
    write_file("cgroup/memory/memory.limit_in_bytes", "9223372036854771712\n");
    ck_assert_uint_eq(cgroup_limit_in("4:memory:/docker/1f\n0::/", "cgroup"), 0);
    write_file("cgroup/memory/memory.limit_in_bytes", "7000\n");
    ck_assert_uint_eq(cgroup_limit_in("4:memory:/docker/1f\n0::/", "cgroup"), 7000);
    ck_assert_uint_eq(cgroup_limit_in("", "cgroup"), 0);
}
END_TEST

Suite *limits_suite(void)
{
    TCase *tests;
    Suite *suite = new_suite("limits", setup, rig_teardown, &tests);
    tcase_add_test(tests, without_a_limit_only_timeouts_swap);
    tcase_add_test(tests, past_the_limit_the_longest_idle_goes);
    tcase_add_test(tests, a_low_mark_makes_room_for_several);
    tcase_add_test(tests, new_objects_count_too);
    tcase_add_test(tests, a_map_that_awaits_its_commit_does_not_send_others_after_it);
    tcase_add_test(tests, held_maps_stay_and_the_excess_is_told_once);
    tcase_add_test(tests, the_limit_can_be_turned_off);
    tcase_add_test(tests, bytes_are_limited_in_the_same_way);
    tcase_add_test(tests, the_lowest_limit_of_a_cgroup_and_those_above_it_counts);
    return suite;
}
