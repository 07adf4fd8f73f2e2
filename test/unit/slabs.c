/* Objects of a host's own type. The slabs here are told that neither ASan nor Valgrind is watching,
 * so that each backend really runs under the sanitizers too. */
#include "test/unit/support.h"

#include "common/memory/memory.h"

#include <fcntl.h>
#include <stdio.h>
#include <sys/prctl.h>
#include <unistd.h>

enum { FREED = 1 << 3, MANY = 30000, RELEASE_AFTER = 1000 };

struct thing {
    const char *name;
    uint32_t tag;
    char body[640];
    uint32_t flags;
    int value;
};

_Static_assert(sizeof(struct thing) == 664 || sizeof(void *) != 8, "as large as Crossfire's");

static struct fb_slab_type type;
static struct fb_allocator_settings settings;
static struct fb_slab *slab;
static int64_t now;
static struct thing *things[MANY];
static uint32_t tags[MANY];

static void setup(void)
{
    static const struct thing freed = {.name = "gone", .tag = 99};
    type = (struct fb_slab_type){FB_LAYOUT_OF(struct thing), offsetof(struct thing, tag),
                                 offsetof(struct thing, flags), FREED, &freed};
    settings = fb_allocator_defaults();
    settings.heap.reserve = 0;
    settings.release_after = RELEASE_AFTER;
    slab = NULL;
}

static void free_each(void *context UNUSED, void *object)
{
    fb_slab_free(slab, &type, object);
}

static void teardown(void)
{
    prctl(PR_SET_THP_DISABLE, 0, 0, 0, 0);
    if (slab)
        fb_slab_each(slab, free_each, NULL);
    fb_slab_close(slab);
}

static void open_slab(int backend)
{
    struct fb_error error;
    settings.backend = fb_backend_at((size_t)backend);
    slab = fbi_slab_open(&type, &settings, false, &error);
    EXPECT_MSG(slab, "%s", error.message);
}

static void switch_to(int backend)
{
    settings.backend = fb_backend_at((size_t)backend);
    EXPECT(fb_slab_configure(slab, &settings, &(struct fb_error){0}));
}

static void end_ticks(int count)
{
    for (int i = 0; i < count; i++)
        fb_slab_end_tick(slab, now += 100);
}

static size_t held(void)
{
    return fb_slab_measure(slab).held_bytes;
}

static void make(size_t i)
{
    static const struct thing zeroes;
    struct thing *thing = things[i] = fb_slab_new(slab, &type);
    EXPECT(thing && (tags[i] = thing->tag) != 0 && !thing->name && !thing->flags && !thing->value);
    EXPECT(memcmp(thing->body, zeroes.body, sizeof zeroes.body) == 0);
    memset(thing->body, 'x', sizeof thing->body);
    thing->name = "live";
    thing->value = (int)i;
}

static void make_all(void)
{
    for (size_t i = 0; i < MANY; i++)
        make(i);
}

static void free_all_but_one_in(size_t apart)
{
    for (size_t i = 0; i < MANY; i++)
        if (i % apart != apart - 1)
            fb_slab_free(slab, &type, things[i]);
}

/* Asks the kernel whether the page is a private copy, since `held_bytes` is the slab's own
 * opinion. */
static bool costs_memory(const void *address)
{
    uint64_t entry = 0;
    int file = open("/proc/self/pagemap", O_RDONLY | O_CLOEXEC);
    EXPECT(pread(file, &entry, sizeof entry,
                 (off_t)((uintptr_t)address / (size_t)getpagesize() * sizeof entry)) > 0);
    close(file);
    const uint64_t present = bit(63), shared = bit(61);
    return (entry & (present | shared)) == present;
}

START_TEST(a_freed_object_can_be_read_and_is_not_used_again_until_the_tick_ends)
{
    open_slab(_i);
    make(0);
    things[0]->flags = 1;
    fb_slab_free(slab, &type, things[0]);
    for (size_t i = 1; i < MANY; i++) {
        make(i);
        EXPECT(things[i] != things[0]);
    }
    ck_assert(things[0]->flags == (FREED | 1) && things[0]->tag == 0);
    ck_assert_str_eq(things[0]->name, "live");
    ck_assert_uint_eq(fb_slab_measure(slab).live_count, MANY - 1);
}
END_TEST

START_TEST(a_second_free_and_a_free_of_null_are_harmless)
{
    open_slab(_i);
    make(0);
    fb_slab_free(slab, &type, NULL);
    fb_slab_free(slab, &type, things[0]);
    fb_slab_free(slab, &type, things[0]);
    end_ticks(1);
    make(1);
    make(2);
    ck_assert_ptr_ne(things[1], things[2]);
    struct fb_slab_stats stats = fb_slab_measure(slab);
    ck_assert(stats.double_frees == 1 && stats.live_count == 2 && stats.allocations == 3);
}
END_TEST

