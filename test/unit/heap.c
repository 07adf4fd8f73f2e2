/* What every backend promises through heap.h. */
#include "test/unit/support.h"

#include <pthread.h>

enum { BATCH = 1000, THREADS = 4 };

static const struct fb_layout small = {48, 8};
static struct fb_heap *heap;

/* These follow the built-in backends. The last two are opened by their files' names. */
static const char *const libraries[] = {"mimalloc", "tcmalloc", "libmimalloc.so.2",
#ifdef HAVE_JEMALLOC
                                        "libjemalloc.so.2"
#endif
};

static void open_heap(int index)
{
    size_t count = fb_backend_count();
    const struct fb_backend *backend = (size_t)index < count
                                           ? fb_backend_at((size_t)index)
                                           : fb_backend_find(libraries[(size_t)index - count]);
    struct fb_heap_options options = fb_heap_defaults();
    struct fb_error error;
    heap = fb_heap_create(backend, &options, &error);
    EXPECT_MSG(heap, "%s", error.message);
}

static void close_heap(void)
{
    ck_assert(fb_heap_is_empty(heap));
    ck_assert_uint_eq(fb_heap_measure(heap).live_bytes, 0);
    fb_heap_destroy(heap);
}

static bool is_filled_with(const void *memory, size_t size, size_t byte)
{
    return *(const uint8_t *)memory == (uint8_t)byte &&
           memcmp(memory, (const char *)memory + 1, size - 1) == 0;
}

/* Never zero, and never the same as its neighbours'. */
static size_t pattern(size_t index)
{
    return index % 255 + 1;
}

/* Fills each allocation with a pattern of its own, so that any overlap shows in
 * check_and_free(). */
static void alloc_and_fill(struct fb_group *group, struct fb_layout layout, void **memory,
                           size_t count)
{
    EXPECT(fb_heap_alloc_many(heap, group, layout, memory, count));
    for (size_t i = 0; i < count; i++) {
        EXPECT_MSG((uintptr_t)memory[i] % layout.alignment == 0, "%u bytes are not aligned to %u",
                   layout.size, layout.alignment);
        EXPECT_MSG(is_filled_with(memory[i], layout.size, 0), "%u bytes are dirty", layout.size);
        memset(memory[i], (int)pattern(i), layout.size);
    }
}

static void check_and_free(struct fb_layout layout, void **memory, size_t count)
{
    for (size_t i = 0; i < count; i++)
        EXPECT_MSG(is_filled_with(memory[i], layout.size, pattern(i)), "%u bytes were overwritten",
                   layout.size);
    fb_heap_free_many(heap, memory, count, layout);
}

static void use_layout(struct fb_layout layout)
{
    void *memory[5];
    alloc_and_fill(NULL, layout, memory, COUNT_OF(memory));
    check_and_free(layout, memory, COUNT_OF(memory));
}

START_TEST(is_found_by_name)
{
    open_heap(_i);
    const struct fb_backend *backend = fb_heap_backend(heap);
    ck_assert_str_eq(backend->name, ((const char *[]){"pool", "calloc", "jemalloc"})[_i]);
    ck_assert_ptr_eq(fb_backend_find(backend->name), backend);
    ck_assert_ptr_null(fb_backend_find("poo"));
}
END_TEST

START_TEST(serves_every_size)
{
    open_heap(_i);
    for (uint32_t size = 1; size <= 4200; size++)
        use_layout((struct fb_layout){size, 1});
    for (uint32_t size = 8192; size <= MIB; size *= 2) {
        use_layout((struct fb_layout){size, 8});
        use_layout((struct fb_layout){size + 1, 8});
    }
}
END_TEST

START_TEST(serves_every_alignment)
{
    open_heap(_i);
    for (uint32_t alignment = 1; alignment <= FB_MAX_ALIGNMENT; alignment *= 2)
        for (uint32_t size = 1; size <= 5000; size += 1 + size / 16)
            use_layout((struct fb_layout){size, alignment});
}
END_TEST

START_TEST(zeroes_the_gaps_that_it_fills)
{
    open_heap(_i);
    void *memory[BATCH], *in_gaps[BATCH];
    alloc_and_fill(NULL, small, memory, BATCH);
    for (size_t i = 0; i < BATCH; i += 2)
        fb_heap_free(heap, memory[i], small);

    /* This also ends the guard's quarantine, so the gaps can be used again. */
    fb_heap_release(heap);
    alloc_and_fill(NULL, small, in_gaps, BATCH);
    check_and_free(small, in_gaps, BATCH);
    for (size_t i = 1; i < BATCH; i += 2) {
        EXPECT(is_filled_with(memory[i], small.size, pattern(i)));
        fb_heap_free(heap, memory[i], small);
    }
}
END_TEST

