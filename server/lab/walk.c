#include "server/lab/walk.h"

#include "common/base/util.h"
#include "server/lab/bots.h"
#include "server/lab/json_fields.h"
#include "server/lab/measurement.h"
#include "server/lab/progress.h"

#include <stdlib.h>

/* Far below the default, so that a run of some seconds has maps leaving as well as arriving. */
enum { SWAP_TIMEOUT_MS = 5000 };

static json_t *describe_costs(const struct metered_server *metered, bool wall)
{
    const struct cost *costs = metered->ticks.items;
    size_t count = metered->ticks.count, overruns = 0;
    double *values = count > 0 ? calloc(count, sizeof *values) : NULL;
    if (!values)
        return json_null();
    for (size_t i = 0; i < count; i++) {
        values[i] = (double)(wall ? costs[i].wall : costs[i].cpu) / 1e6;
        overruns += values[i] > (double)metered->server->config.tick;
    }
    struct summary summary = stats_summarise(values, count);
    json_t *result = json_pack("{s:f, s:f, s:f, s:f, s:I}", "mean", summary.mean, "median",
                               summary.median, "p99", stats_percentile(values, count, 0.99), "max",
                               summary.max, "overruns", (json_int_t)overruns);
    free(values);
    return result;
}

static json_t *describe_answers(struct answers *answers)
{
    double *waits = answers->waits_ms.items;
    size_t count = answers->waits_ms.count;
    if (count == 0 || answers->waits_ms.failed)
        return json_null();
    struct summary summary = stats_summarise(waits, count);
    return json_pack("{s:I, s:I, s:f, s:f, s:f}", "count", (json_int_t)count, "late",
                     (json_int_t)answers->late, "median", summary.median, "p99",
                     stats_percentile(waits, count, 0.99), "max", summary.max);
}

/* The counters so far. What happened in a run is the difference between two of these. */
static json_t *read_counters(const struct metered_server *metered, const struct bots *bots)
{
    const struct game_stats *game = &metered->server->game->stats;
    const struct fb_world_stats *world = fb_world_stats(metered->server->world);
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
        {"allocations", fb_heap_measure(fb_world_heap(metered->server->world, 0)).allocations},
        {"chasing_ticks", game->chases},
        {"bytes_received", bots_bytes_received(bots)},
    };
    json_t *result = json_object();
    for (size_t i = 0; i < COUNT_OF(counters); i++)
        json_object_set_new(result, counters[i].name, json_integer((json_int_t)counters[i].value));
    return result;
}

static bool measure(struct metered_server *metered, struct bots *bots, long ticks, json_t *result,
                    struct fb_error *error)
{
    json_t *before = read_counters(metered, bots);
    bool ok = metered_server_run(metered, ticks, error);
    json_object_set_new(result, "answer_ms", describe_answers(bots_halt(bots)));
    json_t *after = read_counters(metered, bots), *value;
    const char *name;
    json_object_foreach (after, name, value)
        json_object_set_new(result, name,
                            json_integer(json_integer_value(value) -
                                         json_integer_value(json_object_get(before, name))));
    json_decref(before);
    json_decref(after);

    double seconds = (double)(ticks * metered->server->config.tick) / 1e3;
    json_object_update_new(
        result,
        json_pack("{s:f, s:f}", "allocations_per_s", field_number(result, "allocations") / seconds,
                  "monsters_chasing", field_number(result, "chasing_ticks") / (double)ticks));

    json_object_update_new(
        result, json_pack("{s:i, s:o, s:o, s:I}", "ticks", (int)ticks, "tick_cpu_ms",
                          describe_costs(metered, false), "tick_wall_ms",
                          describe_costs(metered, true), "maps_resident",
                          (json_int_t)fb_world_stats(metered->server->world)->maps_resident));
    return ok;
}

static void warn_of_falling_behind(const json_t *result)
{
    const json_t *answer = json_object_get(result, "answer_ms");
    double typed = field_number(answer, "count");
    if (field_number(answer, "late") > typed / 100 ||
        typed < field_number(result, "players") * field_number(result, "ticks") * 0.99)
        progress_note("%s, %.0f players: the walkers fell behind, so these ticks "
                      "did less than was asked of them",
                      field_text(result, "backend"), field_number(result, "players"));
}

