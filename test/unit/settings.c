/* The `allocator:` section of a host's config file. */
#include "test/unit/support.h"

#include <firebreak/settings.h>

#include "server/config/config.h"

#define CALLOC "allocator:\n  backend: calloc\n"

static struct fb_allocator_settings settings;
static struct fb_error failure;

static bool read_text(const char *text, const struct fb_registry *registry)
{
    write_file("host.yaml", text);
    return fb_allocator_settings_read(&settings, "host.yaml", registry, &failure);
}

/* Also checks that the failure changed nothing. */
static const char *refusal_of(const char *text)
{
    memset(&settings, 0x5A, sizeof settings);
    ck_assert_msg(!read_text(text, NULL), "it accepted %s", text);
    ck_assert_int_eq(failure.status, FB_INVALID);
    ck_assert_mem_eq(&settings, repeat("\x5A", sizeof settings), sizeof settings);
    return failure.message;
}

START_TEST(a_library_is_found_unless_the_host_has_its_own_of_that_name)
{
    ck_assert(read_text("allocator: {backend: TCMalloc}", NULL));
    ck_assert_str_eq(settings.backend->name, "tcmalloc");
    ck_assert(read_text("allocator: {backend: libmimalloc.so.2}", NULL));
    ck_assert_str_eq(settings.backend->name, "libmimalloc.so.2");
    ck_assert_ptr_nonnull(
        strstr(refusal_of("allocator: {backend: libtbbmalloc.so.2}"), "no calloc() of its own"));
    ck_assert_ptr_nonnull(strstr(refusal_of("allocator: {backend: libc.so.6}"), "is glibc"));
    ck_assert_ptr_nonnull(strstr(refusal_of("allocator: {backend: host.yaml.so}"), "cannot open"));

    struct fb_registry registry = {0};
    struct fb_backend own = *fb_backend_find("calloc");
    own.name = "mimalloc";
    ck_assert(fb_registry_add(&registry, &own, &failure));
    ck_assert(read_text("allocator: {backend: mimalloc}", &registry));
    ck_assert_ptr_eq(settings.backend, &own);
}
END_TEST

START_TEST(every_key_is_read_and_a_reload_starts_from_the_defaults)
{
    ck_assert(read_text("allocator:\n\tbackend: Calloc\n\trelease_after: 1.5s\n\treserve: 2 MiB\n"
                        "\tblock_size: 32KiB\n\tbatch: 3\nallocator.high: 5\n",
                        NULL));
    ck_assert_str_eq(settings.backend->name, "calloc");
    ck_assert_int_eq(settings.release_after, 1500);
    ck_assert_uint_eq(settings.heap.reserve, 2 * MIB);
    ck_assert_uint_eq(settings.heap.block_size, 32 * KIB);
    ck_assert_uint_eq(settings.heap.batch, 3);
    ck_assert_uint_eq(settings.heap.high, 5);

    ck_assert(read_text("allocator: {release_after: off}", NULL));
    ck_assert_int_eq(settings.release_after, FB_NEVER);
    ck_assert_str_eq(settings.backend->name, "pool");
    ck_assert_uint_eq(settings.heap.reserve, fb_heap_defaults().reserve);

    ck_assert(read_text("", NULL));
    ck_assert_int_eq(settings.release_after, fb_allocator_defaults().release_after);
}

static const char *const hosts_own[] = {
    "port: 13327\n",
    "plugins:\n  - a\n  - {b: [1, 2], c: {d: e}}\n  - - f\n",
    "base: &base {backend: sqlite}\ncopy: *base\nmerged:\n  <<: *base\n  list: [*base]\n",
    "motd: |\n  allocator:\n    backend: none\n",
    "? [a, b]\n: {c: d}\nname: &name x\n*name : y\n",
    "database:\n  backend: sqlite\n  allocator: {batch: many}\n",
    "backend:\n  host: db\nbatch: [1, 2]\nhigh:\n",
    "allocation:\n  gold: 5\n  shares: [1, 2]\n  deep: {batch: 1}\nlocator: gps\n",
    "allocator_log: /var/log/a\nport: 1\nport: 2\nwhen: !date 2020-01-01\n",
};

START_TEST(the_hosts_own_sections_are_passed_over)
{
    ck_assert_msg(read_text(format("%s" CALLOC, hosts_own[_i]), NULL), "%s", failure.message);
    ck_assert_str_eq(settings.backend->name, "calloc");
    ck_assert_msg(read_text(format(CALLOC "%s", hosts_own[_i]), NULL), "%s", failure.message);
    ck_assert_str_eq(settings.backend->name, "calloc");
}

