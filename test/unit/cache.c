/* The cache of compiled maps: it gives what the text gives, or it is passed over. */
#include "common/source/cache.h"

#include "common/source/source.h"
#include "test/unit/support_loader.h"
#include "test/unit/support_same.h"

#include <fcntl.h>
#include <inttypes.h>
#include <linux/magic.h>
#include <stdio.h>
#include <sys/mman.h>
#include <sys/statvfs.h>
#include <sys/vfs.h>
#include <unistd.h>

/* Something of all that a compiled map can hold. */
static const char varied[] =
    "arch map\nwidth 4\nheight 5\nenter_x 2\nenter_y 9\ndarkness 2\ndifficulty 7\nunique 1\n"
    "reset_timeout 30\nfixed_resettime 1\nreset_group keep\ntile_path_2 east\ntile_path_3 /south\n"
    "odd 1\nmsg\ntile_path_1 no\nendmsg\nend\n"
    "arch grass\nelevation -7\nend\narch apple\nname pear\nhue green\nspeed 0.5\nend\n"
    "arch grass\ny 1\nend\narch grass\ny 4\nend\narch apple\nname pear\nhue green\nspeed 0.5\nx 3\n"
    "end\narch sack\nx 1\ny 1\narch coin\nx 9\nend\narch sack\narch ghost\nend\nend\nend\n"
    "arch barn\nx 3\ny 3\nend\narch rat\nx 2\nhp many\nend\narch coin\nx 40\nend\n";

static struct fb_folder *plain_folder; /* The same world, with no cache. */
static struct fb_compiler *compiler;

/* What every file seems to be on, so that no test depends on the machine's file systems. */
static struct statfs pretended;

/* This takes the place of the C library's in the whole program. */
int fstatfs(int fildes, struct statfs *buf)
{
    *buf = pretended;
    char path[32];
    snprintf(path, sizeof path, "/proc/self/fd/%d", fildes);
    return pretended.f_type ? 0 : statfs(path, buf);
}

static void open_cache(void)
{
    EXPECT(fb_folder_use_cache(reading.folder, "cache", &reading.error));
    EXPECT((compiler = fb_compiler_open(reading.folder, &reading.error)));
    EXPECT((plain_folder = fb_folder_open("world", NULL, &reading.error)));
}

static void close_cache(void)
{
    fb_compiler_close(compiler);
    fb_folder_close(plain_folder);
}

static void setup(void)
{
    pretended = (struct statfs){.f_type = EXT4_SUPER_MAGIC};
    reading_setup();
    open_cache();
}

static void teardown(void)
{
    close_cache();
    reading_teardown();
    pretended = (struct statfs){0};
}

static enum fb_compiled compile(const char *path)
{
    return fb_compiler_compile(compiler, path, &reading.error);
}

static void put_and_compile(const char *text)
{
    write_file("world/map", text);
    EXPECT_MSG(compile("/map") == FB_COMPILED_NOW, "%s", reading.error.message);
}

static const char *copy_of(const char *path)
{
    char name[PATH_MAX];
    fbi_cache_locate(reading.folder->files.cache, path, name);
    return format("cache/%s", name);
}

static void note_warning(void *text, const struct fb_warning *warning)
{
    fb_buffer_printf(text, "%s:%u: [%s] %s\n", warning->file, warning->line, warning->code,
                     warning->message);
}

/* Loads the map, checks it against its text, and returns whether a copy was used. */
static bool loads_from_copy(const char *path)
{
    uint64_t hits = fb_folder_cache_stats(reading.folder).hits;
    EXPECT_MSG(try_load_path(path), "%s", reading.error.message);

    struct fb_buffer expected = {0};
    struct fb_loader_options options = {
        .folder = plain_folder, .heap = reading.heap, .warnings = {note_warning, &expected}};
    struct fb_loader *loader = fb_loader_open(&options, &reading.error);
    struct fb_map *parsed = fb_loader_load(loader, path, &reading.error);
    const char *difference = map_difference(parsed, reading.map);
    EXPECT_MSG(!difference, "%s differs from its text in %s", path, difference);
    expect_same_text(warnings(), fb_buffer_text(&expected), "the warnings");
    fb_map_free(parsed);
    fb_loader_close(loader);
    fb_buffer_free(&expected);
    return fb_folder_cache_stats(reading.folder).hits > hits;
}

