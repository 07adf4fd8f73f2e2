#include "test/unit/support.h"

#include <firebreak/loader.h>

#include "common/base/array.h"

#include <dlfcn.h>
#include <errno.h>
#include <ftw.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/single_threaded.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

/* TSan has nothing to find in these suites. In every other build, a test of theirs fails if it
 * starts a thread, and that keeps this list true. */
static const char single_threaded_suites[] =
    " arrays pool slabs providers memory_text handles archetypes artifacts treasure_lists"
    " animations attributes differences maps diagnostics spellings scanning random_maps cache"
    " paths dungeons load_faults text config settings lag stats verdicts ";

static bool began_with_one_thread;
static char scratch[PATH_MAX];
static ARRAY(char *) kept;
static uint64_t random_state;

void expect_same_text(const char *actual, const char *expected, const char *subject)
{
    size_t start = 0, line = 1;
    for (size_t i = 0; actual[i] == expected[i]; i++) {
        if (actual[i] == '\0')
            return;
        if (actual[i] == '\n') {
            start = i + 1;
            line++;
        }
    }
    ck_abort_msg("%s: from line %zu the text is\n%.200s\nbut should be\n%.200s", subject, line,
                 actual + start, expected + start);
}

static void begin_test(void)
{
    char name[] = "XXXXXX";
    EXPECT(chdir(scratch) == 0 && mkdtemp(name) && chdir(name) == 0);
    random_seed(0);
    began_with_one_thread = __libc_single_threaded; /* Without a fork it may be too late to tell. */
    if (is_under_tsan())
        alarm(DEADLOCK_SECONDS); /* Check's own timeouts need a fork. */
}

static void end_test(void)
{
    for (size_t i = 0; i < kept.count; i++)
        free(kept.items[i]);
    array_free(&kept);
}

static void expect_no_thread_was_started(void)
{
    EXPECT_MSG(__libc_single_threaded || !began_with_one_thread,
               "the test starts a thread, so take its suite out of `single_threaded_suites`");
}

static bool is_single_threaded(const char *suite)
{
    char word[64];
    snprintf(word, sizeof word, " %s ", suite);
    return strstr(single_threaded_suites, word) != NULL;
}

Suite *new_suite(const char *name, SFun setup, SFun teardown, TCase **tests)
{
    Suite *suite = suite_create(name);
    *tests = tcase_create(name);
    tcase_set_timeout(*tests, DEADLOCK_SECONDS);
    tcase_add_checked_fixture(*tests, begin_test, end_test);
    if (is_single_threaded(name)) {
        tcase_set_tags(*tests, SINGLE_THREADED);
        tcase_add_checked_fixture(*tests, NULL, expect_no_thread_was_started);
    }
    tcase_add_checked_fixture(*tests, setup, teardown);
    suite_add_tcase(suite, *tests);
    return suite;
}

void add_test_per_backend(TCase *tests, const TTest *test)
{
    tcase_add_loop_test(tests, test, 0, (int)fb_backend_count());
}

bool is_under_tsan(void)
{
    return dlsym(RTLD_DEFAULT, "__tsan_init") != NULL;
}

bool scratch_create(void)
{
    const char *parent = getenv("TMPDIR");
    snprintf(scratch, sizeof scratch, "%s/firebreak-check-XXXXXX",
             parent && *parent == '/' ? parent : "/tmp");
    return mkdtemp(scratch) != NULL;
}

void scratch_remove(void)
{
    remove_tree(scratch);
}

static int remove_entry(const char *path, const struct stat *status UNUSED, int type UNUSED,
                        struct FTW *position UNUSED)
{
    return remove(path);
}

void remove_tree(const char *path)
{
    nftw(path, remove_entry, 8, FTW_DEPTH | FTW_PHYS);
}

/* Another process copies, because closing a store's file here would drop this one's locks on it. */
void copy_tree(const char *from, const char *to)
{
    remove_tree(to);
    pid_t child = _Fork();
    if (child == 0) {
        execlp("cp", "cp", "-RL", from, to, NULL);
        _exit(1);
    }
    int status;
    EXPECT(waitpid(child, &status, 0) == child && status == 0);
}

void write_bytes(const char *path, const void *bytes, size_t count)
{
    for (const char *slash = strchr(path, '/'); slash; slash = strchr(slash + 1, '/'))
        EXPECT(mkdir(format("%.*s", (int)(slash - path), path), 0700) == 0 || errno == EEXIST);

    /* Some file systems flush a file that was truncated as soon as it is closed, which is slow. */
    unlink(path);
    FILE *file = fopen(path, "wb");
    EXPECT_MSG(file && fwrite(bytes, 1, count, file) == count && fclose(file) == 0,
               "cannot write %s", path);
}

void write_file(const char *path, const char *text)
{
    write_bytes(path, text, strlen(text));
}

