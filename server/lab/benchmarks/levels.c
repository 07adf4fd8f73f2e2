/* `bench levels`: whether the levels of random dungeons leave anything behind once they have reset.
 * It needs no trial: it follows one world through time, and each result is a stage of that. */
#include "server/lab/benchmarks/benchmarks.h"

#include <firebreak/dungeon.h>
#include <firebreak/lifetime.h>

#include "common/base/store_files.h"
#include "common/base/util.h"
#include "server/base/system.h"
#include "server/lab/harness/fixtures.h"

#include <stdio.h>
#include <string.h>
#include <sys/stat.h>

enum { LEVELS_PER_DUNGEON = 5, LEVELS_AT_ONCE = 100, SQUARES_CHANGED = 10, SAMPLES = 10 };

/* Far longer than any map takes to reset. */
enum { DAY_MS = 24 * 60 * 60 * 1000 };

struct levels_run {
    struct config config;
    struct bare_world bare;
    long made;
    size_t objects; /* In all the levels so far. */
};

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
        run->bare.world, &(struct fb_level){key, level.name, fb_buffer_text(&level.parameters),
                                            depth > 0 ? above : NULL});
    fb_buffer_free(&level.parameters);
    if (!site) {
        fb_fail_memory(error);
        return NULL;
    }
    if (!setup_hold(run->bare.world, fb_site_path(site), error))
        return NULL;
    run->objects += fb_site_map(site)->objects;
    setup_change_squares(run->bare.world, fb_site_map(site), SQUARES_CHANGED);
    fb_site_release(site);
    return site;
}

/* Visits levels up to number `last`, has them stored, and waits until they have reset. */
static bool play_round(struct levels_run *run, long last, struct fb_error *error)
{
    for (struct fb_site *above = NULL; run->made < last;)
        if (!(above = visit_new_level(run, above, error)))
            return false;
    bare_world_tick(&run->bare, run->config.policy.checkpoint);
    bare_world_tick(&run->bare, DAY_MS);
    while (fb_world_stats(run->bare.world)->resets < (uint64_t)run->made) {
        if (fb_world_stats(run->bare.world)->store_failing)
            return fb_fail(error, FB_IO, "%s: cannot save", run->config.state);
        bare_world_tick(&run->bare, run->config.tick);
    }
    return true;
}

static json_t *take_sample(struct levels_run *run)
{
    int64_t release_after = run->config.policy.release_after;
    for (int i = 0; i < 4; i++)
        bare_world_tick(&run->bare, release_after == FB_NEVER ? run->config.tick : release_after);

    json_int_t sites = 0;
    for (struct fb_site *site = NULL; (site = fb_world_next_site(run->bare.world, site));)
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
            json_t *stage = take_sample(run);
            field_append(measurement, "resident_bytes", field_number(stage, "resident_bytes"));
            field_append(measurement, "store_bytes", field_number(stage, "store_bytes"));
            json_array_append_new(json_object_get(measurement, "results"), stage);
            sample = run->made * SAMPLES / count + 1;
        }
    }
    return true;
}

json_t *levels_measure(struct bench *bench, long count, struct fb_error *error)
{
    struct levels_run run = {.config = bench->config};
    run.config.backend = bench->backends[0];
    run.config.policy.reset = true;
    json_t *measurement =
        measurement_new("levels", json_pack("{s:s}", "backend", run.config.backend->name));
    bool ok = bench_scratch(bench, run.config.state, error) &&
              bare_world_open(&run.bare, &run.config, false, error) &&
              play(&run, count, measurement, error);
    bare_world_close(&run.bare);
    return keep_json_if(ok, measurement);
}

void levels_print(const json_t *measurement)
{
    static const struct column columns[] = {
        {"levels reset", "levels", cell_number, 12, 0},
        {"objects built", "objects", cell_number, 13, 0},
        {"resident", "resident_bytes", cell_bytes, 10, 0},
        {"store", "store_bytes", cell_bytes, 10, 0},
        {"sites left", "sites", cell_number, 11, 0},
        {0},
    };
    table_print(json_object_get(measurement, "results"), columns);
    measurement_print_machine(measurement);
}
