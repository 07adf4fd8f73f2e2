/* What only the pool does: its options, its caches of empty blocks, and giving memory back.
 *
 * These tests call the backend's methods and not the heap's. Under ASan or Valgrind the heap adds
 * red zones and a quarantine, which would change every count here. */
#include "test/unit/support.h"

#include <signal.h>
#include <sys/mman.h>
#include <unistd.h>

enum { BATCH = 4, HIGH = 32, FLUSH_AFTER = BATCH + HIGH / 2, MANY = 200000 };

static const struct fb_layout small = {48, 8}, half_a_block = {4096, 8};
static const struct fb_backend *backend;
static struct fb_heap_options options;
static void *pool;
static void *memory[MANY];
static size_t in_use;

static void setup(void)
{
    backend = fb_backend_find("pool");
    options = (struct fb_heap_options){.block_size = 8 * KIB, .batch = BATCH, .high = HIGH};
    pool = NULL;
    in_use = 0;
}

static void teardown(void)
{
    if (pool)
        backend->destroy(pool);
}

static void open_pool(void)
{
    struct fb_error error;
    EXPECT_MSG(backend->create(&pool, &options, &error), "%s", error.message);
}

static struct fb_heap_stats measure(void)
{
    struct fb_heap_stats stats = {0};
    backend->measure(pool, &stats);
    return stats;
}

static void take_blocks(size_t count)
{
    EXPECT(backend->alloc(pool, NULL, half_a_block, memory + in_use, 2 * count) == 2 * count);
    in_use += 2 * count;
}

static void free_blocks(size_t count)
{
    in_use -= 2 * count;
    backend->free(pool, memory + in_use, 2 * count, half_a_block);
}

static void alternate(size_t burst)
{
    for (int i = 0; i < 50; i++) {
        take_blocks(burst);
        free_blocks(burst);
    }
}

static size_t page_size(void)
{
    return (size_t)sysconf(_SC_PAGESIZE);
}

/* Asks the kernel, since `held_bytes` is only the pool's own opinion. */
static bool is_resident(char *address)
{
    unsigned char status;
    return mincore(address - (uintptr_t)address % page_size(), 1, &status) == 0 && status & 1;
}

START_TEST(refuses_options_that_make_no_sense)
{
    static const struct {
        struct fb_heap_options options;
        const char *subject;
    } cases[] = {
        {{.block_size = 0, .batch = 1, .high = 1}, "block size"},
        {{.block_size = 4096, .batch = 1, .high = 1}, "block size"},
        {{.block_size = 24576, .batch = 1, .high = 1}, "block size"},
        {{.block_size = 131072, .batch = 1, .high = 1}, "block size"},
        {{.block_size = 8192, .batch = 0, .high = 1}, "batch (0)"},
        {{.block_size = 8192, .batch = 3, .high = 2}, "high mark (2)"},
    };
    struct fb_error error;
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        ck_assert(!fb_heap_options_check(&cases[i].options, &error));
        ck_assert_ptr_null(fb_heap_create(backend, &cases[i].options, &error));
        ck_assert_int_eq(error.status, FB_INVALID);
        ck_assert_msg(strstr(error.message, cases[i].subject), "%s", error.message);
    }
    options = fb_heap_defaults();
    ck_assert(fb_heap_options_check(&options, &error));
}
END_TEST

START_TEST(refills_a_batch_at_a_time)
{
    open_pool();
    take_blocks(BATCH);
    ck_assert_uint_eq(measure().cache_refills, 1);
    ck_assert_uint_eq(measure().cache_hits, BATCH - 1);
    take_blocks(1);
    ck_assert_uint_eq(measure().cache_refills, 2);
    ck_assert_uint_eq(measure().held_bytes, 2 * BATCH * options.block_size);
}
END_TEST

START_TEST(a_long_run_of_frees_flushes_early)
{
    open_pool();
    take_blocks(HIGH);
    free_blocks(FLUSH_AFTER - 1);
    ck_assert_uint_eq(measure().cache_flushes, 0);
    free_blocks(1);
    ck_assert_uint_eq(measure().cache_flushes, 1);
}
END_TEST

