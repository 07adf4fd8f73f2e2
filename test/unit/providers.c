/* That each backend is the allocator it claims to be. One wrong link order would silently turn
 * calloc into jemalloc, and every comparison of the two into nonsense. */
#include "test/unit/support.h"

#include "common/memory/checker.h"

#include <jemalloc/jemalloc.h>
#include <malloc.h>

enum { COUNT = 10000, SIZE = 656 };

struct usage {
    uint64_t glibc, jemalloc;
};

static struct usage usage_now(void)
{
    struct usage usage = {.glibc = mallinfo2().uordblks};
    size_t size = sizeof usage.jemalloc;
    EXPECT(mallctl("thread.allocated", &usage.jemalloc, &size, NULL, 0) == 0);
    return usage;
}

static struct usage growth_from(const char *backend)
{
    static void *memory[COUNT];
    const struct fb_layout layout = {SIZE, 8};
    struct fb_heap_options options = fb_heap_defaults();
    struct fb_error error;
    struct fb_heap *heap = fb_heap_create(fb_backend_find(backend), &options, &error);

    struct usage before = usage_now();
    EXPECT(heap && fb_heap_alloc_many(heap, NULL, layout, memory, COUNT));
    struct usage after = usage_now();
    fb_heap_free_many(heap, memory, COUNT, layout);
    fb_heap_destroy(heap);
    return (struct usage){after.glibc - before.glibc, after.jemalloc - before.jemalloc};
}

START_TEST(calloc_is_glibcs)
{
    struct usage growth = growth_from("calloc");
    ck_assert_uint_eq(growth.jemalloc, 0);
    ck_assert_ptr_null(strstr(fb_calloc_provider(), "jemalloc"));

    /* Each of these tools puts its own calloc() in the place of glibc's. */
    if (!is_under_tsan() && !fbi_checker_is_watching()) {
        ck_assert_str_eq(fb_calloc_provider(), "libc.so.6");
        ck_assert_uint_ge(growth.glibc, COUNT * SIZE);
    }
}
END_TEST

START_TEST(jemalloc_is_jemallocs)
{
    struct usage growth = growth_from("jemalloc");
    ck_assert_uint_ge(growth.jemalloc, COUNT * SIZE);
    ck_assert_uint_lt(growth.glibc, COUNT * SIZE / 10);
}
END_TEST

START_TEST(the_pool_is_neither)
{
    struct usage growth = growth_from("pool");
    ck_assert_uint_eq(growth.jemalloc, 0);
    ck_assert_uint_lt(growth.glibc, COUNT * SIZE / 10);
}
END_TEST

Suite *providers_suite(void)
{
    TCase *tests;
    Suite *suite = new_suite("providers", NULL, NULL, &tests);
    tcase_add_test(tests, calloc_is_glibcs);
    tcase_add_test(tests, jemalloc_is_jemallocs);
    tcase_add_test(tests, the_pool_is_neither);
    return suite;
}
