#include "server/lab/storm.h"

#include "common/base/array.h"
#include "common/base/util.h"
#include "server/base/json.h"
#include "server/lab/json_fields.h"
#include "server/lab/measurement.h"
#include "server/lab/metered_server.h"
#include "server/lab/progress.h"
#include "server/lab/setup.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum scenario { LIMIT_OFF, LIMIT_ON, LOW_WATER, TIMEOUTS, SCENARIOS };

static const char *const scenario_names[SCENARIOS] = {"limit off", "limit on", "low-water mark",
                                                      "timeouts"};

enum {
    /* The limit stands this far above what is in memory when the player sets out. */
    HEADROOM = 100,
    /* Long enough for all the maps to leave and be freed, and for their memory to go back. */
    MEASURED_TICKS = 14,
};

typedef ARRAY(struct fb_site *) site_array;

struct storm {
    struct bench *bench;
    struct fb_map_list maps;
    const char *target;
    size_t idle_maps;
};

/* Loads maps from all over the world, and changes each, as the players who left them would have. */
static void fill_memory(const struct storm *storm, struct fb_world *world, site_array *held)
{
    for (size_t i = 0; i < storm->idle_maps; i++) {
        const char *path = storm->maps.paths[i * storm->maps.count / storm->idle_maps];
        struct fb_error ignored;
        struct fb_site *site =
            strcmp(path, storm->target) != 0 ? setup_hold(world, path, &ignored) : NULL;
        if (site) {
            setup_change_squares(world, fb_site_map(site), 1);
            array_push(held, site);
        }
    }
}

static void set_off(const struct storm *storm, struct metered_server *metered,
                    enum scenario scenario, int player, const site_array *held)
{
    struct fb_world *world = metered->server->world;
    struct fb_policy policy = metered->server->config.policy;
    policy.release_after = 4 * metered->server->config.tick;
    if (scenario == TIMEOUTS)
        policy.timeout = metered->server->config.tick;
    if (scenario == LIMIT_ON || scenario == LOW_WATER)
        policy.max_objects = fb_world_stats(world)->objects + HEADROOM;
    if (scenario == LOW_WATER)
        policy.max_objects_low = policy.max_objects / 2;
    fb_world_set_policy(world, &policy);

    /* They all fall idle together, so that they all time out together. */
    for (size_t i = 0; i < held->count; i++)
        fb_site_release(held->items[i]);
    if (scenario != TIMEOUTS)
        dprintf(player, "goto %s\n", storm->target);
}

/* The loop's CPU time in each tick of one run. */
static json_t *list_ticks(const struct metered_server *metered)
{
    json_t *list = json_array();
    for (size_t i = 0; i < metered->ticks.count; i++)
        json_array_append_new(list, json_real((double)metered->ticks.items[i].cpu / 1e3));
    return list;
}

static void record(json_t *result, const struct metered_server *metered, size_t idle_maps,
                   size_t objects)
{
    const struct fb_world_stats *stats = fb_world_stats(metered->server->world);
    uint64_t swaps = stats->swaps[FB_SWAP_LIMIT] + stats->swaps[FB_SWAP_TIMEOUT];
    json_array_append_new(json_object_get(result, "tick_cpu_us"), list_ticks(metered));
    field_append(result, "pass_cpu_us", (double)metered->costliest_pass.cpu / 1e3);
    field_append(result, "pass_wall_us", (double)metered->costliest_pass.wall / 1e3);
    json_object_update_new(result,
                           json_pack("{s:I, s:I, s:I}", "idle_maps", (json_int_t)idle_maps,
                                     "objects", (json_int_t)objects, "swaps", (json_int_t)swaps));
}

static bool run_scenario(const struct storm *storm, const struct fb_backend *backend,
                         enum scenario scenario, json_t *result, struct fb_error *error)
{
    struct config config = storm->bench->config;
    config.backend = backend;
    config.policy = fb_policy_defaults();
    config.policy.timeout = FB_NEVER;
    config.policy.checkpoint = config.tick;
    const char *first_map = storm->maps.paths[strcmp(storm->maps.paths[0], storm->target) == 0];