START_TEST(alternating_bursts_stay_in_the_cache)
{
    open_pool();
    alternate(FLUSH_AFTER - 1);
    ck_assert_uint_eq(measure().cache_flushes, 0);
    ck_assert_uint_eq(measure().cache_refills, FLUSH_AFTER / BATCH);
}
END_TEST

START_TEST(a_low_threshold_bounces_the_same_bursts)
{
    options.flush_after = BATCH;
    open_pool();
    alternate(FLUSH_AFTER - 1);
    ck_assert_uint_ge(measure().cache_flushes, 50);
    ck_assert_uint_ge(measure().cache_refills, 50);
}
END_TEST

START_TEST(a_cache_never_passes_its_high_mark)
{
    options.flush_after = 1000;
    open_pool();
    take_blocks(2 * HIGH);
    free_blocks(HIGH);
    ck_assert_uint_eq(measure().cache_flushes, 0);
    free_blocks(1);
    ck_assert_uint_eq(measure().cache_flushes, 1);
}
END_TEST

START_TEST(release_gives_everything_back)
{
    static const struct fb_layout sizes[] = {{16, 8}, {48, 8}};
    options.block_size = 8 * KIB << _i;
    open_pool();
    for (size_t i = 0; i < COUNT_OF(sizes); i++) {
        ck_assert_uint_eq(backend->alloc(pool, NULL, sizes[i], memory, MANY), MANY);
        size_t held = measure().held_bytes, needed = (size_t)MANY * sizes[i].size;
        ck_assert(held >= needed && held < needed + needed / 8);

        backend->free(pool, memory, MANY, sizes[i]);
        ck_assert_uint_eq(measure().held_bytes, held);
        ck_assert(is_resident(memory[MANY / 2]));
        backend->release(pool);
        ck_assert_uint_eq(measure().held_bytes, 0);
        ck_assert(!is_resident(memory[MANY / 2]));
    }
}
END_TEST

START_TEST(release_keeps_the_reserve)
{
    options.reserve = MIB;
    open_pool();
    backend->warm(pool, MIB);
    ck_assert_uint_eq(measure().held_bytes, MIB);
    take_blocks(100);
    ck_assert_uint_eq(measure().held_bytes, MIB);
    take_blocks(900);
    free_blocks(1000);
    backend->release(pool);
    ck_assert_uint_eq(measure().held_bytes, MIB);
}
END_TEST

START_TEST(a_survivor_pins_a_page_and_not_a_block)
{
    enum { SURVIVORS = 50, APART = MANY / SURVIVORS };
    const struct fb_layout within_a_page = {64, 64};
    options.block_size = 64 * KIB;
    open_pool();
    struct fb_group *group = backend->open_group(pool);
    ck_assert_uint_eq(backend->alloc(pool, group, within_a_page, memory, MANY), MANY);
    for (size_t i = 0; i < MANY; i += APART) {
        memcpy(memory[i], "still here", sizeof "still here");
        backend->free(pool, memory + i + 1, APART - 1, within_a_page);
    }
    backend->close_group(pool, group);

    /* The group's own record takes one more page. */
    backend->release(pool);
    ck_assert_uint_eq(measure().held_bytes, (SURVIVORS + 1) * page_size());
    for (size_t i = 0; i < MANY; i += APART) {
        ck_assert_str_eq(memory[i], "still here");
        backend->free(pool, memory + i, 1, within_a_page);
    }
    backend->release(pool);
    ck_assert_uint_eq(measure().held_bytes, 0);
}
END_TEST

START_TEST(groups_do_not_share_blocks)
{
    enum { EACH = 1000 };
    open_pool();
    struct fb_group *groups[] = {backend->open_group(pool), backend->open_group(pool)};
    for (size_t i = 0; i < 2 * EACH; i++)
        EXPECT(backend->alloc(pool, groups[i % 2], small, &memory[i % 2 * EACH + i / 2], 1) == 1);

    backend->free(pool, memory, EACH, small);
    backend->close_group(pool, groups[0]);
    backend->release(pool);
    ck_assert_uint_le(measure().held_bytes, EACH * small.size + 2 * options.block_size);
}
END_TEST