/* Changes the head of the copy of /map, which must have one block, behind a good checksum. */
static void rewrite_head(enum stamp_trust trust, const struct stamp *stamp)
{
    char name[PATH_MAX];
    uint64_t seed = fbi_cache_locate(reading.folder->files.cache, "/map", name);
    struct fb_buffer old = read_file(copy_of("/map")), new = {0};
    struct copy_head *head = (void *)old.data;
    head->trust = trust;
    head->stamp = stamp ? *stamp : head->stamp;
    fbi_blocks_write(&new, (struct span){old.data, old.length - sizeof seed}, seed);
    write_bytes(copy_of("/map"), new.data, new.length);
    fb_buffer_free(&old);
    fb_buffer_free(&new);
}

static struct stat status_of(const char *path)
{
    struct stat status;
    EXPECT(stat(path, &status) == 0);
    return status;
}

/* Rewrites /map in place, with the same mtime, until the clock has given it another ctime. */
static void edit_in_secret(const char *text)
{
    struct stat before = status_of("world/map"), after;
    int file = open("world/map", O_WRONLY);
    do {
        EXPECT(pwrite(file, text, strlen(text), 0) == before.st_size);
        futimens(file, (struct timespec[]){before.st_atim, before.st_mtim});
        after = status_of("world/map");
    } while (fbi_stamp_of(&after).changed == fbi_stamp_of(&before).changed);
    close(file);
    EXPECT(after.st_size == before.st_size && after.st_ino == before.st_ino);
}

START_TEST(a_copy_gives_the_same_map_and_warnings)
{
    write_file("world/map", varied);
    EXPECT(!loads_from_copy("/map"));
    EXPECT_MSG(access("cache", F_OK) != 0, "a loader wrote to the cache");
    EXPECT(compile("/map") == FB_COMPILED_NOW && compile("/a/../map") == FB_COMPILED_ALREADY);
    EXPECT(loads_from_copy("/map"));
    EXPECT(strstr(warnings(), "[bad-header]") && strstr(warnings(), "[outside-map]"));

    put_and_compile(HEADER);
    EXPECT(loads_from_copy("/map"));
}
END_TEST

START_TEST(a_private_map_uses_the_copy_of_its_original)
{
    put_and_compile(varied);
    EXPECT(loads_from_copy("/~ann/map"));
    ck_assert_str_eq(reading.map->name, "/~ann/map");
    ck_assert_str_eq(reading.map->tiles[FB_EAST], "/~ann/east");
}
END_TEST

START_TEST(a_map_of_many_blocks_and_kinds_is_the_same)
{
    struct fb_buffer text = {0};
    fb_buffer_printf(&text, "arch map\nwidth 200\nheight 170\nmsg\n%sendmsg\nend\n",
                     repeat("header\n", 20000));
    fb_buffer_printf(&text, "arch sack\nmsg\n%sendmsg\nend\n", repeat("text\n", 30000));
    fb_buffer_printf(&text, "%s%s", repeat("arch sack\n", MAX_NESTING),
                     repeat("end\n", MAX_NESTING));
    for (int i = 0; i < 200 * 170; i++)
        fb_buffer_printf(&text, "arch coin\nnrof %d\nx %d\ny %d\nend\n", i, i / 170, i % 170);
    put_and_compile(keep(&text));
    EXPECT(loads_from_copy("/map"));

    EXPECT(truncate(copy_of("/map"), (off_t)BLOCK_SIZE * 5) == 0);
    EXPECT(!loads_from_copy("/map"));
}
END_TEST

START_TEST(an_edit_that_keeps_size_and_mtime_is_noticed)
{
    put_and_compile(HEADER "arch coin\nnrof 1\nend\n");
    rewrite_head(STAMP_TRUSTED, NULL);
    EXPECT(loads_from_copy("/map"));
    edit_in_secret(HEADER "arch coin\nnrof 2\nend\n");
    EXPECT(!loads_from_copy("/map"));
    EXPECT(compile("/map") == FB_COMPILED_NOW && loads_from_copy("/map"));
}
END_TEST