    struct metered_server metered;
    site_array held = {0};
    int player = metered_server_open(&metered, storm->bench, &config, first_map, error)
                     ? metered_server_connect(&metered.server->telnet, error)
                     : -1;
    bool ok = player >= 0;
    if (ok) {
        dprintf(player, "guest\ndm %s\n", metered.server->token);
        fill_memory(storm, metered.server->world, &held);
        ok = metered_server_warm_up(&metered, 3, error);
    }
    if (ok) {
        struct fb_world *world = metered.server->world;
        size_t objects = fb_world_stats(world)->objects;
        set_off(storm, &metered, scenario, player, &held);
        ok = metered_server_run(&metered, MEASURED_TICKS, error);
        record(result, &metered, held.count, objects);

        struct fb_site *target = fb_world_site(world, NULL, storm->target);
        if (ok && scenario != TIMEOUTS && (!target || fb_site_describe(target).holds == 0))
            ok = fb_fail(error, FB_IO, "the player could not enter %s", storm->target);
    }
    if (player >= 0)
        close(player);
    metered_server_close(&metered);
    array_free(&held);
    return ok;
}

static void print_table(const json_t *measurement)
{
    printf("The loop's costliest pass, in microseconds; the player enters %s\n",
           field_text(measurement, "map"));
    measurement_print_machine(measurement);
    printf("\n%-9s %-15s %9s %9s %6s %11s %9s %12s\n", "backend", "scenario", "idle maps",
           "objects", "swaps", "CPU median", "CPU max", "wall median");
    const json_t *result;
    size_t i;
    json_array_foreach (json_object_get(measurement, "results"), i, result) {
        struct summary cpu = field_summarise(result, "pass_cpu_us");
        printf("%-9s %-15s %9.0f %9.0f %6.0f %11.0f %9.0f %12.0f\n", field_text(result, "backend"),
               field_text(result, "scenario"), field_number(result, "idle_maps"),
               field_number(result, "objects"), field_number(result, "swaps"), cpu.median, cpu.max,
               field_summarise(result, "pass_wall_us").median);
    }
}

static bool run_all(const struct storm *storm, long runs, json_t *measurement,
                    struct fb_error *error)
{
    const struct bench *bench = storm->bench;
    json_object_set_new(measurement, "map", json_text(storm->target, MASK_CONTROLS));
    size_t count = bench->backend_count * SCENARIOS;
    for (size_t i = 0; i < count; i++)
        measurement_add_result(measurement,
                               json_pack("{s:s, s:s, s:[]}", "backend",
                                         bench->backends[i / SCENARIOS]->name, "scenario",
                                         scenario_names[i % SCENARIOS], "tick_cpu_us"));

    /* The backends take turns, so that a slow spell of the machine affects them equally. */
    for (long run = 0; run < runs; run++) {
        for (size_t i = 0; i < count; i++) {
            const struct fb_backend *backend = bench->backends[i / SCENARIOS];
            json_t *result = json_array_get(json_object_get(measurement, "results"), i);
            progress_show("%s, %s: run %ld of %ld", backend->name, scenario_names[i % SCENARIOS],
                          run + 1, runs);
            if (!run_scenario(storm, backend, (enum scenario)(i % SCENARIOS), result, error))
                return false;
        }
    }
    return true;
}

json_t *storm_measure(struct bench *bench, const struct storm_plan *plan, struct fb_error *error)
{
    struct storm storm = {.bench = bench};
    struct fb_folder *folder = config_open_folder(&bench->config, NULL, error);
    bool ok = folder && fb_folder_list(folder, &storm.maps, error) &&
              (storm.maps.count > 1 ||
               fb_fail(error, FB_INVALID, "a storm needs a world of at least two maps"));
    if (ok) {
        storm.target = plan->map ? plan->map : setup_largest_map(folder, &storm.maps, error);
        ok = storm.target != NULL;
        storm.idle_maps = MIN((size_t)plan->idle_maps, storm.maps.count);
    }
    fb_folder_close(folder);

    json_t *measurement = measurement_new("storm");
    ok = ok && run_all(&storm, plan->runs, measurement, error);
    fb_map_list_free(&storm.maps);
    return keep_json_if(ok, measurement);
}

bool bench_storm(struct bench *bench, const struct storm_plan *plan, struct fb_error *error)
{
    json_t *measurement = storm_measure(bench, plan, error);
    return measurement_deliver(bench, measurement, measurement != NULL, print_table);
}