static bool run_bots(struct bench *bench, const struct outdoors *outdoors,
                     const struct fb_backend *backend, long players, const struct walk_plan *plan,
                     json_t *measurement, struct fb_error *error)
{
    struct config config = bench->config;
    config.backend = backend;
    config.max_connections = MAX(config.max_connections, (size_t)players);
    if (!config_is_overridden(&config, "swap.timeout"))
        config.policy.timeout = SWAP_TIMEOUT_MS;
    json_t *result = json_pack("{s:s, s:i}", "backend", backend->name, "players", (int)players);
    measurement_add_result(measurement, result);
    progress_show("%s: %ld players for %ld seconds", backend->name, players, plan->seconds);

    struct metered_server metered;
    struct bots *bots =
        metered_server_open(&metered, bench, &config, outdoors->tiles[0].path, error)
            ? bots_start(&metered, outdoors,
                         &(struct bots_plan){(size_t)players, plan->graphical, plan->monsters},
                         error)
            : NULL;
    bool ok =
        bots && measure(&metered, bots, MAX(1, plan->seconds * 1000 / config.tick), result, error);
    warn_of_falling_behind(result);
    bots_stop(bots);
    metered_server_close(&metered);
    return ok;
}

static void print_table(const json_t *measurement)
{
    printf("Players over %s on %.0f tiles; the loop's cost per %.0f ms tick, in milliseconds\n",
           field_text(measurement, "protocol"), field_number(measurement, "tiles"),
           field_number(measurement, "tick_ms"));
    measurement_print_machine(measurement);
    printf("\n%-9s %7s %7s %7s %7s %8s %8s\n", "backend", "players", "median", "p99", "max",
           "wall p99", "overruns");
    const json_t *results = json_object_get(measurement, "results"), *result;
    size_t i;
    json_array_foreach (results, i, result) {
        const json_t *cpu = json_object_get(result, "tick_cpu_ms"),
                     *wall = json_object_get(result, "tick_wall_ms");
        printf("%-9s %7.0f %7.2f %7.2f %7.2f %8.2f %8.0f\n", field_text(result, "backend"),
               field_number(result, "players"), field_number(cpu, "median"),
               field_number(cpu, "p99"), field_number(cpu, "max"), field_number(wall, "p99"),
               field_number(wall, "overruns"));
    }

    printf("\nFrom a command to its answer, in milliseconds\n%-9s %7s %7s %7s %7s %8s %8s\n",
           "backend", "players", "median", "p99", "worst", "commands", "late");
    json_array_foreach (results, i, result) {
        const json_t *answer = json_object_get(result, "answer_ms");
        printf("%-9s %7.0f %7.3f %7.2f %7.2f %8.0f %8.0f\n", field_text(result, "backend"),
               field_number(result, "players"), field_number(answer, "median"),
               field_number(answer, "p99"), field_number(answer, "max"),
               field_number(answer, "count"), field_number(answer, "late"));
    }

    printf("\n%-9s %7s %8s %6s %6s %15s %7s %13s\n", "backend", "players", "steps", "loads",
           "swaps", "crossings ready", "chasing", "allocations/s");
    json_array_foreach (results, i, result) {
        double crossings = field_number(result, "crossings");
        printf("%-9s %7.0f %8.0f %6.0f %6.0f %6.0f of %5.0f %7.0f %13.0f\n",
               field_text(result, "backend"), field_number(result, "players"),
               field_number(result, "steps"), field_number(result, "loads"),
               field_number(result, "swaps"), crossings - field_number(result, "crossings_delayed"),
               crossings, field_number(result, "monsters_chasing"),
               field_number(result, "allocations_per_s"));
    }
}

bool bench_walk(struct bench *bench, const struct walk_plan *plan, struct fb_error *error)
{
    struct outdoors outdoors = {0};
    struct fb_folder *folder = config_open_folder(&bench->config, NULL, error);
    bool ok = folder && outdoors_load(&outdoors, folder, error);
    fb_folder_close(folder);

    json_t *measurement = measurement_new("walk");
    json_object_update_new(measurement,
                           json_pack("{s:s, s:i, s:I, s:I}", "protocol",
                                     plan->graphical ? "crossfire" : "telnet", "monsters",
                                     (int)plan->monsters, "tiles", (json_int_t)outdoors.count,
                                     "tick_ms", (json_int_t)bench->config.tick));
    for (size_t i = 0; ok && i < bench->backend_count * plan->player_counts; i++)
        ok = run_bots(bench, &outdoors, bench->backends[i / plan->player_counts],
                      plan->players[i % plan->player_counts], plan, measurement, error);
    outdoors_free(&outdoors);
    return measurement_deliver(bench, measurement, ok, print_table);
}
