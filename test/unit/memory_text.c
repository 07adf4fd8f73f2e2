/* What an operator is shown of heaps and of slabs. */
#include "test/unit/support.h"

#include "common/base/text.h"
#include "common/memory/memory.h"

struct thing {
    uint32_t tag, flags;
    char rest[1016];
};

static struct fb_error failure;

#define EXPECT_IN(text, part) EXPECT_MSG(strstr(text, part), "`%s` is not in:\n%s", part, text)

static void collect(void *out, const char *text, bool is_title)
{
    fb_buffer_printf(out, "%s%s\n", is_title ? "# " : "", text);
}

static void inspect(void *state UNUSED, struct fb_heap_stats *stats, struct fb_buffer *details)
{
    stats->held_bytes = 2 * MIB;
    stats->wasted_bytes = stats->live_bytes / 3;
    if (details)
        fb_buffer_puts(details, "first\nsecond\n");
}

START_TEST(heaps_are_listed_and_then_described)
{
    struct fb_backend backend = *fb_backend_find("calloc");
    backend.name = "own";
    backend.inspect = inspect;
    struct fb_heap_options options = fb_heap_defaults();
    struct fb_heap *heaps[] = {fb_heap_create(&backend, &options, &failure),
                               fb_heap_create(&backend, &options, &failure)};
    struct fb_layout layout = {48, 8};
    void *memory = fb_heap_alloc(heaps[1], NULL, layout);

    struct fb_buffer out = {0};
    fb_heap_report(heaps, 2, "A summary.", collect, &out);
    expect_same_text(
        keep(&out),
        "# heap      state     allocations       live       peak       held fragmentation\n"
        "own       in use              0        0 B        0 B    2.0 MiB             -\n"
        "own       draining            1       48 B       48 B    2.0 MiB         25.0%\n"
        "A summary.\n"
        "Within the own heap that is in use:\n"
        "#   size class      live   allocated  blocks  hit rate  refills  flushes\n"
        "first\nsecond\n"
        "Within the own heap that is draining:\n"
        "#   size class      live   allocated  blocks  hit rate  refills  flushes\n"
        "          48         1           1       0         -        0        0\n"
        "first\nsecond\n",
        "the report");
    fb_heap_report(heaps, 1, NULL, collect, &out);
    const char *text = keep(&out);
    EXPECT_IN(text, " -\nWithin the own heap that is in use:\n");

    fb_heap_free(heaps[1], memory, layout);
    fb_heap_destroy(heaps[0]);
    fb_heap_destroy(heaps[1]);
}

START_TEST(what_heaps_share_is_counted_once)
{
    const struct fb_backend *backend = fb_backend_at((size_t)_i);
    struct fb_heap_options options = fb_heap_defaults();
    struct fb_heap *heaps[] = {fb_heap_create(backend, &options, &failure),
                               fb_heap_create(backend, &options, &failure)};
    struct fb_layout layout = {4 * MIB, 8};
    void *memory[] = {fb_heap_alloc(heaps[0], NULL, layout), fb_heap_alloc(heaps[1], NULL, layout)};

    struct fb_heap_stats total = fb_heap_measure_all(heaps, 2);
    ck_assert_uint_eq(total.live_bytes, 8 * MIB);
    ck_assert_uint_ge(total.held_bytes, total.live_bytes);
    if (strcmp(backend->name, "calloc") == 0)
        ck_assert(total.held_bytes == FB_UNKNOWN_BYTES && total.wasted_bytes == FB_UNKNOWN_BYTES);
    else
        ck_assert_uint_lt(total.wasted_bytes, 4 * MIB);
    if (strcmp(backend->name, "jemalloc") == 0)
        ck_assert_uint_lt(total.held_bytes, fb_heap_measure(heaps[0]).held_bytes * 3 / 2);

    struct fb_buffer out = {0};
    fb_heap_report(heaps, 2, NULL, collect, &out);
    ck_assert_int_eq(strstr(keep(&out), " shared ") != NULL, strcmp(backend->name, "pool") != 0);
    for (size_t i = 0; i < 2; i++) {
        fb_heap_free(heaps[i], memory[i], layout);
        fb_heap_destroy(heaps[i]);
    }
}