static void count_and_sum(void *context, void *object)
{
    size_t *totals = context;
    totals[0]++;
    totals[1] += (size_t)((struct thing *)object)->value;
}

/* Makes and frees at random while ticks pass, memory goes back, and the backend changes. Every
 * reference that was ever made must resolve exactly while its object lives. */
START_TEST(references_and_the_visit_agree_with_a_model)
{
    enum { KEPT = 4000 };
    static bool is_live[KEPT];
    memset(is_live, 0, sizeof is_live);
    memset(things, 0, sizeof things);
    settings.heap.reserve = 64 * KIB;
    open_slab(_i);
    for (int round = 0; round < 60; round++) {
        for (int step = 0; step < KEPT; step++) {
            size_t i = (size_t)random_below(KEPT);
            if (is_live[i])
                fb_slab_free(slab, &type, things[i]);
            is_live[i] = round % 10 < 6 && !one_in(4);
            if (is_live[i])
                make(i);
            if (one_in(300))
                end_ticks(1);
        }
        if (round >= 20 && one_in(3))
            switch_to(random_below((int)fb_backend_count()));

        size_t expected[2] = {0}, visited[2] = {0};
        for (size_t i = 0; i < KEPT; i++) {
            EXPECT(fb_slab_get(slab, things[i], tags[i]) == (is_live[i] ? things[i] : NULL));
            if (is_live[i])
                count_and_sum(expected, things[i]);
        }
        fb_slab_each(slab, count_and_sum, visited);
        EXPECT(visited[0] == expected[0] && visited[1] == expected[1]);
        EXPECT(fb_slab_measure(slab).live_count == expected[0]);
    }
}
END_TEST

START_TEST(tags_pass_over_zero)
{
    open_slab(_i);
    make(0);
    slab->last_tag = UINT32_MAX - 1;
    make(1);
    make(2);
    ck_assert(tags[1] == UINT32_MAX && tags[2] == 1);
    ck_assert_ptr_null(fb_slab_get(slab, things[0], 0));
}
END_TEST

START_TEST(every_size_and_alignment_is_served)
{
    static const uint32_t sizes[] = {4, 12, 31, 32, 33, 48, 64, 65, 4097, FB_SLAB_MAX_SIZE};
    for (size_t i = 0; i < COUNT_OF(sizes); i++) {
        type = (struct fb_slab_type){.layout = {sizes[i], 1U << i % 7}};
        open_slab(_i);
        for (size_t j = 0; j < 100; j++) {
            char *object = fb_slab_new(slab, &type);
            EXPECT(object && (uintptr_t)object % type.layout.alignment == 0);
            for (size_t at = sizeof(uint32_t); at < sizes[i]; at++)
                EXPECT(object[at] == 0);
            memset(object + sizeof(uint32_t), 'x', sizes[i] - sizeof(uint32_t));
            if (j % 3 > 0)
                fb_slab_free(slab, &type, object);
            end_ticks(1);
        }
        teardown();
        slab = NULL;
    }
}
END_TEST

START_TEST(a_type_or_backend_that_makes_no_sense_is_refused)
{
    static const struct {
        struct fb_slab_type type;
        const char *subject;
    } cases[] = {
        {{.layout = {0, 8}}, "size"},
        {{.layout = {FB_SLAB_MAX_SIZE + 1, 8}}, "size"},
        {{.layout = {16, 0}}, "alignment"},
        {{.layout = {16, 12}}, "alignment"},
        {{.layout = {16, 8}, .tag_offset = 13}, "within"},
        {{.layout = {16, 8}, .flags_offset = UINT32_MAX}, "within"},
        {{.layout = {16, 8}, .flags_offset = 3, .freed_flags = 1}, "overlap"},
    };
    struct fb_error error;
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        ck_assert_ptr_null(fb_slab_open(&cases[i].type, &settings, &error));
        ck_assert_msg(error.status == FB_INVALID && strstr(error.message, cases[i].subject), "%s",
                      error.message);
    }
    settings.backend = fb_backend_find("pol");
    ck_assert_ptr_null(fb_slab_open(&type, &settings, &error));
    ck_assert_ptr_nonnull(strstr(error.message, "pool, calloc"));
}
END_TEST

START_TEST(a_tool_that_ends_no_tick_uses_bounded_memory_that_stays_readable)
{
    open_slab(_i);
    for (int round = 0; round < 5; round++) {
        make_all();
        free_all_but_one_in(SIZE_MAX);
        for (size_t i = 0; i < MANY; i++)
            EXPECT(things[i]->flags == FREED && things[i]->value == (int)i);
    }
    ck_assert_ptr_ne(fb_slab_new(slab, &type), things[MANY - 1]);
    ck_assert_uint_eq(fb_slab_measure(slab).live_count, 1);

    /* The peak is of the objects that are live or waiting as a tick ends. */
    end_ticks(1);
    ck_assert_uint_le(fb_slab_measure(slab).peak_count,
                      MANY + (8 * MIB + 128 * KIB) / sizeof(struct thing));
}
END_TEST

