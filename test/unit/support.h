/* support.h - what every suite wants: assertions, a scratch folder, strings and random numbers.
 *
 * Tests run one at a time, each inside an empty folder of its own. So fixtures are plain globals,
 * which each setup starts afresh, and tests name their files by short relative paths. */
#ifndef TEST_UNIT_SUPPORT_H
#define TEST_UNIT_SUPPORT_H

#include <firebreak/backend.h>
#include <firebreak/buffer.h>
#include <firebreak/map.h>

#include "common/base/util.h"
#include "test/unit/suites.h"
#include "test/unit/support_faults.h"

#include <check.h>
#include <string.h>

/* Only a deadlock should ever take this long, even under Valgrind on a busy machine. */
enum { DEADLOCK_SECONDS = 1200 };

/* Check's own assertions allocate and write to a file even when they pass. These do neither, so
 * they serve in long loops and while allocations are being made to fail. */
#define EXPECT(condition) EXPECT_MSG(condition, "expected %s", #condition)
#define EXPECT_MSG(condition, ...)     \
    do {                               \
        if (!(condition)) {            \
            faults_stop();             \
            ck_abort_msg(__VA_ARGS__); \
        }                              \
    } while (0)

/* For texts too long to print: this names the first line that differs, after `subject`. */
void expect_same_text(const char *actual, const char *expected, const char *subject);

/* The tag of the suites that start no thread, which a run under TSan leaves out. */
#define SINGLE_THREADED "single-threaded"

/* Makes a suite of one test case. Either of its fixtures may be NULL. */
Suite *new_suite(const char *name, SFun setup, SFun teardown, TCase **tests);

/* Runs `test` once for each built-in backend, which is then fb_backend_at(_i). */
void add_test_per_backend(TCase *tests, const TTest *test);

bool is_under_tsan(void);

/* The folder that holds every test's own. The runner removes it, however the tests ended. */
bool scratch_create(void);
void scratch_remove(void);

/* The writers make the folders that lead to the file. */
void write_bytes(const char *path, const void *bytes, size_t count);
void write_file(const char *path, const char *text);
struct fb_buffer read_file(const char *path);
void remove_tree(const char *path);
void copy_tree(const char *from, const char *to);

/* The strings that these return last until the test ends. keep() empties the buffer. */
const char *keep(struct fb_buffer *buffer);
const char *format(const char *pattern, ...) FB_PRINTF(1, 2);
const char *repeat(const char *text, size_t times);

/* The names in a list, from the bottom up, as in "grass, sack (apple, coin), barn's tail". */
const char *names(struct fb_object *top);
const char *names_at(const struct fb_map *map, int x, int y);

const char *map_text(const struct fb_map *map);

/* Checks every link on the map, and its count of objects. */
void expect_sound(const struct fb_map *map);

/* Writes `world/archetypes`, with the small set that most suites share. */
void write_archetypes(void);

/* The same numbers on every machine. Every test starts from seed 0. */
void random_seed(uint64_t seed);
int random_below(int limit);
bool one_in(int times);
#define RANDOM_FROM(array) ((array)[random_below((int)COUNT_OF(array))])

#endif
