/* That each backend is the allocator it claims to be. One wrong link order would silently turn
 * calloc into jemalloc, and every comparison of the two into nonsense. */
#include "test/unit/support.h"

#include "common/memory/memory.h"

#include <malloc.h>

#ifdef HAVE_JEMALLOC
#include <jemalloc/jemalloc.h>
#endif

enum { COUNT = 10000, SIZE = 656 };

struct usage {
    uint64_t glibc, jemalloc;
};

static struct usage usage_now(void)
{
    struct usage usage = {.glibc = mallinfo2().uordblks};
#ifdef HAVE_JEMALLOC
    size_t size = sizeof usage.jemalloc;
    EXPECT(mallctl("thread.allocated", &usage.jemalloc, &size, NULL, 0) == 0);
#endif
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
    if (!is_under_tsan() && !fbi_guard_is_needed()) {
        ck_assert_str_eq(fb_calloc_provider(), "libc.so.6");
        ck_assert_uint_ge(growth.glibc, COUNT * SIZE);
    }
}
END_TEST

#ifdef HAVE_JEMALLOC
START_TEST(jemalloc_is_jemallocs)
{
    struct usage growth = growth_from("jemalloc");
    ck_assert_uint_ge(growth.jemalloc, COUNT * SIZE);
    ck_assert_uint_lt(growth.glibc, COUNT * SIZE / 10);
}
END_TEST
#endif

START_TEST(the_pool_is_neither)
{
    struct usage growth = growth_from("pool");
    ck_assert_uint_eq(growth.jemalloc, 0);
    ck_assert_uint_lt(growth.glibc, COUNT * SIZE / 10);
}
END_TEST

START_TEST(a_registry_offers_the_hosts_backends_after_ours)
{
    struct fb_registry registry = {0};
    struct fb_error error;
    struct fb_backend own = *fb_backend_find("calloc");
    own.name = "own";
    ck_assert(fb_registry_add(&registry, &own, &error));

    ck_assert_ptr_eq(fb_registry_find(&registry, "own", &error), &own);
    ck_assert_ptr_eq(fb_registry_find(&registry, "pool", &error), fb_backend_at(0));
    ck_assert_ptr_eq(fb_registry_at(&registry, fb_backend_count()), &own);
    ck_assert_ptr_null(fb_registry_at(&registry, fb_backend_count() + 1));
    ck_assert_ptr_null(fb_backend_find("own"));

    ck_assert_ptr_null(fb_registry_find(&registry, "ow", &error));
    ck_assert_int_eq(error.status, FB_NOT_FOUND);
    ck_assert_ptr_nonnull(strstr(error.message, "`own`? If not, the choices are pool, calloc, "));
    ck_assert_ptr_nonnull(strstr(error.message, ", own"));
}
END_TEST

START_TEST(a_registry_refuses_what_it_could_not_offer)
{
    struct fb_registry registry = {0};
    struct fb_error error;
    ck_assert(!fb_registry_add(&registry, &(struct fb_backend){.name = "idle"}, &error));
    ck_assert(!fb_registry_add(&registry, fb_backend_at(0), &error));
    ck_assert_str_eq(error.message, "there is already a backend `pool`");

    struct fb_backend own[FB_MAX_REGISTERED + 1];
    char names[FB_MAX_REGISTERED + 1][2] = {{0}};
    for (int i = 0; i <= FB_MAX_REGISTERED; i++) {
        names[i][0] = (char)('a' + i);
        own[i] = *fb_backend_find("calloc");
        own[i].name = names[i];
        ck_assert_int_eq(fb_registry_add(&registry, &own[i], &error), i < FB_MAX_REGISTERED);
    }
    ck_assert_int_eq(error.status, FB_INVALID);
}
END_TEST

Suite *providers_suite(void)
{
    TCase *tests;
    Suite *suite = new_suite("providers", NULL, NULL, &tests);
    tcase_add_test(tests, calloc_is_glibcs);
#ifdef HAVE_JEMALLOC
    tcase_add_test(tests, jemalloc_is_jemallocs);
#endif
    tcase_add_test(tests, the_pool_is_neither);
    tcase_add_test(tests, a_registry_offers_the_hosts_backends_after_ours);
    tcase_add_test(tests, a_registry_refuses_what_it_could_not_offer);
    return suite;
}