/* What a load asks for, in one group: a record, columns, and objects with kinds among them. */
enum { MAPS = 100, MOST_PARTS = MANY / MAPS };
static struct fb_layout layouts[MANY];
static size_t parts[MAPS], live_bytes;

static void load_map(size_t map)
{
    struct fb_group *group = backend->open_group(pool);
    uint32_t side = 1 + (uint32_t)random_below(40);
    size_t first = map * MOST_PARTS, count = 1 + side + side * side;
    for (size_t i = 0, run; i < count; i += run) {
        struct fb_layout layout = {400 + side * side, 8};
        run = 1;
        if (i == 1) {
            layout.size = 8 * side;
            run = side;
        } else if (i > 0 && random_below(2) == 0) {
            layout = (struct fb_layout){50 + (uint32_t)random_below(200), 1U << random_below(7)};
        } else if (i > 0) {
            layout = small;
            run = MIN(64, count - i);
        }
        EXPECT(backend->alloc(pool, group, layout, memory + first + i, run) == run);
        for (size_t at = first + i; at < first + i + run; at++) {
            char *bytes = memory[at];
            EXPECT((uintptr_t)bytes % layout.alignment == 0);
            EXPECT(bytes[0] == 0 && memcmp(bytes, bytes + 1, layout.size - 1) == 0);
            memset(bytes, (int)(1 + at % 127), layout.size);
            layouts[at] = layout;
        }
        live_bytes += run * layout.size;
    }
    parts[map] = count;
    backend->close_group(pool, group);
}

static void free_map(size_t map)
{
    for (; parts[map] > 0; parts[map]--) {
        size_t at = map * MOST_PARTS + parts[map] - 1;
        char *bytes = memory[at];
        EXPECT(bytes[0] == (char)(1 + at % 127) &&
               memcmp(bytes, bytes + 1, layouts[at].size - 1) == 0);
        backend->free(pool, memory + at, 1, layouts[at]);
        live_bytes -= layouts[at].size;
    }
}

static size_t percent_wasted(void)
{
    struct fb_heap_stats stats = {.live_bytes = live_bytes};
    backend->measure(pool, &stats);
    return 100 * stats.wasted_bytes / (live_bytes + stats.wasted_bytes);
}

START_TEST(maps_that_come_and_go_waste_little)
{
    options.block_size = 8 * KIB << _i;
    open_pool();
    live_bytes = 0;
    for (size_t map = 0; map < MAPS; map++)
        load_map(map);
    ck_assert_uint_lt(percent_wasted(), 2);

    for (int round = 0; round < 6; round++) {
        for (size_t map = 0; map < MAPS; map++)
            if (random_below(3) == 0)
                free_map(map);
        if (round % 2)
            backend->release(pool);
        for (size_t map = 0; map < MAPS; map++)
            if (parts[map] == 0)
                load_map(map);
    }
    backend->release(pool);
    ck_assert_uint_lt(percent_wasted(), 5);

    for (size_t map = 0; map < MAPS; map++)
        free_map(map);
    backend->release(pool);
    ck_assert_uint_eq(measure().held_bytes, 0);
}
END_TEST

static void *take_from(struct fb_group *group, uint32_t size)
{
    void *taken;
    EXPECT(backend->alloc(pool, group, (struct fb_layout){size, 8}, &taken, 1) == 1);
    return taken;
}

START_TEST(the_next_group_begins_where_the_last_ended)
{
    open_pool();
    struct fb_group *group = backend->open_group(pool);
    char *first = take_from(group, 400);
    ck_assert_ptr_eq(take_from(group, 48), first + 400);
    backend->close_group(pool, group);
    ck_assert_ptr_eq(take_from(backend->open_group(pool), 80), first + 448);
}
END_TEST

START_TEST(tiny_objects_fill_what_larger_ones_pass_over)
{
    open_pool();
    struct fb_group *group = backend->open_group(pool);
    char *first = take_from(group, 3072);
    take_from(group, 3072);
    take_from(group, 3072);
    ck_assert_ptr_eq(take_from(group, 48), first + 2 * 3072);
}
END_TEST