static const struct {
    const char *text, *start;
} mistakes[] = {
    {"alocator:\n  backend: calloc\n", "1: alocator: unknown key; did you mean `allocator`?"},
    {"Allocator:\n  backend: calloc\n", "1: Allocator: unknown key; did you mean `allocator`?"},
    {"allocater.batch: 1\n", "1: allocater.batch: unknown key; did you mean `allocator.batch`?"},
    {"allocator_high: 9\n", "1: allocator_high: unknown key; did you mean `allocator.high`?"},
    {"allocator:\nbackend: calloc\n", "2: backend: unknown key; did you mean `allocator.backend`?"},
    {"allocator:\n  bakend: pool\n",
     "2: allocator.bakend: unknown key; did you mean `allocator.backend`?"},
    {"allocator: calloc\n", "1: allocator: this is a section; did you mean `allocator.backend`?"},
    {"allocator:\n  - backend: pool\n", "1: allocator: this is a section"},
    {"allocator:\n  backend: pol\n",
     "2: allocator.backend: unknown backend `pol`; did you mean `pool`?"},
    {"allocator:\n  backend:\n", "2: allocator.backend: the value is missing"},
    {"allocator:\n  backend: [pool]\n", "2: allocator.backend: expected a single value"},
    {CALLOC "  backend: pool\n", "3: allocator.backend: already set on line 2"},
    {CALLOC "  release_after: 10\n", "3: allocator.release_after: `10` has no unit"},
    {CALLOC "  reserve: 5GiB\n", "3: allocator.reserve: `5GiB` is too large"},
    {CALLOC "  block_size: 12KiB\n", "3: allocator.block_size: the block size must be"},
    {CALLOC "  batch: 100\n", "3: allocator.batch: the batch (100) must be"},
    {CALLOC "  high: 2\n", "3: allocator.high: the batch (8) must be"},
    {"allocator:\n  batch: &n 4\n  high: *n\n", "3: aliases are not supported"},
    {"allocator:\n  [a]: 1\n", "2: expected a key"},
    {"allocator:calloc\n", "1: expected `key: value`"},
};

START_TEST(a_mistake_gets_the_servers_message)
{
    const char *message = refusal_of(mistakes[_i].text);
    const char *start = format("host.yaml:%s", mistakes[_i].start);
    ck_assert_str_eq(format("%.*s", (int)strlen(start), message), start);

    static struct config config;
    struct fb_error servers;
    ck_assert(!config_load(&config, &(struct config_source){.file = "host.yaml"}, &servers));
    ck_assert_str_eq(message, servers.message);
}

START_TEST(a_section_with_a_similar_name_may_not_hold_our_keys)
{
    const char *const similar[] = {"alloc", "allocation", "alocater"};
    for (size_t i = 0; i < COUNT_OF(similar); i++)
        ck_assert_str_eq(
            refusal_of(format("%s:\n  gold: 5\n  reserve: 1MiB\n", similar[i])),
            format("host.yaml:3: %s.reserve: unknown key; did you mean `allocator.reserve`?",
                   similar[i]));
}

START_TEST(what_cannot_be_understood_is_not_passed_over)
{
    ck_assert_ptr_nonnull(strstr(refusal_of(CALLOC "plugins: [a, b\n"), "begins on line 3"));
    ck_assert_ptr_nonnull(strstr(refusal_of("a: &a {batch: 1}\nallocator: *a\n"), "2: aliases"));
}

START_TEST(a_missing_file_differs_from_an_unreadable_one)
{
    ck_assert(read_text(CALLOC, NULL));
    ck_assert(!fb_allocator_settings_read(&settings, "absent.yaml", NULL, &failure));
    ck_assert_int_eq(failure.status, FB_NOT_FOUND);
    ck_assert(!fb_allocator_settings_read(&settings, ".", NULL, &failure));
    ck_assert_int_eq(failure.status, FB_IO);
    ck_assert_str_eq(settings.backend->name, "calloc");
}

START_TEST(a_registry_offers_the_hosts_backends)
{
    struct fb_backend quota = *fb_backend_find("calloc"), capital = quota;
    quota.name = "quota";
    capital.name = "Pool";
    struct fb_registry registry = {0};
    ck_assert(fb_registry_add(&registry, &capital, &failure));
    ck_assert(fb_registry_add(&registry, &quota, &failure));

    ck_assert(read_text("allocator.backend: QUOTA", &registry));
    ck_assert_ptr_eq(settings.backend, &quota);
    ck_assert(read_text("allocator.backend: Pool", &registry));
    ck_assert_ptr_eq(settings.backend, &capital);
    ck_assert(read_text("allocator.backend: pool", &registry));
    ck_assert_ptr_eq(settings.backend, fb_backend_find("pool"));
    ck_assert(!read_text("allocator.backend: qouta", &registry));
    ck_assert_ptr_nonnull(strstr(failure.message, "did you mean `quota`?"));
}

Suite *settings_suite(void)
{
    TCase *tests;
    Suite *suite = new_suite("settings", NULL, NULL, &tests);
    tcase_add_test(tests, a_library_is_found_unless_the_host_has_its_own_of_that_name);
    tcase_add_test(tests, every_key_is_read_and_a_reload_starts_from_the_defaults);
    tcase_add_loop_test(tests, the_hosts_own_sections_are_passed_over, 0, COUNT_OF(hosts_own));
    tcase_add_loop_test(tests, a_mistake_gets_the_servers_message, 0, COUNT_OF(mistakes));
    tcase_add_test(tests, a_section_with_a_similar_name_may_not_hold_our_keys);
    tcase_add_test(tests, what_cannot_be_understood_is_not_passed_over);
    tcase_add_test(tests, a_missing_file_differs_from_an_unreadable_one);
    tcase_add_test(tests, a_registry_offers_the_hosts_backends);
    return suite;
}
