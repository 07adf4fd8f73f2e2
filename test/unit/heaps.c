/* A world's heaps: switching between them, and giving memory back. */
#include "test/unit/support_world.h"

#include <gnu/lib-names.h>
#include <stdlib.h>
#include <sys/syscall.h>
#include <unistd.h>

#define RELEASE_AFTER (10 * SECOND)

static void setup(void)
{
    rig_setup();
    rig.options.policy.release_after = RELEASE_AFTER;
    write_map("/plain", 60, 60, "", "arch coin\nname penny\nend\n");
    write_map("/yard", 2, 2, "", "");
}

static struct fb_heap_stats measure(size_t heap)
{
    return fb_heap_measure(fb_world_heap(rig.world, heap));
}

START_TEST(an_old_heap_goes_with_its_last_object)
{
    const struct fb_backend *old = fb_backend_at((size_t)_i);
    const struct fb_backend *next = fb_backend_at(_i > 0 ? (size_t)_i - 1 : fb_backend_count() - 1);
    rig.options.backend = old;
    open_world();
    struct fb_object *penny = fb_map_top(hold("/plain"), 0, 0);
    uint64_t allocations = measure(0).allocations;

    switch_heap(next);
    ck_assert_ptr_eq(fb_heap_backend(fb_world_heap(rig.world, 0)), next);
    struct fb_object *hero = put_hero(hold("/yard"), 0, 0);
    fb_object_give(rig.world, penny, hero);
    ck_assert(fb_object_set(rig.world, penny, FB_KEY_NROF, "2"));
    swap_out("/plain");
    ck_assert(measure(1).allocations == allocations && measure(1).live_count == 1);
    ck_assert_uint_eq(rig.events[FB_EVENT_HEAP_DESTROYED], 0);

    fb_object_destroy(rig.world, hero);
    run(1);
    ck_assert_ptr_null(fb_world_heap(rig.world, 1));
    ck_assert_uint_eq(rig.events[FB_EVENT_HEAP_DESTROYED], 1);
    ck_assert_str_eq(rig.messages[FB_EVENT_HEAP_DESTROYED], old->name);
}
END_TEST

START_TEST(a_map_frees_each_object_to_its_own_heap)
{
    open_world();
    struct fb_map *yard = hold("/yard");
    for (size_t i = 0; i < 9; i++) {
        switch_heap(fb_backend_at(i % fb_backend_count()));
        drop_new("rat", yard, 0, 0);
    }
    run(1);
    ck_assert_ptr_nonnull(fb_world_heap(rig.world, 9));
    swap_out("/yard");
    for (int i = 0; i < 9; i++)
        run(1);
    ck_assert_ptr_null(fb_world_heap(rig.world, 1));
    ck_assert(fb_heap_is_empty(fb_world_heap(rig.world, 0)));
}
END_TEST

START_TEST(a_refused_switch_changes_nothing)
{
    open_world();
    struct fb_heap *heap = fb_world_heap(rig.world, 0);
    struct fb_error error;
    ck_assert(!fb_world_switch_heap(rig.world, fb_backend_find("pool"),
                                    &(struct fb_heap_options){.block_size = 1}, &error));
    ck_assert_int_eq(error.status, FB_INVALID);
    ck_assert_ptr_eq(fb_world_heap(rig.world, 0), heap);
    ck_assert_ptr_null(fb_world_heap(rig.world, 1));
}
END_TEST

START_TEST(heaps_in_use_are_limited)
{
    const struct fb_backend *backend = fb_backend_find("calloc");
    open_world();
    struct fb_map *yard = hold("/yard");
    for (int i = 0; i < UINT8_MAX; i++) {
        switch_heap(backend);
        drop_new("coin", yard, 0, 0);
    }
    struct fb_error error;
    ck_assert(!fb_world_switch_heap(rig.world, backend, &rig.options.heap, &error));
    ck_assert_int_eq(error.status, FB_BUSY);
    ck_assert_ptr_nonnull(strstr(error.message, "255 earlier heaps are still draining"));

    fb_object_destroy(rig.world, fb_map_top(yard, 0, 0)->below);
    run(1);
    ck_assert(fb_world_switch_heap(rig.world, backend, &rig.options.heap, &error));
}
END_TEST

START_TEST(memory_goes_back_after_release_after)
{
    open_world();
    hold("/plain");
    size_t peak = measure(0).held_bytes;
    swap_out("/plain");
    run(RELEASE_AFTER - 1);
    ck_assert_uint_ge(measure(0).held_bytes, peak);
    run(1);
    ck_assert_uint_eq(measure(0).held_bytes, 0);

    /* With nothing freed since, there is nothing to look for. */
    run(2 * RELEASE_AFTER);
    run(2 * RELEASE_AFTER);
    ck_assert_uint_eq(stats()->releases, 1);
}
END_TEST

