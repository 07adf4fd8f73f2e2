/* The pool's caches of single slots, and taking their slots back from another thread.
 *
 * Most of these tests drive a cache directly, because under ASan or Valgrind the heap uses none. */
#include "test/unit/support.h"

#include "common/memory/slot_cache.h"

#include <semaphore.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

enum { MANY = 20000 };

static const struct fb_layout small = {48, 8};
static const struct fb_backend *backend;
static struct pool *pool;
static struct slot_cache *cache;
static void *memory[MANY];

static void setup(void)
{
    backend = fb_backend_find("pool");
    struct fb_heap_options options = fb_heap_defaults();
    options.reserve = 0;
    void *state;
    EXPECT(backend->create(&state, &options, &(struct fb_error){0}));
    pool = state;
    cache = calloc(1, sizeof *cache);
    EXPECT(cache);
    fbi_slot_cache_init(cache);
}

static void teardown(void)
{
    fbi_slot_cache_clear(cache, NULL);
    free(cache);
    backend->destroy(pool);
}

static void *take(struct fb_group *group, struct fb_layout layout)
{
    char *slot = fbi_slot_cache_alloc(cache, pool, group, class_of(layout));
    EXPECT(slot && slot[0] == 0 && memcmp(slot, slot + 1, layout.size - 1) == 0);
    return memset(slot, 0xAB, layout.size);
}

static void put(void *slot, struct fb_layout layout)
{
    fbi_slot_cache_free(cache, pool, slot, class_of(layout));
}

static void collect(void)
{
    if (fbi_slot_cache_close(cache, &pool) && fbi_fence_all_threads())
        fbi_slot_cache_collect(cache, pool, &pool);
}

static size_t held_after_release(void)
{
    struct fb_heap_stats stats = {0};
    backend->release(pool);
    backend->measure(pool, &stats);
    return stats.held_bytes;
}

START_TEST(every_size_has_the_smallest_class_that_fits_it)
{
    for (uint32_t alignment = 1; alignment <= FB_MAX_ALIGNMENT; alignment *= 2) {
        for (uint32_t size = 1; size <= LARGEST_CACHED; size++) {
            unsigned size_class = class_of((struct fb_layout){size, alignment});
            size_t needed = round_up(size, alignment);
            EXPECT(size_of_class(size_class) >= needed &&
                   size_of_class(size_class) % alignment == 0);
            EXPECT(size_class == 0 || size_of_class(size_class - 1) < needed);
        }
    }
    ck_assert_uint_eq(class_of((struct fb_layout){LARGEST_SLOT + 1, 1}), SLOT_CLASSES);
    ck_assert_uint_eq(class_of((struct fb_layout){LARGEST_CACHED + 1, 1}), CACHED_CLASSES);
}
END_TEST

START_TEST(the_slot_that_was_freed_last_is_used_first)
{
    for (size_t i = 0; i < 10; i++)
        memory[i] = take(NULL, small);
    put(memory[7], small);
    put(memory[2], small);
    ck_assert_ptr_eq(take(NULL, small), memory[2]);
    ck_assert_ptr_eq(take(NULL, small), memory[7]);
}
END_TEST

/* There are more groups than bins, so a bin that held tiny slots is taken over for larger ones. */
START_TEST(a_bin_that_is_taken_over_still_zeroes_its_slots)
{
    enum { GROUPS = 4 * BINS };
    const struct fb_layout larger = {1024, 8};
    struct fb_group *groups[GROUPS];
    for (size_t i = 0; i < GROUPS; i++) {
        groups[i] = backend->open_group(pool);
        memory[i] = take(groups[i], larger);
        memory[GROUPS + i] = take(groups[i], small);
    }
    for (size_t i = 0; i < GROUPS; i++) {
        put(memory[i], larger);
        memory[i] = take(groups[i], larger);
    }
    for (size_t i = 0; i < GROUPS; i++) {
        put(memory[i], larger);
        put(memory[GROUPS + i], small);
        fbi_slot_cache_flush_group(cache, pool, groups[i]);
        backend->close_group(pool, groups[i]);
    }
}
END_TEST

/* take() checks that each slot is zeroed. A slot that was handed out twice would be so too, and
 * would then no longer hold its first owner's filling. */
