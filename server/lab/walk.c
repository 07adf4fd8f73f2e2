#include "server/lab/walk.h"

#include "common/base/util.h"
#include "server/lab/crowd.h"

#include <stdlib.h>

/* Far below the default, so that a run of some seconds has maps leaving as well as arriving. */
enum { SWAP_TIMEOUT_MS = 5000 };

static json_t *describe_costs(const struct rig *rig, bool wall)
{
    const struct cost *costs = rig->ticks.items;
    size_t count = rig->ticks.count, overruns = 0;
    double *values = count > 0 ? calloc(count, sizeof *values) : NULL;
    if (!values)
        return json_null();
    for (size_t i = 0; i < count; i++) {
        values[i] = (double)(wall ? costs[i].wall : costs[i].cpu) / 1e6;
        overruns += values[i] > (double)rig->server->config.tick;
    }
    struct summary summary = stats_summarise(values, count);
    json_t *result = json_pack("{s:f, s:f, s:f, s:f, s:I}", "mean", summary.mean, "median",
                               summary.median, "p99", stats_percentile(values, count, 0.99), "max",
                               summary.max, "overruns", (json_int_t)overruns);
    free(values);
    return result;
}

/* The counters so far. What happened in a run is the difference between two of these. */
static json_t *read_counters(const struct rig *rig, const struct crowd *crowd)
{
    const struct game_stats *game = game_stats(rig->server->game);
    const struct fb_world_stats *world = fb_world_stats(rig->server->world);
    const struct {
        const char *name;
        uint64_t value;
    } counters[] = {
        {"steps", game->steps},
        {"crossings", game->crossings},
        {"crossings_delayed", game->crossings_delayed},
        {"loads", world->loads},
        {"swaps", world->swaps[FB_SWAP_TIMEOUT] + world->swaps[FB_SWAP_LIMIT]},
        {"prefetch_hits", world->prefetch_hits},
        {"prefetch_misses", world->prefetch_misses},
        {"prefetch_wasted", world->prefetch_wasted},
        {"checkpoints", world->checkpoints},
        {"allocations", fb_heap_measure(fb_world_heap(rig->server->world, 0)).allocations},
        {"chasing_ticks", game->chases},
        {"bytes_received", crowd_received(crowd)},
    };
    json_t *result = json_object();
    for (size_t i = 0; i < COUNT_OF(counters); i++)
        json_object_set_new(result, counters[i].name, json_integer((json_int_t)counters[i].value));
    return result;
}

static bool measure(struct rig *rig, const struct crowd *crowd, long ticks, json_t *result,
                    struct fb_error *error)
{
    json_t *before = read_counters(rig, crowd);
    bool ok = rig_run(rig, ticks, error);
    json_t *after = read_counters(rig, crowd), *value;
    const char *name;
    json_object_foreach (after, name, value)
        json_object_set_new(result, name,
                            json_integer(json_integer_value(value) -
                                         json_integer_value(json_object_get(before, name))));
    json_decref(before);
    json_decref(after);

    double seconds = (double)(ticks * rig->server->config.tick) / 1e3;
    json_object_update_new(
        result,
        json_pack("{s:f, s:f}", "allocations_per_s", bench_number(result, "allocations") / seconds,
                  "monsters_chasing", bench_number(result, "chasing_ticks") / (double)ticks));

    json_object_update_new(
        result,
        json_pack("{s:i, s:o, s:o, s:I}", "ticks", (int)ticks, "tick_cpu_ms",
                  describe_costs(rig, false), "tick_wall_ms", describe_costs(rig, true),
                  "maps_resident", (json_int_t)fb_world_stats(rig->server->world)->maps_resident));
    return ok;
}

static bool run_crowd(struct bench *bench, const struct outdoors *outdoors,
                      const struct fb_backend *backend, long players, const struct walk_plan *plan,
                      json_t *report, struct fb_error *error)
{
    struct config config = bench->config;
    config.backend = backend;
    config.max_connections = MAX(config.max_connections, (size_t)players);
    if (!config_is_overridden(&config, "swap.timeout"))
        config.policy.timeout = SWAP_TIMEOUT_MS;
    json_t *result = json_pack("{s:s, s:i}", "backend", backend->name, "players", (int)players);
    bench_add_result(report, result);
    bench_progress("%s: %ld players for %ld seconds", backend->name, players, plan->seconds);

    struct rig rig;
    struct crowd *crowd =
        rig_open(&rig, bench, &config, outdoors->tiles[0].path, error)
            ? crowd_gather(&rig, outdoors,
                           &(struct crowd_plan){(size_t)players, plan->graphical, plan->monsters},
                           error)
            : NULL;
    bool ok =
        crowd && measure(&rig, crowd, MAX(1, plan->seconds * 1000 / config.tick), result, error);
    crowd_disperse(crowd);
    rig_close(&rig);
    return ok;
}

static void print_table(const json_t *report)
{
    printf("Players over %s on %.0f tiles; the loop's cost per %.0f ms tick, in milliseconds\n",
           bench_text(report, "protocol"), bench_number(report, "tiles"),
           bench_number(report, "tick_ms"));
    bench_print_machine(report);
    printf("\n%-9s %7s %7s %7s %7s %8s %8s\n", "backend", "players", "median", "p99", "max",
           "wall p99", "overruns");
    const json_t *results = json_object_get(report, "results"), *result;
    size_t i;
    json_array_foreach (results, i, result) {
        const json_t *cpu = json_object_get(result, "tick_cpu_ms"),
                     *wall = json_object_get(result, "tick_wall_ms");
        printf("%-9s %7.0f %7.2f %7.2f %7.2f %8.2f %8.0f\n", bench_text(result, "backend"),
               bench_number(result, "players"), bench_number(cpu, "median"),
               bench_number(cpu, "p99"), bench_number(cpu, "max"), bench_number(wall, "p99"),
               bench_number(wall, "overruns"));
    }

    printf("\n%-9s %7s %8s %6s %6s %15s %7s %13s\n", "backend", "players", "steps", "loads",
           "swaps", "crossings ready", "chasing", "allocations/s");
    json_array_foreach (results, i, result) {
        double crossings = bench_number(result, "crossings");
        printf("%-9s %7.0f %8.0f %6.0f %6.0f %6.0f of %5.0f %7.0f %13.0f\n",
               bench_text(result, "backend"), bench_number(result, "players"),
               bench_number(result, "steps"), bench_number(result, "loads"),
               bench_number(result, "swaps"), crossings - bench_number(result, "crossings_delayed"),
               crossings, bench_number(result, "monsters_chasing"),
               bench_number(result, "allocations_per_s"));
    }
}

bool bench_walk(struct bench *bench, const struct walk_plan *plan, struct fb_error *error)
{
    struct outdoors outdoors = {0};
    struct fb_folder *folder = config_open_folder(&bench->config, NULL, error);
    bool ok = folder && outdoors_survey(&outdoors, folder, error);
    fb_folder_close(folder);

    json_t *report = bench_report("walk");
    json_object_update_new(report,
                           json_pack("{s:s, s:i, s:I, s:I}", "protocol",
                                     plan->graphical ? "crossfire" : "telnet", "monsters",
                                     (int)plan->monsters, "tiles", (json_int_t)outdoors.count,
                                     "tick_ms", (json_int_t)bench->config.tick));
    for (size_t i = 0; ok && i < bench->backend_count * plan->crowds; i++)
        ok = run_crowd(bench, &outdoors, bench->backends[i / plan->crowds],
                       plan->players[i % plan->crowds], plan, report, error);
    outdoors_free(&outdoors);
    return bench_deliver(bench, report, ok, print_table);
}