static const struct fb_slab_type type = {.layout = FB_LAYOUT_OF(struct thing),
                                         .flags_offset = offsetof(struct thing, flags)};

static struct fb_slab *open_slab(bool is_watched)
{
    struct fb_allocator_settings settings = fb_allocator_defaults();
    struct fb_slab *slab = fbi_slab_open(&type, &settings, is_watched, &failure);
    ck_assert_msg(slab, "%s", failure.message);
    return slab;
}

static void switch_to(struct fb_slab *slab, const char *backend)
{
    struct fb_allocator_settings settings = fb_allocator_defaults();
    settings.backend = fb_backend_find(backend);
    ck_assert(fb_slab_configure(slab, &settings, &failure));
}

static void expect_report(struct fb_slab *slab, const char *row, const char *reserve,
                          const char *notes)
{
    struct fb_buffer out = {0};
    fb_slab_report(slab, &out);
    struct short_text held = fbi_text_bytes(fb_slab_measure(slab).held_bytes);
    expect_same_text(keep(&out),
                     format("backend       objects       live       peak       held    reserve\n"
                            "%s %10s %10s\n%s",
                            row, held.text, reserve, notes),
                     "the report");
}

START_TEST(a_slab_shows_its_figures_and_double_frees)
{
    struct fb_slab *slab = open_slab(false);
    void *first = fb_slab_new(slab, &type), *second = fb_slab_new(slab, &type);
    fb_slab_free(slab, &type, first);
    fb_slab_end_tick(slab, 0);
    expect_report(slab, "pool                1      1 KiB      2 KiB", "3.0 MiB", "");
    fb_slab_free(slab, &type, second);
    fb_slab_free(slab, &type, second);
    expect_report(slab, "pool                0        0 B      2 KiB", "3.0 MiB",
                  "Double frees: 1.\n");
    fb_slab_close(slab);
}

START_TEST(a_slab_shows_a_backend_until_its_last_object_is_freed)
{
    struct fb_slab *slab = open_slab(false);
    void *pooled = fb_slab_new(slab, &type);
    switch_to(slab, "calloc");
    void *first = fb_slab_new(slab, &type), *second = fb_slab_new(slab, &type);
    fb_slab_end_tick(slab, 0);
    expect_report(slab, "calloc              3      3 KiB      3 KiB", "3.0 MiB",
                  "Draining: pool still has 1 of these objects.\n");
    switch_to(slab, "pool");
    fb_slab_free(slab, &type, first);
    expect_report(slab, "pool                2      2 KiB      3 KiB", "3.0 MiB",
                  "Draining: calloc still has 1 of these objects.\n");
    fb_slab_free(slab, &type, second);
    expect_report(slab, "pool                1      1 KiB      3 KiB", "3.0 MiB", "");
    fb_slab_free(slab, &type, pooled);
    fb_slab_close(slab);
}

START_TEST(a_slab_says_when_asan_or_valgrind_has_changed_its_backend)
{
    struct fb_slab *slab = open_slab(true);
    expect_report(slab, "calloc              0        0 B        0 B", "0 B",
                  "ASan or Valgrind is watching, so calloc is used in place of pool.\n");
    switch_to(slab, "calloc");
    expect_report(slab, "calloc              0        0 B        0 B", "0 B", "");
    fb_slab_close(slab);
}

Suite *memory_text_suite(void)
{
    TCase *tests;
    Suite *suite = new_suite("memory_text", NULL, NULL, &tests);
    tcase_add_test(tests, heaps_are_listed_and_then_described);
    add_test_per_backend(tests, what_heaps_share_is_counted_once);
    tcase_add_test(tests, a_slab_shows_its_figures_and_double_frees);
    tcase_add_test(tests, a_slab_shows_a_backend_until_its_last_object_is_freed);
    tcase_add_test(tests, a_slab_says_when_asan_or_valgrind_has_changed_its_backend);
    return suite;
}