START_TEST(any_mix_of_sizes_groups_and_collections_gives_zeroed_slots)
{
    enum { LIVE = 2000 };
    static const uint32_t sizes[] = {1,   16,  40,   48,           64,   65,   100,
                                     664, 672, 1024, LARGEST_SLOT, 4097, 5000, LARGEST_CACHED};
    static struct fb_layout layouts[LIVE];
    struct fb_group *groups[40] = {NULL};
    for (size_t i = 1; i < COUNT_OF(groups); i++)
        groups[i] = backend->open_group(pool);
    memset(memory, 0, sizeof memory);
    for (int i = 0; i < 5 * MANY; i++) {
        int at = random_below(LIVE);
        if (memory[at]) {
            EXPECT(*(unsigned char *)memory[at] == (unsigned char)at);
            put(memory[at], layouts[at]);
            memory[at] = NULL;
        } else {
            layouts[at] = (struct fb_layout){RANDOM_FROM(sizes), 1};
            memory[at] = take(groups[random_below(i % 2 ? 2 : 40)], layouts[at]);
            *(unsigned char *)memory[at] = (unsigned char)at;
        }
        if (random_below(5000) == 0) {
            collect();
            backend->release(pool);
        }
    }

    for (size_t i = 0; i < LIVE; i++)
        if (memory[i])
            put(memory[i], layouts[i]);
    collect();
    for (size_t i = 1; i < COUNT_OF(groups); i++)
        backend->close_group(pool, groups[i]);
    ck_assert_uint_eq(held_after_release(), 0);
}
END_TEST

/* There are more groups than bins, so bins keep changing hands. */
START_TEST(a_slot_is_used_again_only_by_its_own_group)
{
    struct fb_group *groups[100] = {NULL};
    for (size_t i = 1; i < COUNT_OF(groups); i++)
        groups[i] = backend->open_group(pool);
    memset(memory, 0, sizeof memory);
    for (int i = 0; i < 10 * MANY; i++) {
        void **slot = &memory[random_below(MANY)];
        if (*slot)
            put(*slot, small);
        struct fb_group *group = groups[random_below(i % 2 ? 3 : 100)];
        *slot = take(group, small);
        EXPECT(*fb_group_of(*slot) == group);
    }

    for (size_t i = 0; i < MANY; i++)
        if (memory[i])
            put(memory[i], small);
    for (size_t i = 1; i < COUNT_OF(groups); i++) {
        fbi_slot_cache_flush_group(cache, pool, groups[i]);
        ck_assert_uint_eq(groups[i]->block_count, 0);
        backend->close_group(pool, groups[i]);
    }
    collect();
    ck_assert_uint_eq(held_after_release(), 0);
}
END_TEST

START_TEST(a_collector_leaves_a_cache_that_its_owner_has_reopened)
{
    void *first = take(NULL, small), *second = take(NULL, small);
    put(first, small);
    ck_assert(fbi_slot_cache_close(cache, &pool));
    put(second, small);
    fbi_slot_cache_collect(cache, pool, &pool);
    ck_assert_ptr_eq(take(NULL, small), second);
    ck_assert_ptr_eq(take(NULL, small), first);
}
END_TEST

START_TEST(a_collected_slot_is_not_handed_out_again_by_the_cache)
{
    void *slot = take(NULL, small);
    put(slot, small);
    collect();
    collect();
    ck_assert_uint_eq(fbi_pool_refill(pool, NULL, class_of(small), memory, 1), 1);
    ck_assert_ptr_eq(memory[0], slot);
    ck_assert_ptr_ne(take(NULL, small), slot);
}
END_TEST

/* The rest go through a heap. */

static struct fb_heap *open_heap(void)
{
    struct fb_heap_options options = fb_heap_defaults();
    options.reserve = 0;
    struct fb_heap *heap = fb_heap_create(backend, &options, &(struct fb_error){0});
    EXPECT(heap);
    return heap;
}

struct user {
    struct fb_heap *heap;
    pthread_t thread;
    sem_t has_freed, may_exit;
    atomic_int releases;
};

static void *use_then_wait(void *argument)
{
    struct user *user = argument;
    for (uint32_t size = 16; size <= 4096; size += 16)
        fb_heap_free(user->heap, fb_heap_alloc(user->heap, NULL, (struct fb_layout){size, 8}),
                     (struct fb_layout){size, 8});
    sem_post(&user->has_freed);
    sem_wait(&user->may_exit);
    return NULL;
}

START_TEST(a_thread_that_is_idle_or_gone_strands_nothing)
{
    bool is_gone = _i;
    struct user user = {.heap = open_heap()};
    sem_init(&user.has_freed, 0, 0);
    sem_init(&user.may_exit, 0, is_gone);
    ck_assert_int_eq(pthread_create(&user.thread, NULL, use_then_wait, &user), 0);
    sem_wait(&user.has_freed);
    if (is_gone)
        pthread_join(user.thread, NULL);

    ck_assert(fb_heap_is_empty(user.heap));
    ck_assert_uint_eq(fb_heap_measure(user.heap).allocations, 256);
    ck_assert_uint_gt(fb_heap_measure(user.heap).held_bytes, 0);
    fb_heap_release(user.heap);
    ck_assert_uint_eq(fb_heap_measure(user.heap).held_bytes, 0);

    sem_post(&user.may_exit);
    if (!is_gone)
        pthread_join(user.thread, NULL);
    fb_heap_destroy(user.heap);
}
END_TEST