/* Leaves a copy with the stamp of a file that has other text, as if the ctime had stood still. */
static void make_stale_copy(enum stamp_trust trust)
{
    put_and_compile(HEADER "arch coin\nnrof 1\nend\n");
    write_file("world/map", HEADER "arch coin\nnrof 2\nend\n");
    struct stat status = status_of("world/map");
    struct stamp stamp = fbi_stamp_of(&status);
    rewrite_head(trust, &stamp);
}

START_TEST(so_is_one_that_keeps_a_ctime_that_is_not_trusted)
{
    make_stale_copy(_i == 0 ? STAMP_TOO_NEW : STAMP_UNRELIABLE);
    EXPECT(!loads_from_copy("/map"));
}
END_TEST

START_TEST(a_trusted_ctime_saves_reading_the_text)
{
    make_stale_copy(STAMP_TRUSTED);
    EXPECT(try_load_path("/map"));
    ck_assert_int_eq(fb_object_int(fb_map_top(reading.map, 0, 0), FB_KEY_NROF), 1);
}
END_TEST

static const int untrusted[] = {OVERLAYFS_SUPER_MAGIC, SQUASHFS_MAGIC, NFS_SUPER_MAGIC};

START_TEST(a_copy_that_was_trusted_is_not_on_another_file_system)
{
    make_stale_copy(STAMP_TRUSTED);
    pretended.f_type = untrusted[_i];
    close_cache();
    struct fb_buffer archetypes = read_file("world/archetypes");
    use_archetypes(keep(&archetypes));
    open_cache();
    EXPECT(!loads_from_copy("/map"));
    EXPECT(compile("/map") == FB_COMPILED_NOW && loads_from_copy("/map"));
    EXPECT(compile("/map") == FB_COMPILED_ALREADY);
}
END_TEST

START_TEST(nor_on_one_that_is_mounted_within_the_world)
{
    make_stale_copy(STAMP_TRUSTED);
    reading.folder->files.cache->device++;
    EXPECT(!loads_from_copy("/map"));
}
END_TEST

START_TEST(a_ctime_is_trusted_only_when_old_and_from_a_local_disk)
{
    pretended.f_type = 0;
    int local = memfd_create("map", 0), made_up = open("/proc/self/stat", O_RDONLY);
    int64_t second = 1000000000;
    struct stat fine = {.st_ctim = {100, 1}}, coarse = {.st_ctim = {100, 0}};
    EXPECT(fbi_stamp_trust(local, &fine, 99 * second) == STAMP_TOO_NEW);
    EXPECT(fbi_stamp_trust(local, &fine, 100 * second + second / 50) == STAMP_TOO_NEW);
    EXPECT(fbi_stamp_trust(local, &fine, 101 * second) == STAMP_TRUSTED);
    EXPECT(fbi_stamp_trust(local, &coarse, 101 * second) == STAMP_TOO_NEW);
    EXPECT(fbi_stamp_trust(local, &coarse, 103 * second) == STAMP_TRUSTED);
    EXPECT(fbi_stamp_trust(made_up, &fine, 200 * second) == STAMP_UNRELIABLE);

    pretended = (struct statfs){.f_type = OVERLAYFS_SUPER_MAGIC};
    EXPECT(fbi_stamp_trust(local, &fine, 200 * second) == STAMP_UNRELIABLE);
    pretended = (struct statfs){.f_type = EXT4_SUPER_MAGIC, .f_flags = ST_RDONLY};
    EXPECT(fbi_stamp_trust(local, &fine, 200 * second) == STAMP_TRUSTED);
    EXPECT(fbi_stamp_trust(local, &coarse, 200 * second) == STAMP_UNRELIABLE);
    close(local);
    close(made_up);
}
END_TEST

START_TEST(a_file_that_was_only_touched_keeps_its_copy)
{
    put_and_compile(varied);
    edit_in_secret(varied);
    EXPECT(loads_from_copy("/map"));
    EXPECT(compile("/map") == FB_COMPILED_NOW);
}
END_TEST