START_TEST(a_host_that_reads_freed_objects_is_given_only_the_pool)
{
    struct fb_error error;
    struct fb_allocator_settings chosen = settings;
    chosen.backend = fb_backend_at((size_t)_i);
    slab = fb_slab_open_for_stale_reads(&type, &settings, &error);
    ck_assert_ptr_nonnull(slab);
    ck_assert(fb_slab_configure(slab, &chosen, &error) == (_i == 0));
    fb_slab_close(slab);
    slab = fb_slab_open_for_stale_reads(&type, &chosen, &error);
    ck_assert((slab != NULL) == (_i == 0));
    ck_assert(slab || (error.status == FB_INVALID && strstr(error.message, chosen.backend->name)));
}
END_TEST

/* The rest are about the pool. Those that loop run with huge pages, if the system has them, and
 * without. */

#define HUGE_PAGE (2 * MIB)

static void open_pool(bool has_huge_pages)
{
    EXPECT(prctl(PR_SET_THP_DISABLE, !has_huge_pages, 0, 0, 0) == 0);
    open_slab(0);
}

static void expect_all_freed(void)
{
    for (size_t i = 0; i < MANY; i++)
        EXPECT(things[i]->tag == 0 && things[i]->flags == FREED);
}

START_TEST(a_stale_pointer_shows_a_freed_object_while_its_neighbours_are_used_again)
{
    open_pool(_i);
    make_all();
    free_all_but_one_in(SIZE_MAX);
    end_ticks(30);
    ck_assert_uint_eq(held(), 0);
    fb_slab_free(slab, &type, fb_slab_new(slab, &type));
    expect_all_freed();

    /* Nor does a write through a stale pointer reach any other object. */
    things[MANY - 1]->flags = 0;
    for (size_t i = 0; i < MANY - 1; i++)
        EXPECT(things[i]->flags == FREED);
}
END_TEST

static int count_mappings(void)
{
    int count = 0;
    FILE *maps = fopen("/proc/self/maps", "re");
    for (int byte; (byte = getc(maps)) != EOF;)
        count += byte == '\n';
    fclose(maps);
    return count;
}

/* Each slab has an object to a page, and every second one stays. */
START_TEST(scattered_survivors_neither_keep_memory_nor_use_up_the_mappings)
{
    struct fb_slab *slabs[3];
    type.layout.size = (uint32_t)getpagesize();
    type.freed = NULL;
    int before = count_mappings();
    for (size_t n = 0; n < COUNT_OF(slabs); n++) {
        open_pool(true);
        end_ticks(1);
        make_all();
        free_all_but_one_in(2);
        end_ticks(200);
        ck_assert_uint_eq(held(), MANY / 2 * type.layout.size);
        slabs[n] = slab;
    }
    ck_assert_int_lt(count_mappings() - before, 34000);
    for (size_t n = 0; n < COUNT_OF(slabs); n++)
        fb_slab_close(slabs[n]);
    slab = NULL;
}
END_TEST

/* The slab's descriptor is the lowest that was free when it was opened. */
START_TEST(a_daemon_may_close_its_descriptors_and_use_their_numbers_again)
{
    bool is_reused = _i / 2;
    int number = open("/dev/null", O_RDONLY);
    close(number);
    open_pool(_i % 2);
    ck_assert_int_eq(close(number), 0);
    if (is_reused)
        ck_assert_int_eq(open("log", O_RDWR | O_CREAT, 0600), number);

    make_all();
    free_all_but_one_in(SIZE_MAX);
    end_ticks(30);
    ck_assert_uint_eq(held(), 0);
    expect_all_freed();
    fb_slab_close(slab);
    slab = NULL;
    ck_assert_int_eq(close(number), is_reused ? 0 : -1);
}
END_TEST

START_TEST(a_stale_pointer_shows_a_freed_object_after_the_memory_has_gone_back)
{
    open_pool(_i);
    make_all();
    ck_assert_uint_le(held(), MANY * sizeof(struct thing) + (_i ? HUGE_PAGE : 160 * KIB));
    free_all_but_one_in(1000);
    end_ticks(RELEASE_AFTER / 100);
    ck_assert(costs_memory(things[500]) && held() >= MANY * sizeof(struct thing));

    end_ticks(20);
    ck_assert_uint_le(held(), MANY / 1000 * 2 * (size_t)getpagesize());
    for (size_t i = 0; i < MANY; i++) {
        bool lives = i % 1000 == 999;
        EXPECT(things[i]->tag == (lives ? tags[i] : 0) && things[i]->flags == (lives ? 0 : FREED));
        EXPECT(!lives || (things[i]->value == (int)i && things[i]->body[639] == 'x'));
    }
    ck_assert_str_eq(things[500]->name, "gone");
    ck_assert(!costs_memory(things[500]) && costs_memory(things[999]));
    make_all();
}
END_TEST