enum { RELEASES = 200 };

/* A slot that was given to two callers, or whose page went back while it was live, loses its
 * mark. */
static void *churn(void *argument)
{
    struct user *user = argument;
    const struct fb_layout layout = {664, 8};
    uintptr_t *live[200] = {NULL};
    for (size_t round = 0; user->releases < RELEASES; round++) {
        size_t count = 1 + round * 37 % COUNT_OF(live);
        for (size_t i = 0; i < count; i++) {
            live[i] = fb_heap_alloc(user->heap, NULL, layout);
            EXPECT(live[i] && live[i][0] == 0 && live[i][82] == 0);
            live[i][0] = live[i][82] = (uintptr_t)&live[i];
        }
        for (size_t i = 0; i < count; i++) {
            EXPECT(live[i][0] == (uintptr_t)&live[i] && live[i][82] == (uintptr_t)&live[i]);
            fb_heap_free(user->heap, live[i], layout);
        }
        if (round % 16 == 0) {
            fb_heap_release(user->heap);
            user->releases++;
        }
    }
    return NULL;
}

START_TEST(threads_go_on_allocating_while_others_release)
{
    struct user user = {.heap = open_heap()};
    pthread_t threads[3];
    for (size_t i = 0; i < COUNT_OF(threads); i++)
        ck_assert_int_eq(pthread_create(&threads[i], NULL, churn, &user), 0);
    for (size_t i = 0; i < COUNT_OF(threads); i++)
        pthread_join(threads[i], NULL);
    ck_assert(fb_heap_is_empty(user.heap));
    fb_heap_release(user.heap);
    ck_assert_uint_eq(fb_heap_measure(user.heap).held_bytes, 0);
    fb_heap_destroy(user.heap);
}
END_TEST

/* Uses every lock that a heap has. */
static void use_all_paths(struct fb_heap *heap, size_t round)
{
    void *batch[100];
    struct fb_group *group;
    EXPECT(fb_group_open(heap, &group));
    struct fb_layout layout = {(uint32_t[]){48, 664, 3000, 5000, 100000}[round % 5], 8};
    size_t count = layout.size > LARGEST_CACHED ? 2 : COUNT_OF(batch);
    EXPECT(fb_heap_alloc_many(heap, round % 2 ? group : NULL, layout, batch, count));
    for (size_t i = 0; i < count; i++) {
        fb_heap_free(heap, batch[i], layout);
        unsigned char *bytes = batch[i] = fb_heap_alloc(heap, group, layout);
        EXPECT(bytes && bytes[0] == 0);
        bytes[0] = 1;
    }
    fb_group_close(heap, group);
    fb_heap_free_many(heap, batch, count, layout);
    if (round % 64 == 0)
        fb_heap_release(heap);
}

static pthread_mutex_t host_lock = PTHREAD_MUTEX_INITIALIZER;

static void lock_host(void)
{
    pthread_mutex_lock(&host_lock);
}

static void unlock_host(void)
{
    pthread_mutex_unlock(&host_lock);
}

/* As a host would, before it makes its first heap. */
__attribute__((constructor)) static void hold_host_lock_across_forks(void)
{
    pthread_atfork(lock_host, unlock_host, unlock_host);
}

static void *use_until_told(void *argument)
{
    struct user *user = argument;
    for (size_t round = 1; sem_trywait(&user->may_exit) != 0; round++) {
        bool locks = round % 7 == 0;
        if (locks)
            lock_host();
        use_all_paths(user->heap, round);
        if (locks)
            unlock_host();
    }
    return NULL;
}

START_TEST(the_child_of_a_fork_can_use_a_heap_that_other_threads_were_using)
{
    struct user user = {.heap = open_heap()};
    pthread_t threads[2];
    sem_init(&user.may_exit, 0, 0);
    for (size_t i = 0; i < COUNT_OF(threads); i++)
        ck_assert_int_eq(pthread_create(&threads[i], NULL, use_until_told, &user), 0);
    for (size_t i = 0; i < 300; i++) {
        use_all_paths(user.heap, 1 + i % 10);
        pid_t child = fork();
        if (child == 0) {
            signal(SIGALRM, SIG_DFL);
            alarm(60);
            for (size_t round = 0; round < 10; round++)
                use_all_paths(user.heap, round);
            _exit(0);
        }
        int status;
        EXPECT(waitpid(child, &status, 0) == child && status == 0);
    }
    for (size_t i = 0; i < COUNT_OF(threads); i++)
        sem_post(&user.may_exit);
    for (size_t i = 0; i < COUNT_OF(threads); i++)
        pthread_join(threads[i], NULL);
    ck_assert(fb_heap_is_empty(user.heap));
    fb_heap_destroy(user.heap);
}
END_TEST