START_TEST(memory_goes_back_although_something_was_carried_off)
{
    open_world();
    struct fb_object *penny = fb_map_top(hold("/plain"), 0, 0);
    size_t peak = measure(0).held_bytes;
    fb_object_give(rig.world, penny, put_hero(hold("/yard"), 0, 0));
    swap_out("/plain");
    run(RELEASE_AFTER);
    ck_assert_uint_lt(measure(0).held_bytes, peak / 3);
    ck_assert_str_eq(fb_object_name(penny), "penny");
}
END_TEST

START_TEST(releasing_can_be_turned_off_and_on)
{
    rig.options.backend = fb_backend_at((size_t)_i);
    rig.options.policy.release_after = FB_NEVER;
    open_world();
    visit("/plain");
    run(TIMEOUT);
    run(100 * RELEASE_AFTER);
    ck_assert_uint_eq(stats()->releases, 0);
    rig.options.policy.release_after = 0;
    apply_policy();
    run(0);
    ck_assert_uint_eq(stats()->releases, 1);
}
END_TEST

START_TEST(only_a_map_that_has_long_been_idle_loses_its_notes)
{
    rig.options.policy.timeout = FB_NEVER;
    write_map("/lane", 2, 2, "", "");
    open_world();
    struct fb_map *maps[] = {hold("/plain"), hold("/yard"), hold("/lane")};
    for (size_t i = 0; i < COUNT_OF(maps); i++)
        fb_map_notes(maps[i])[0] = 1;
    for (size_t i = 0; i < 2; i++) {
        fb_site_release(fb_map_site(maps[i]));
        run(0);
        run(RELEASE_AFTER + 1);
        EXPECT(fb_map_notes(maps[i])[0] == (i == 0));
        fb_world_release_thoroughly(rig.world);
        run(0);
        EXPECT(fb_map_notes(maps[i])[0] == 0 && fb_map_notes(maps[i + 1])[0] == 1);
    }
}
END_TEST

static bool is_resident(uintptr_t address)
{
    unsigned char state = 0;
    uintptr_t page = address - address % (uintptr_t)sysconf(_SC_PAGESIZE);
    return syscall(SYS_mincore, page, 1L, &state) == 0 && state & 1;
}

static uintptr_t scratch[2];

/* Leaves free memory at the top of a worker's arena. After a large block has been
 * freed, glibc keeps twice that much at a top. */
static void use_scratch_memory(void *context UNUSED, const char *path UNUSED)
{
    enum { SIZE = 100 * 1024 };
    static char *volatile blocks[8];
    free(blocks[0] = malloc(MIB));
    for (size_t i = 0; i < COUNT_OF(blocks); i++)
        blocks[i] = memset(malloc(SIZE), 1, SIZE);
    scratch[0] = (uintptr_t)blocks[0] + SIZE / 2;
    scratch[1] = (uintptr_t)blocks[COUNT_OF(blocks) - 1] + SIZE / 2;
    for (size_t i = 0; i < COUNT_OF(blocks); i++)
        free(blocks[i]);
}

START_TEST(what_a_worker_freed_beside_the_heap_goes_back_if_the_host_asks)
{
    rig.options.hooks.before_load = use_scratch_memory;
    open_world();
    if (_i)
        fb_world_release_thoroughly(rig.world);
    hold("/plain");
    swap_out("/plain");
    run(RELEASE_AFTER + 1);
    run(0);
    EXPECT(is_resident(scratch[0]) == !_i && is_resident(scratch[1]) == !_i);
}
END_TEST

START_TEST(the_reserve_is_ready_when_the_world_opens)
{
    rig.options.heap.reserve = MIB;
    open_world();
    ck_assert_uint_eq(measure(0).held_bytes, MIB);
}
END_TEST

Suite *heaps_suite(void)
{
    TCase *tests;
    Suite *suite = new_suite("heaps", setup, rig_teardown, &tests);
    add_test_per_backend(tests, an_old_heap_goes_with_its_last_object);
    tcase_add_test(tests, a_map_frees_each_object_to_its_own_heap);
    tcase_add_test(tests, a_refused_switch_changes_nothing);
    tcase_add_test(tests, heaps_in_use_are_limited);
    tcase_add_test(tests, memory_goes_back_after_release_after);
    tcase_add_test(tests, memory_goes_back_although_something_was_carried_off);
    add_test_per_backend(tests, releasing_can_be_turned_off_and_on);
    tcase_add_test(tests, only_a_map_that_has_long_been_idle_loses_its_notes);
    if (strcmp(fb_calloc_provider(), LIBC_SO) == 0)
        tcase_add_loop_test(tests, what_a_worker_freed_beside_the_heap_goes_back_if_the_host_asks,
                            0, 2);
    tcase_add_test(tests, the_reserve_is_ready_when_the_world_opens);
    return suite;
}