START_TEST(a_tick_keeps_to_its_budgets)
{
    settings.heap.reserve = 6 * MIB;
    open_pool(_i);
    ck_assert_uint_ge(held(), 6 * MIB - sizeof(struct thing));
    make_all();
    size_t before = held();
    for (int i = 0; i < 100; i++) {
        if (i == 20) {
            ck_assert_uint_ge(held(), (MANY - 1) * sizeof(struct thing) + 6 * MIB);
            free_all_but_one_in(SIZE_MAX);
        }
        end_ticks(1);
        EXPECT(held() <= before + MIB + (_i ? HUGE_PAGE : 0) && held() + 4 * MIB >= before);
        before = held();
    }
    ck_assert(held() >= 6 * MIB - sizeof(struct thing) && held() <= 6 * MIB + 64 * KIB);
}
END_TEST

START_TEST(memory_that_keeps_being_used_is_kept)
{
    open_slab(0);
    for (int i = 0; i < 5; i++) {
        make_all();
        end_ticks(1);
        free_all_but_one_in(SIZE_MAX);
        end_ticks(RELEASE_AFTER / 100 - 1);
        ck_assert_uint_ge(held(), MANY * sizeof(struct thing));
    }
}
END_TEST

START_TEST(new_settings_apply_to_memory_that_is_already_free)
{
    settings.release_after = FB_NEVER;
    open_slab(0);
    make_all();
    free_all_but_one_in(SIZE_MAX);
    end_ticks(100);
    ck_assert_uint_ge(held(), MANY * sizeof(struct thing));

    settings.release_after = 0;
    switch_to(1);
    end_ticks(20);
    ck_assert_uint_eq(held(), FB_UNKNOWN_BYTES);
    for (size_t i = 0; i < MANY; i += 100)
        EXPECT(!costs_memory(things[i]));
    ck_assert(things[0]->flags == FREED);
}
END_TEST

START_TEST(running_out_of_memory_loses_no_object)
{
    settings.backend = faulty_backend();
    slab = fbi_slab_open(&type, &settings, false, &(struct fb_error){0});
    make(0);
    faults_start(FAULT_HEAP, 0, ONCE);
    EXPECT(!fb_slab_new(slab, &type) && faults_stop());

    switch_to(0);
    for (long after = 0; after < 3; after++) {
        faults_start(FAULT_MALLOC, after, ONCE);
        void *object = fb_slab_new(slab, &type);
        EXPECT(faults_stop() == !object);
        fb_slab_free(slab, &type, object);
    }
    make(1);
    ck_assert_uint_eq(fb_slab_measure(slab).live_count, 2);
}
END_TEST

Suite *slabs_suite(void)
{
    TCase *tests;
    Suite *suite = new_suite("slabs", setup, teardown, &tests);
    add_test_per_backend(tests,
                         a_freed_object_can_be_read_and_is_not_used_again_until_the_tick_ends);
    add_test_per_backend(tests, a_second_free_and_a_free_of_null_are_harmless);
    add_test_per_backend(tests, references_and_the_visit_agree_with_a_model);
    add_test_per_backend(tests, tags_pass_over_zero);
    add_test_per_backend(tests, every_size_and_alignment_is_served);
    tcase_add_test(tests, a_type_or_backend_that_makes_no_sense_is_refused);
    add_test_per_backend(tests, a_tool_that_ends_no_tick_uses_bounded_memory_that_stays_readable);
    add_test_per_backend(tests, a_host_that_reads_freed_objects_is_given_only_the_pool);
    tcase_add_loop_test(
        tests, a_stale_pointer_shows_a_freed_object_while_its_neighbours_are_used_again, 0, 2);
    tcase_add_loop_test(tests, a_daemon_may_close_its_descriptors_and_use_their_numbers_again, 0,
                        4);
    tcase_add_loop_test(tests, a_stale_pointer_shows_a_freed_object_after_the_memory_has_gone_back,
                        0, 2);
    tcase_add_loop_test(tests, a_tick_keeps_to_its_budgets, 0, 2);
    tcase_add_test(tests, scattered_survivors_neither_keep_memory_nor_use_up_the_mappings);
    tcase_add_test(tests, memory_that_keeps_being_used_is_kept);
    tcase_add_test(tests, new_settings_apply_to_memory_that_is_already_free);
    tcase_add_test(tests, running_out_of_memory_loses_no_object);
    return suite;
}