START_TEST(a_thinned_block_comes_after_warm_ones_and_before_growing)
{
    bool has_reserve = _i;
    options.block_size = 64 * KIB;
    options.reserve = has_reserve ? MIB : 0;
    open_pool();
    struct fb_group *group = backend->open_group(pool);
    char *survivor = take_from(group, 48);
    backend->close_group(pool, group);
    backend->release(pool);
    ck_assert(!is_resident(survivor + options.block_size - 1));

    char *next = take_from(backend->open_group(pool), 48);
    ck_assert((next == survivor + 48) == !has_reserve);
}
END_TEST

static void put_at(size_t at, struct fb_group *group, uint32_t size)
{
    unsigned char *bytes = memory[at] = take_from(group, size);
    EXPECT(bytes[0] == 0 && memcmp(bytes, bytes + 1, size - 1) == 0);
    memset(bytes, (int)(1 + at % 127), size);
    layouts[at] = (struct fb_layout){size, 8};
    live_bytes += size;
}

static void free_at(size_t at)
{
    const unsigned char *bytes = memory[at];
    EXPECT(bytes[0] == 1 + at % 127 && memcmp(bytes, bytes + 1, layouts[at].size - 1) == 0);
    backend->free(pool, memory + at, 1, layouts[at]);
    live_bytes -= layouts[at].size;
    memory[at] = NULL;
}

/* Half of a group's objects leave, and a few requests then fit in none of the gaps. */
START_TEST(gaps_that_one_size_passes_over_are_used_by_another)
{
    static const uint32_t sizes[][2] = {{16, 1024},   {32, 48},     {32, 1024},  {664, 1024},
                                        {664, 4096},  {48, 1024},   {200, 3000}, {1024, 1100},
                                        {2000, 4000}, {5000, 20000}};
    const uint32_t usual = sizes[_i / 2][0], odd = sizes[_i / 2][1];
    const size_t count = MIN(MANY / 2, 16 * MIB / usual);
    options = fb_heap_defaults();
    options.batch = 1;
    open_pool();
    struct fb_group *group = backend->open_group(pool);
    live_bytes = 0;
    for (size_t at = 0; at < count; at++)
        put_at(at, group, usual);
    for (size_t round = 0, odd_at = count; round < 3; round++) {
        for (size_t at = 0; at < count; at++)
            if (_i % 2 ? one_in(2) : at % 2)
                free_at(at);
        for (size_t at = 0; at < count; at++) {
            if (at * 10 % count < 10)
                put_at(odd_at++, group, odd);
            if (!memory[at])
                put_at(at, group, usual);
        }
    }
    ck_assert_uint_lt(measure().held_bytes, live_bytes + live_bytes / 10);
}
END_TEST

/* Each range of sizes is a factor of 16 wide. */
START_TEST(mixed_sizes_that_die_at_random_waste_under_a_tenth)
{
    const int least = (int[]){48, 250, 4096, 65536}[_i];
    const size_t count = MIN(MANY / 4, 8 * MIB / (size_t)least);
    options = fb_heap_defaults();
    open_pool();
    struct fb_group *group = backend->open_group(pool);
    live_bytes = 0;
    for (size_t i = 0; i < 5 * count; i++) {
        size_t at = i < count ? i : (size_t)random_below((int)count);
        if (i >= count)
            free_at(at);
        put_at(at, group, (uint32_t)(least + random_below(15 * least)));
    }
    backend->release(pool);
    ck_assert_uint_lt(measure().held_bytes, live_bytes + live_bytes / 10);

    for (size_t at = 0; at < count; at++)
        free_at(at);
    backend->close_group(pool, group);
    backend->release(pool);
    ck_assert_uint_le(measure().held_bytes, options.reserve);
}
END_TEST

