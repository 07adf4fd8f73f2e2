/* The world, its workers and the generator are real, but the clock is wound on, so that a level
 * need not take two hours to reset. */
#include "server/lab/levels.h"

#include <firebreak/dungeon.h>
#include <firebreak/lifetime.h>

#include "common/base/store_files.h"
#include "common/base/text.h"
#include "common/base/util.h"
#include "server/base/system.h"
#include "server/lab/json_fields.h"
#include "server/lab/measurement.h"
#include "server/lab/setup.h"

#include <stdio.h>
#include <string.h>
#include <sys/stat.h>

enum { LEVELS_PER_DUNGEON = 5, LEVELS_AT_ONCE = 100, SQUARES_CHANGED = 10, SAMPLES = 10 };

/* Far longer than any map takes to reset. */
enum { DAY_MS = 24 * 60 * 60 * 1000 };

struct levels_run {
    struct config config;
    struct fb_world *world;
    struct fb_time now;
    long made;
    size_t objects; /* In all the levels so far. */
};

static void pass_time(struct levels_run *run, int64_t milliseconds)
{
    run->now.monotonic += milliseconds;
    run->now.wall += milliseconds;
    fb_world_tick(run->world, run->now);
    fb_world_settle(run->world);
}

static struct fb_site *visit_new_level(struct levels_run *run, struct fb_site *above,
                                       struct fb_error *error)
{
    long depth = run->made % LEVELS_PER_DUNGEON;
    char message[64], key[32];
    snprintf(message, sizeof message, "dungeon_level %ld\ndungeon_depth %d\n", depth,
             LEVELS_PER_DUNGEON);
    snprintf(key, sizeof key, "%ld", run->made++);
    struct fb_dungeon_level level;
    if (!fb_dungeon_describe(message, run->config.start_map, 0, 0, &level, error))
        return NULL;
    struct fb_site *site = fb_world_open_level(
        run->world, &(struct fb_level){key, level.name, fb_buffer_text(&level.parameters),
                                       depth > 0 ? above : NULL});
    fb_buffer_free(&level.parameters);
    if (!site) {
        fb_fail_memory(error);
        return NULL;
    }
    if (!setup_hold(run->world, fb_site_path(site), error))
        return NULL;
    run->objects += fb_site_map(site)->objects;
    setup_change_squares(run->world, fb_site_map(site), SQUARES_CHANGED);
    fb_site_release(site);
    return site;
}

/* Visits levels up to number `last`, has them stored, and waits until they have reset. */
static bool play_round(struct levels_run *run, long last, struct fb_error *error)
{
    for (struct fb_site *above = NULL; run->made < last;)
        if (!(above = visit_new_level(run, above, error)))
            return false;
    pass_time(run, run->config.policy.checkpoint);
    pass_time(run, DAY_MS);
    while (fb_world_stats(run->world)->resets < (uint64_t)run->made) {
        if (fb_world_stats(run->world)->store_failing)
            return fb_fail(error, FB_IO, "%s: cannot save", run->config.state);
        pass_time(run, run->config.tick);
    }
    return true;
}

static json_t *take_sample(struct levels_run *run)
{
    int64_t release_after = run->config.policy.release_after;
    for (int i = 0; i < 4; i++)
        pass_time(run, release_after == FB_NEVER ? run->config.tick : release_after);

    json_int_t sites = 0;
    for (struct fb_site *site = NULL; (site = fb_world_next_site(run->world, site));)
        sites++;
    char file[PATH_MAX + sizeof STORE_FILE_NAME];
    snprintf(file, sizeof file, "%s/" STORE_FILE_NAME, run->config.state);
    struct stat store = {0};
    stat(file, &store);
    return json_pack("{s:I, s:I, s:I, s:I, s:I}", "levels", (json_int_t)run->made, "objects",
                     (json_int_t)run->objects, "resident_bytes",
                     (json_int_t)system_resident_bytes(), "store_bytes", (json_int_t)store.st_size,
                     "sites", sites);
}

static bool play(struct levels_run *run, long count, json_t *measurement, struct fb_error *error)
{
    for (long sample = 1; run->made < count;) {
        if (!play_round(run, MIN(count, run->made + LEVELS_AT_ONCE), error))
            return false;
        if (run->made * SAMPLES >= count * sample) {
            measurement_add_result(measurement, take_sample(run));
            sample = run->made * SAMPLES / count + 1;
        }
    }
    return true;
}

static void print_table(const json_t *measurement)
{
    printf("%12s %13s %10s %10s %11s\n", "levels reset", "objects built", "resident", "store",
           "sites left");
    size_t i;
    const json_t *sample;
    json_array_foreach (json_object_get(measurement, "results"), i, sample)
        printf("%12.0f %13.0f %10s %10s %11.0f\n", field_number(sample, "levels"),
               field_number(sample, "objects"),
               fbi_text_bytes((size_t)field_number(sample, "resident_bytes")).text,
               fbi_text_bytes((size_t)field_number(sample, "store_bytes")).text,
               field_number(sample, "sites"));
    measurement_print_machine(measurement);
}

bool bench_levels(struct bench *bench, long count, struct fb_error *error)
{
    struct levels_run run = {.config = bench->config, .now = fb_time_now()};
    run.config.backend = bench->backends[0];
    run.config.policy.reset = true;
    struct fb_folder *folder = bench_scratch(bench, run.config.state, error)
                                   ? config_open_folder_to_play(&run.config, NULL, error)
                                   : NULL;
    run.world = folder ? setup_open_world(&run.config, folder, error) : NULL;
    json_t *measurement = measurement_new("levels");
    bool ok = run.world && play(&run, count, measurement, error);

    struct fb_error ignored;
    if (run.world)
        fb_world_close(run.world, &ignored);
    fb_folder_close(folder);
    return measurement_deliver(bench, measurement, ok, print_table);
}