START_TEST(allocations_outlive_their_group)
{
    open_heap(_i);
    struct fb_group *group;
    void *memory[BATCH];
    ck_assert(fb_group_open(heap, &group));
    alloc_and_fill(group, small, memory, BATCH);
    fb_group_close(heap, group);
    fb_heap_release(heap);
    ck_assert(!fb_heap_is_empty(heap));
    check_and_free(small, memory, BATCH);
}
END_TEST

START_TEST(frees_a_batch_from_mixed_groups)
{
    open_heap(_i);
    struct fb_group *groups[3] = {NULL};
    ck_assert(fb_group_open(heap, &groups[1]) && fb_group_open(heap, &groups[2]));
    void *memory[BATCH];
    for (size_t i = 0; i < BATCH; i++) {
        EXPECT((memory[i] = fb_heap_alloc(heap, RANDOM_FROM(groups), small)));
        memset(memory[i], (int)pattern(i), small.size);
    }
    check_and_free(small, memory, BATCH);

    /* An open group may be allocated from again, unless it is only the common one. */
    ck_assert(fb_heap_is_empty(heap) == (groups[1] == NULL));
    fb_group_close(heap, groups[1]);
    fb_group_close(heap, groups[2]);
}
END_TEST

START_TEST(counts_what_was_asked_for)
{
    open_heap(_i);
    const struct fb_layout large = {5001, 1};
    void *memory[10], *one = fb_heap_alloc(heap, NULL, large);
    alloc_and_fill(NULL, small, memory, 10);
    ck_assert_uint_eq(fb_heap_free_count(heap), 0);
    fb_heap_free_many(heap, memory + 6, 4, small);

    struct fb_heap_stats stats = fb_heap_measure(heap);
    ck_assert_uint_eq(stats.allocations, 11);
    ck_assert_uint_eq(stats.live_count, 7);
    ck_assert_uint_eq(stats.live_bytes, 6 * 48 + 5001);
    ck_assert_uint_ge(stats.held_bytes, stats.live_bytes);
    ck_assert_uint_eq(fb_heap_free_count(heap), 4);

    check_and_free(small, memory, 6);
    ck_assert(!fb_heap_is_empty(heap));
    fb_heap_free(heap, one, large);
}
END_TEST

START_TEST(single_allocations_come_zeroed_and_are_counted)
{
    open_heap(_i);
    for (uint32_t size = 1; size <= 4200; size += 1 + size / 100) {
        struct fb_layout layout = {size, 1U << size % 7};
        void *memory[3];
        for (size_t i = 0; i < 2 * COUNT_OF(memory); i++) {
            void **slot = &memory[i % COUNT_OF(memory)];
            if (i >= COUNT_OF(memory))
                fb_heap_free(heap, *slot, layout);
            *slot = fb_heap_alloc(heap, NULL, layout);
            EXPECT((uintptr_t)*slot % layout.alignment == 0 && is_filled_with(*slot, size, 0));
            memset(*slot, (int)pattern(i % COUNT_OF(memory)), size);
        }
        EXPECT(fb_heap_measure(heap).live_bytes == COUNT_OF(memory) * size);
        check_and_free(layout, memory, COUNT_OF(memory));
    }
}
END_TEST

START_TEST(freeing_null_does_nothing)
{
    open_heap(_i);
    void *memory[] = {NULL, fb_heap_alloc(heap, NULL, small), NULL,
                      NULL, fb_heap_alloc(heap, NULL, small), NULL};
    fb_heap_free(heap, NULL, small);
    fb_heap_free(heap, NULL, (struct fb_layout){MIB, 8});
    ck_assert_uint_eq(fb_heap_free_count(heap), 0);
    fb_heap_free_many(heap, memory, COUNT_OF(memory), small);
    ck_assert_uint_eq(fb_heap_free_count(heap), 2);
}
END_TEST