START_TEST(a_map_that_is_gone_broken_or_outside_is_refused_as_without_a_cache)
{
    write_file("world/in/map", varied);
    EXPECT(compile("/in/map") == FB_COMPILED_NOW);
    EXPECT(rename("world/in", "out") == 0 && !try_load_path("/in/map"));
    ck_assert_int_eq(reading.error.status, FB_NOT_FOUND);
    EXPECT(symlink("../out", "world/in") == 0 && !try_load_path("/in/map"));
    EXPECT(strstr(reading.error.message, "leads out of the world"));

    put_and_compile(varied);
    EXPECT(strstr(refusal(HEADER "end\n"), "world/map:5: "));
    EXPECT(compile("/map") == FB_COMPILED_BAD_MAP && strstr(reading.error.message, "map:5: "));
    EXPECT(access(copy_of("/map"), F_OK) != 0);
}
END_TEST

START_TEST(an_edit_of_the_archetypes_is_noticed)
{
    static const char *const versions[] = {
        "Object a\nend\nObject b\nend\n",
        "Object b\nend\nObject a\nend\n",
        "Object b\nend\nObject a\nalive 1\nend\n",
        "Object b\nend\nMore\nObject a\nalive 1\nend\n",
        "Object b\nend\nMore\nObject c\nalive 1\nend\n",
    };
    write_file("world/map", HEADER "arch a\nhp 1\nend\narch b\nend\n");
    for (size_t i = 0; i < COUNT_OF(versions); i++) {
        close_cache();
        use_archetypes(versions[i]);
        open_cache();
        EXPECT(!loads_from_copy("/map"));
        EXPECT(compile("/map") == FB_COMPILED_NOW && loads_from_copy("/map"));
    }
    struct fb_cache_size size;
    EXPECT(fb_folder_prune_cache(reading.folder, &size, &reading.error) && size.copies == 1);
}
END_TEST

/* If this fails, raise COMPILED_FORMAT as well as changing the number. */
START_TEST(the_format_does_not_change_unnoticed)
{
    put_and_compile(varied);
    struct fb_buffer copy = read_file(copy_of("/map"));
    size_t start = sizeof(struct copy_head) + ((struct copy_head *)(void *)copy.data)->origin_bytes;
    uint64_t hash = XXH3_64bits(copy.data + start, copy.length - start - sizeof hash);
    EXPECT_MSG(BYTE_ORDER != LITTLE_ENDIAN || hash == 0x4a9b2773f1534d48,
               "the hash is 0x%016" PRIx64, hash);
    fb_buffer_free(&copy);
}
END_TEST

START_TEST(any_damage_costs_only_time)
{
    put_and_compile(varied);
    const char *name = copy_of("/map");
    struct fb_buffer good = read_file(name);
    int file = open(name, O_WRONLY);
    for (off_t at = 0; at < (off_t)good.length; at += 5) {
        EXPECT(pwrite(file, &(char){(char)(good.data[at] ^ 1 << at % 8)}, 1, at) == 1);
        EXPECT_MSG(!loads_from_copy("/map"), "byte %ld is not checked", (long)at);
        EXPECT(pwrite(file, good.data + at, 1, at) == 1);
    }
    EXPECT(loads_from_copy("/map"));
    for (off_t length = (off_t)good.length + 13; length >= 0; length -= 14)
        EXPECT(ftruncate(file, length) == 0 && !loads_from_copy("/map"));
    close(file);
    fb_buffer_free(&good);
    EXPECT(compile("/map") == FB_COMPILED_NOW && loads_from_copy("/map"));
}
END_TEST

START_TEST(so_does_anything_else_in_a_copys_place)
{
    write_file("world/other", HEADER);
    write_file("precious", "kept");
    EXPECT(compile("/other") == FB_COMPILED_NOW);
    write_file("world/map", varied);
    const char *name = copy_of("/map");
    EXPECT((_i == 0   ? rename(copy_of("/other"), name)
            : _i == 1 ? mkfifo(name, 0600)
            : _i == 2 ? mkdir(name, 0700)
            : _i == 3 ? symlink("../precious", name)
                      : link("precious", name)) == 0);
    EXPECT(!loads_from_copy("/map"));
    EXPECT(compile("/map") == FB_COMPILED_NOW && loads_from_copy("/map"));
    ck_assert_int_eq(status_of("precious").st_size, 4);
}
END_TEST