struct fb_buffer read_file(const char *path)
{
    FILE *file = fopen(path, "rb");
    EXPECT_MSG(file, "cannot read %s", path);
    struct fb_buffer contents = {0};
    char chunk[4096];
    for (size_t count; (count = fread(chunk, 1, sizeof chunk, file)) > 0;)
        fb_buffer_append(&contents, chunk, count);
    fclose(file);
    return contents;
}

const char *keep(struct fb_buffer *buffer)
{
    const char *text = fb_buffer_text(buffer);
    array_push(&kept, buffer->data);
    EXPECT(!buffer->failed && !kept.failed);
    *buffer = (struct fb_buffer){0};
    return text;
}

const char *format(const char *pattern, ...)
{
    struct fb_buffer text = {0};
    va_list arguments;
    va_start(arguments, pattern);
    fb_buffer_vprintf(&text, pattern, arguments);
    va_end(arguments);
    return keep(&text);
}

const char *repeat(const char *text, size_t times)
{
    struct fb_buffer copies = {0};
    for (size_t i = 0; i < times; i++)
        fb_buffer_puts(&copies, text);
    return keep(&copies);
}

const char *names(struct fb_object *top)
{
    struct fb_buffer text = {0};
    for (struct fb_object *object = fb_object_bottom(top); object; object = object->above) {
        fb_buffer_printf(&text, "%s%s%s", object->below ? ", " : "", fb_object_name(object),
                         object->flags & FB_OBJECT_TAIL ? "'s tail" : "");
        if (fb_object_contents(object))
            fb_buffer_printf(&text, " (%s)", names(object->inventory));
    }
    return keep(&text);
}

const char *names_at(const struct fb_map *map, int x, int y)
{
    return names(fb_map_top(map, x, y));
}

const char *map_text(const struct fb_map *map)
{
    struct fb_buffer text = {0};
    fb_map_write(map, &text);
    return keep(&text);
}

static size_t count_sound_list(const struct fb_object *top, const struct fb_object *holder)
{
    size_t count = 0;
    const struct fb_object *above = NULL;
    for (const struct fb_object *object = top; object; above = object, object = object->below) {
        EXPECT(object->above == above && !(object->flags & FB_OBJECT_FREED));
        EXPECT((object->flags & FB_OBJECT_HELD ? object->holder : NULL) == holder);
        EXPECT(!(object->flags & FB_OBJECT_TAIL) || fb_object_is(object->head, FB_TRAIT_HAS_PARTS));
        count += 1 + count_sound_list(fb_object_contents(object), object);
    }
    return count;
}

void expect_sound(const struct fb_map *map)
{
    size_t count = 0;
    for (int x = 0; x < map->width; x++) {
        for (int y = 0; y < map->height; y++) {
            for (struct fb_object *object = fb_map_top(map, x, y); object; object = object->below)
                EXPECT(object->map == map && object->x == x && object->y == y);
            count += count_sound_list(fb_map_top(map, x, y), NULL);
        }
    }
    EXPECT_MSG(count == map->objects, "%s has %zu objects but counts %zu", map->path, count,
               map->objects);
}

void write_archetypes(void)
{
    write_file("world/archetypes",
               "Object grass\nis_floor 1\nno_pick 1\nmove_block boat swim\nend\n"
               "Object sea\nis_floor 1\nis_water 1\nmove_block all -boat\nend\n"
               "Object vault\nis_floor 1\nunique 1\nend\n"
               "Object wall\nblocksview 1\nno_pick 1\nmove_block all\nend\n"
               "Object bridge\nmove_allow walk\nend\n"
               "Object cloud\nno_pick 1\nmove_type fly_high\nend\n"
               "Object apple\ntype 6\nweight 100\nfood 20\nname_pl apples\ncolour red\n"
               "msg\nCrisp.\nendmsg\nend\n"
               "Object coin\ntype 36\nweight 10\nend\n"
               "Object crown\nweight 900\nunique 1\nend\n"
               "Object sack\ntype 122\nweight 50\nend\n"
               "Object hero\ntype 1\nalive 1\nend\n"
               "Object rat\nalive 1\nmonster 1\nspeed 0.25\narch tooth\nnrof 2\nend\nend\n"
               "Object tooth\nweight 1\nend\n"
               "Object barn\nno_pick 1\nend\n"
               "More\nObject barn_east\nx 1\nmove_block all\nend\n"
               "More\nObject barn_south\ny 1\nend\n"
               "More\nObject barn_corner\nx 1\ny 1\nend\n");
}

void random_seed(uint64_t seed)
{
    random_state = seed;
}

/* SplitMix64. */
int random_below(int limit)
{
    uint64_t bits = random_state += UINT64_C(0x9E3779B97F4A7C15);
    bits = (bits ^ bits >> 30) * UINT64_C(0xBF58476D1CE4E5B9);
    bits = (bits ^ bits >> 27) * UINT64_C(0x94D049BB133111EB);
    return (int)((bits ^ bits >> 31) % (uint64_t)limit);
}

bool one_in(int times)
{
    return random_below(times) == 0;
}