static void *use_block_cache(void *context UNUSED)
{
    void *slot;
    EXPECT(backend->alloc(pool, NULL, small, &slot, 1) == 1);
    backend->free(pool, &slot, 1, small);
    return NULL;
}

/* A thread's id is an address on its stack, so each of these has a new one. */
START_TEST(threads_that_have_ended_pass_their_records_on)
{
    enum { THREADS = 1000, STACK = 2 << 20 };
    char *stacks = fbi_pages_map(STACK + THREADS * 4096);
    for (size_t i = 0; i < THREADS; i++) {
        pthread_t thread;
        pthread_attr_t attributes;
        pthread_attr_init(&attributes);
        pthread_attr_setstack(&attributes, stacks + i * 4096, STACK);
        EXPECT(pthread_create(&thread, &attributes, use_block_cache, NULL) == 0);
        pthread_join(thread, NULL);
        pthread_attr_destroy(&attributes);
    }
    fbi_pages_unmap(stacks, STACK + THREADS * 4096);

    size_t records = 0;
    for (struct fb_thread_record *each = per_thread_all(&pool->caches.threads); each;
         each = each->next)
        records++;
    ck_assert_uint_le(records, COUNT_OF(pool->caches.threads.index.buckets));
    struct fb_heap_stats stats = {0};
    backend->measure(pool, &stats);
    ck_assert_uint_eq(stats.held_bytes, fb_heap_defaults().batch * fb_heap_defaults().block_size);
}
END_TEST

START_TEST(objects_of_crossfires_size_waste_under_three_percent)
{
    const struct fb_layout layout = {664, 8};
    enum { COUNT = 300000 };
    for (size_t i = 0; i < COUNT / MANY; i++)
        ck_assert_uint_eq(backend->alloc(pool, NULL, layout, memory, MANY), MANY);
    struct fb_heap_stats stats = {0};
    backend->measure(pool, &stats);
    ck_assert_uint_le(stats.held_bytes, (size_t)COUNT * layout.size / 100 * 103);
}
END_TEST

/* Whether the first free leaves the bin nearly empty, part full or just flushed. */
START_TEST(a_second_free_in_a_row_aborts)
{
    size_t count = (size_t[]){1, FB_BIN_SLOTS / 2, FB_BIN_SLOTS, FB_BIN_SLOTS + 1}[_i];
    for (size_t i = 0; i < count; i++)
        memory[i] = take(NULL, small);
    for (size_t i = 0; i < count; i++)
        put(memory[i], small);
    close(STDERR_FILENO);
    put(memory[count - 1], small);
}
END_TEST

Suite *slot_caches_suite(void)
{
    TCase *tests;
    Suite *suite = new_suite("slot_caches", setup, teardown, &tests);
    tcase_add_test(tests, every_size_has_the_smallest_class_that_fits_it);
    tcase_add_test(tests, the_slot_that_was_freed_last_is_used_first);
    tcase_add_test(tests, a_bin_that_is_taken_over_still_zeroes_its_slots);
    tcase_add_test(tests, any_mix_of_sizes_groups_and_collections_gives_zeroed_slots);
    tcase_add_test(tests, a_slot_is_used_again_only_by_its_own_group);
    tcase_add_test(tests, a_collector_leaves_a_cache_that_its_owner_has_reopened);
    tcase_add_test(tests, a_collected_slot_is_not_handed_out_again_by_the_cache);
    tcase_add_loop_test(tests, a_thread_that_is_idle_or_gone_strands_nothing, 0, 2);
    tcase_add_test(tests, threads_go_on_allocating_while_others_release);
    tcase_add_test(tests, objects_of_crossfires_size_waste_under_three_percent);
    tcase_add_test(tests, threads_that_have_ended_pass_their_records_on);
    if (!fbi_guard_is_needed() && !is_under_tsan()) /* A sanitizer's own locks can hang a child. */
        tcase_add_test(tests, the_child_of_a_fork_can_use_a_heap_that_other_threads_were_using);
    if (!is_under_tsan()) /* There the tests share one process, which this would end. */
        tcase_add_loop_test_raise_signal(tests, a_second_free_in_a_row_aborts, SIGABRT, 0, 4);
    return suite;
}