START_TEST(large_allocations_come_zeroed_whatever_has_been_given_back)
{
    enum { LIVE = 100 };
    open_pool();
    memset(memory, 0, LIVE * sizeof *memory);
    for (int i = 0; i < 30 * LIVE; i++) {
        size_t at = (size_t)random_below(LIVE);
        if (memory[at])
            free_at(at);
        else
            put_at(at, NULL,
                   4097 + (uint32_t)random_below(1 << random_below(one_in(20) ? 25 : 17)));
        if (one_in(40))
            backend->release(pool);
    }
    for (size_t at = 0; at < LIVE; at++)
        if (memory[at])
            free_at(at);
    backend->release(pool);
    ck_assert_uint_eq(measure().held_bytes, 0);
}
END_TEST

START_TEST(a_large_allocation_is_used_again_and_goes_back_at_a_release)
{
    open_pool();
    put_at(0, NULL, MIB);
    put_at(1, NULL, 5000);
    char *first = memory[0];
    free_at(0);
    ck_assert(is_resident(first));
    put_at(0, NULL, MIB);
    ck_assert_ptr_eq(memory[0], first);
    free_at(0);
    backend->release(pool);
    ck_assert(!is_resident(first));
    ck_assert_uint_eq(measure().held_bytes, round_up(5000, page_size()));
}
END_TEST

/* More than an area holds, so that the last one is only partly used. */
START_TEST(large_allocations_take_freed_memory_before_fresh)
{
    const size_t count = 17 * MIB / 65536;
    open_pool();
    for (int round = 0; round < 3; round++) {
        for (size_t at = 0; at < count; at++)
            put_at(at, NULL, 65536);
        for (size_t at = 0; at < count; at++)
            free_at(at);
        ck_assert_uint_eq(measure().held_bytes, 17 * MIB);
    }
}
END_TEST

START_TEST(a_second_free_of_a_large_allocation_aborts)
{
    const struct fb_layout layout = {(uint32_t[]){5000, MIB, 20 * MIB}[_i], 8};
    open_pool();
    ck_assert_uint_eq(backend->alloc(pool, NULL, layout, memory, 3), 3);
    backend->free(pool, memory, 2, layout);
    close(STDERR_FILENO);
    backend->free(pool, memory, 1, layout);
}
END_TEST

Suite *pool_suite(void)
{
    TCase *tests;
    Suite *suite = new_suite("pool", setup, teardown, &tests);
    tcase_add_test(tests, refuses_options_that_make_no_sense);
    tcase_add_test(tests, refills_a_batch_at_a_time);
    tcase_add_test(tests, a_long_run_of_frees_flushes_early);
    tcase_add_test(tests, alternating_bursts_stay_in_the_cache);
    tcase_add_test(tests, a_low_threshold_bounces_the_same_bursts);
    tcase_add_test(tests, a_cache_never_passes_its_high_mark);
    tcase_add_loop_test(tests, release_gives_everything_back, 0, 4); /* Each block size. */
    tcase_add_test(tests, release_keeps_the_reserve);
    tcase_add_test(tests, a_survivor_pins_a_page_and_not_a_block);
    tcase_add_test(tests, groups_do_not_share_blocks);
    tcase_add_loop_test(tests, maps_that_come_and_go_waste_little, 0, 2);
    tcase_add_test(tests, the_next_group_begins_where_the_last_ended);
    tcase_add_test(tests, tiny_objects_fill_what_larger_ones_pass_over);
    tcase_add_loop_test(tests, a_thinned_block_comes_after_warm_ones_and_before_growing, 0, 2);
    tcase_add_loop_test(tests, gaps_that_one_size_passes_over_are_used_by_another, 0, 20);
    tcase_add_loop_test(tests, mixed_sizes_that_die_at_random_waste_under_a_tenth, 0, 4);
    tcase_add_test(tests, large_allocations_take_freed_memory_before_fresh);
    tcase_add_test(tests, large_allocations_come_zeroed_whatever_has_been_given_back);
    tcase_add_test(tests, a_large_allocation_is_used_again_and_goes_back_at_a_release);
    if (!is_under_tsan()) /* There the tests share one process, which this would end. */
        tcase_add_loop_test_raise_signal(tests, a_second_free_of_a_large_allocation_aborts, SIGABRT,
                                         0, 3);
    return suite;
}