START_TEST(pruning_removes_only_copies_that_are_of_no_use)
{
    put_and_compile(varied);
    write_file("world/gone", HEADER);
    EXPECT(compile("/gone") == FB_COMPILED_NOW && unlink("world/gone") == 0);
    write_file("cache/notes.fbc", "");
    write_file("cache/0000000000000000.fbc", "");
    write_file("cache/0000000000000001.fbc", "");
    utimensat(AT_FDCWD, "cache/0000000000000001.fbc", (struct timespec[2]){0}, 0);
    write_file("cache/0000000000000002.fbc", repeat("junk", 5000));

    struct fb_cache_size size;
    EXPECT(fb_folder_prune_cache(reading.folder, &size, &reading.error));
    EXPECT(size.removed == 3 && size.copies == 2 && access(copy_of("/gone"), F_OK) != 0);
    EXPECT(access("cache/notes.fbc", F_OK) == 0 && loads_from_copy("/map"));
}
END_TEST

START_TEST(running_out_of_memory_leaves_nothing)
{
    write_file("world/map", varied);
    for (long step = 0;; step++) {
        remove_tree("cache");
        long before = live_mallocs();
        faults_start(FAULT_MALLOC, step, ONCE);
        enum fb_compiled outcome = compile("/map");
        bool struck = faults_stop();
        EXPECT(outcome == FB_COMPILED_NOW || (struck && reading.error.status == FB_NO_MEMORY));
        EXPECT(step == 0 || live_mallocs() <= before + 2);
        EXPECT(loads_from_copy("/map") == (outcome == FB_COMPILED_NOW));
        if (!struck)
            break;
    }

    const char *expected = format("%s", warnings());
    long step = 0;
    for (bool struck = true; struck; step++) {
        unload();
        faults_start(FAULT_HEAP, step, ONCE);
        reading.map = fb_loader_load(reading.loader, "/map", &reading.error);
        struck = faults_stop();
        EXPECT(reading.map || reading.error.status == FB_NO_MEMORY);
        ck_assert_str_eq(warnings(), expected);
    }
    ck_assert_int_gt(step, 10);
}
END_TEST

Suite *cache_suite(void)
{
    TCase *tests;
    Suite *suite = new_suite("cache", setup, teardown, &tests);
    tcase_add_test(tests, a_copy_gives_the_same_map_and_warnings);
    tcase_add_test(tests, a_private_map_uses_the_copy_of_its_original);
    tcase_add_test(tests, a_map_of_many_blocks_and_kinds_is_the_same);
    tcase_add_test(tests, an_edit_that_keeps_size_and_mtime_is_noticed);
    tcase_add_loop_test(tests, so_is_one_that_keeps_a_ctime_that_is_not_trusted, 0, 2);
    tcase_add_test(tests, a_trusted_ctime_saves_reading_the_text);
    tcase_add_loop_test(tests, a_copy_that_was_trusted_is_not_on_another_file_system, 0,
                        (int)COUNT_OF(untrusted));
    tcase_add_test(tests, nor_on_one_that_is_mounted_within_the_world);
    tcase_add_test(tests, a_ctime_is_trusted_only_when_old_and_from_a_local_disk);
    tcase_add_test(tests, a_file_that_was_only_touched_keeps_its_copy);
    tcase_add_test(tests, a_map_that_is_gone_broken_or_outside_is_refused_as_without_a_cache);
    tcase_add_test(tests, an_edit_of_the_archetypes_is_noticed);
    tcase_add_test(tests, the_format_does_not_change_unnoticed);
    tcase_add_test(tests, any_damage_costs_only_time);
    tcase_add_loop_test(tests, so_does_anything_else_in_a_copys_place, 0, 5);
    tcase_add_test(tests, pruning_removes_only_copies_that_are_of_no_use);
    tcase_add_test(tests, running_out_of_memory_leaves_nothing);
    return suite;
}