START_TEST(a_misspelt_backend_is_an_error)
{
    struct fb_heap_options options = fb_heap_defaults();
    struct fb_error error;
    ck_assert_ptr_null(fb_heap_create(fb_backend_find("pol"), &options, &error));
    ck_assert_int_eq(error.status, FB_INVALID);
    ck_assert_ptr_nonnull(strstr(error.message, "misspelt? The built-in ones are pool, calloc"));
    ck_assert_ptr_null(fb_heap_create(fb_backend_find(NULL), &options, &error));
    ck_assert(!fb_registry_add(&(struct fb_registry){0}, NULL, &error));
    open_heap(0);
}
END_TEST

START_TEST(a_reserve_is_not_an_allocation)
{
    open_heap(_i);
    fb_heap_warm(heap, 2);
    ck_assert_uint_eq(fb_heap_measure(heap).allocations, 0);
    use_layout(small);
}
END_TEST

struct relay {
    pthread_t thread;
    pthread_barrier_t *barrier;
    struct relay *neighbour;
    void *memory[2][BATCH];
};

enum { RELAY_ROUNDS = 20 };

/* Frees what the neighbour made in the last round, while that one allocates and releases. */
static void *run_relay(void *argument)
{
    struct relay *relay = argument;
    for (int round = 0; round < RELAY_ROUNDS; round++) {
        struct fb_group *group = NULL;
        EXPECT(round % 3 == 0 || fb_group_open(heap, &group));
        alloc_and_fill(group, small, relay->memory[round % 2], BATCH);
        pthread_barrier_wait(relay->barrier);
        fb_group_close(heap, group);
        if (round % 5 == 0)
            fb_heap_release(heap);
        check_and_free(small, relay->neighbour->memory[round % 2], BATCH);
    }
    return NULL;
}

START_TEST(threads_free_what_others_allocated)
{
    open_heap(_i);
    static struct relay relays[THREADS];
    pthread_barrier_t barrier;
    pthread_barrier_init(&barrier, NULL, THREADS);
    for (size_t i = 0; i < THREADS; i++) {
        relays[i] = (struct relay){.barrier = &barrier, .neighbour = &relays[(i + 1) % THREADS]};
        ck_assert_int_eq(pthread_create(&relays[i].thread, NULL, run_relay, &relays[i]), 0);
    }
    for (size_t i = 0; i < THREADS; i++)
        pthread_join(relays[i].thread, NULL);
    pthread_barrier_destroy(&barrier);

    /* The threads have gone, and what they counted has not. */
    ck_assert_uint_eq(fb_heap_measure(heap).allocations, THREADS * RELAY_ROUNDS * BATCH);
}
END_TEST

START_TEST(a_batch_is_all_or_nothing)
{
    struct fb_heap_options options = fb_heap_defaults();
    options.reserve = 0;
    heap = fb_heap_create(faulty_backend(), &options, &(struct fb_error){0});
    void *memory[BATCH];
    faults_start(FAULT_HEAP, BATCH - 1, ONCE);
    ck_assert(!fb_heap_alloc_many(heap, NULL, small, memory, BATCH));
    ck_assert(faults_stop());
    ck_assert_uint_eq(fb_heap_measure(heap).allocations, 0);
    fb_heap_release(heap);
    ck_assert_uint_eq(fb_heap_measure(heap).held_bytes, 0);
}
END_TEST

static void add_test_per_allocator(TCase *tests, const TTest *test)
{
    tcase_add_loop_test(tests, test, 0, (int)(fb_backend_count() + COUNT_OF(libraries)));
}

Suite *heap_suite(void)
{
    TCase *tests;
    Suite *suite = new_suite("heap", NULL, close_heap, &tests);
    add_test_per_backend(tests, is_found_by_name);
    add_test_per_allocator(tests, serves_every_size);
    add_test_per_allocator(tests, serves_every_alignment);
    add_test_per_allocator(tests, zeroes_the_gaps_that_it_fills);
    add_test_per_allocator(tests, allocations_outlive_their_group);
    add_test_per_allocator(tests, frees_a_batch_from_mixed_groups);
    add_test_per_allocator(tests, counts_what_was_asked_for);
    add_test_per_allocator(tests, single_allocations_come_zeroed_and_are_counted);
    add_test_per_allocator(tests, freeing_null_does_nothing);
    tcase_add_test(tests, a_misspelt_backend_is_an_error);
    add_test_per_allocator(tests, a_reserve_is_not_an_allocation);
    add_test_per_allocator(tests, threads_free_what_others_allocated);
    tcase_add_test(tests, a_batch_is_all_or_nothing);
    return suite;
}
