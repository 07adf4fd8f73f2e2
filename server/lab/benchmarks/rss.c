/* `bench rss`: how much memory maps take, and how much of it comes back when they leave. */
#include "server/lab/benchmarks/benchmarks.h"

#include <firebreak/edit.h>

#include "common/base/dice.h"
#include "common/base/util.h"
#include "server/base/json.h"
#include "server/base/system.h"
#include "server/lab/harness/fixtures.h"
#include "server/view/things.h"

#include <math.h>
#include <stdio.h>
#include <string.h>

/* The samples, each in a process of its own. */

/* How long to go on watching after memory should have gone back. */
enum { AFTERMATH_MS = 2000, SAMPLE_EVERY_MS = 1000 };

struct rss_run {
    const struct config *config;
    struct bare_world bare;
    int64_t began, sampled;
    json_t *timeline; /* NULL if no timeline is kept. */
};

static json_int_t resident(void)
{
    return (json_int_t)system_resident_bytes();
}

static void extend_timeline(struct rss_run *run)
{
    run->sampled = run->bare.now.monotonic;
    if (run->timeline)
        json_array_append_new(
            run->timeline,
            json_pack("[f, I]", (double)(run->bare.now.monotonic - run->began) / 1e3, resident()));
}

static void pass_time(struct rss_run *run, int64_t milliseconds)
{
    for (int64_t end = run->bare.now.monotonic + milliseconds; run->bare.now.monotonic < end;) {
        bare_world_tick(&run->bare, run->config->tick);
        if (run->bare.now.monotonic - run->sampled >= SAMPLE_EVERY_MS)
            extend_timeline(run);
    }
}

static void wait_for_release(struct rss_run *run, size_t staying)
{
    while (fb_world_stats(run->bare.world)->maps_resident > staying)
        pass_time(run, 1);
    int64_t release_after = run->config->policy.release_after;
    pass_time(run, (release_after == FB_NEVER ? 0 : release_after) + AFTERMATH_MS);
}

static void leave_and_wait(struct rss_run *run, const struct fb_site *home)
{
    for (struct fb_site *site = NULL; (site = fb_world_next_site(run->bare.world, site));)
        while (fb_site_describe(site).holds > (site == home))
            fb_site_release(site);
    wait_for_release(run, home != NULL);
}

/* An item that a player could pick up, or if the map has none, the object nearest after its
 * middle. */
static struct fb_object *find_souvenir(const struct fb_map *map)
{
    struct fb_object *fallback = NULL;
    for (int i = 0, area = map->width * map->height; i < area; i++) {
        int square = (i + area / 2) % area;
        struct fb_object *object = fb_map_top(map, square / map->height, square % map->height);
        if (!object || object->flags & (FB_OBJECT_TAIL | FB_OBJECT_TRANSIENT) ||
            fb_object_is(object, FB_TRAIT_HAS_PARTS))
            continue;
        if (thing_can_be_taken(object))
            return object;
        fallback = fallback ? fallback : object;
    }
    return fallback;
}

/* Visits each map for a tick and drops something there, or has the `carrier`, if there is one, pick
 * something up. */
static bool tour(struct rss_run *run, char *const *maps, size_t count, struct fb_handle carrier,
                 struct fb_error *error)
{
    for (size_t i = 0; i < count; i++) {
        struct fb_site *site = setup_hold(run->bare.world, maps[i], error);
        if (!site)
            return false;
        struct fb_object *holder = fb_object_resolve(run->bare.world, carrier);
        struct fb_object *souvenir = holder ? find_souvenir(fb_site_map(site)) : NULL;
        if (souvenir)
            fb_object_give(run->bare.world, souvenir, holder);
        else
            setup_change_squares(run->bare.world, fb_site_map(site), 1);
        pass_time(run, 1);
    }
    return true;
}

static bool tour_and_carry(struct rss_run *run, char *const *maps, size_t count, json_t *result,
                           struct fb_error *error)
{
    struct fb_site *home = setup_hold(run->bare.world, maps[0], error);
    if (!home)
        return false;
    struct fb_object *body =
        fb_object_create(run->bare.world, fb_archetype_at(fb_world_archetypes(run->bare.world), 0),
                         FB_OBJECT_TRANSIENT);
    if (!body)
        return fb_fail_memory(error);
    fb_object_put(run->bare.world, body, fb_site_map(home), 0, 0);
    struct fb_handle carrier = fb_object_handle(run->bare.world, body);
    leave_and_wait(run, home);

    json_int_t before = resident();
    if (!tour(run, maps, count, carrier, error))
        return false;
    json_int_t peak = resident();
    leave_and_wait(run, home);
    json_object_set_new(result, "carrying",
                        json_pack("{s:I, s:I, s:I}", "before_bytes", before, "peak_bytes", peak,
                                  "after_bytes", resident()));
    return true;
}

static bool open_run(struct rss_run *run, const struct config *config, struct fb_error *error)
{
    *run = (struct rss_run){.config = config};
    bool ok = bare_world_open(&run->bare, config, false, error);
    run->began = run->bare.now.monotonic;
    return ok;
}

json_t *rss_sample_tour(const struct config *config, char *const *maps, size_t count, long tours,
                        struct fb_error *error)
{
    struct rss_run run;
    bool ok = open_run(&run, config, error);
    json_t *result = json_pack("{s:[], s:[]}", "timeline", "after_each_tour_bytes");
    run.timeline = json_object_get(result, "timeline");
    extend_timeline(&run);
    json_object_set_new(result, "start_bytes", json_integer(resident()));

    for (long i = 0;
         ok && i < tours && (ok = tour(&run, maps, count, (struct fb_handle){0}, error)); i++) {
        if (i == 0)
            json_object_update_new(result,
                                   json_pack("{s:I, s:I}", "peak_bytes", resident(), "objects",
                                             (json_int_t)fb_world_stats(run.bare.world)->objects));
        leave_and_wait(&run, NULL);
        json_array_append_new(json_object_get(result, "after_each_tour_bytes"),
                              json_integer(resident()));
        run.timeline = NULL;
    }
    ok = ok && tour_and_carry(&run, maps, count, result, error);
    bare_world_close(&run.bare);
    return keep_json_if(ok, result);
}

/* A map that does not load is left out. */
static void hold_every_map(struct rss_run *run, const struct fb_map_list *maps)
{
    struct fb_error ignored;
    for (size_t i = 0; i < maps->count; i++) {
        struct fb_site *site = fb_world_site(run->bare.world, NULL, maps->paths[i]);
        if (site && fb_site_describe(site).holds == 0)
            setup_hold(run->bare.world, maps->paths[i], &ignored);
    }
}

static void let_half_leave(struct rss_run *run, struct dice *dice)
{
    size_t staying = 0;
    for (struct fb_site *site = NULL; (site = fb_world_next_site(run->bare.world, site));) {
        if (fb_site_describe(site).holds == 0)
            continue;
        if (dice_below(dice, 2))
            fb_site_release(site);
        else
            staying += fb_site_map(site) != NULL;
    }
    wait_for_release(run, staying);
}

static void add_stage(struct rss_run *run, json_t *result, const char *name)
{
    struct fb_heap_stats heap = fb_heap_inspect(fb_world_heap(run->bare.world, 0), NULL);
    json_array_append_new(json_object_get(result, "stages"),
                          json_pack("{s:s, s:I, s:I, s:I, s:o}", "stage", name, "maps",
                                    (json_int_t)fb_world_stats(run->bare.world)->maps_resident,
                                    "resident_bytes", resident(), "live_bytes",
                                    (json_int_t)heap.live_bytes, "wasted_bytes",
                                    json_bytes(heap.wasted_bytes)));
}

static void swap_halves(struct rss_run *run, const struct fb_map_list *maps, long swaps,
                        json_t *result)
{
    struct dice dice = {0};
    for (long i = 0; i < swaps; i++) {
        let_half_leave(run, &dice);
        if (i == 0)
            add_stage(run, result, "half left");
        hold_every_map(run, maps);
    }
    add_stage(run, result, "swapped");
    let_half_leave(run, &dice);
    add_stage(run, result, "half left again");
}

json_t *rss_sample_every_map(const struct config *config, long swaps, struct fb_error *error)
{
    struct rss_run run;
    struct fb_map_list maps = {0};
    bool ok = open_run(&run, config, error) && fb_folder_list(run.bare.folder, &maps, error);
    json_t *result = json_pack("{s:I, s:[]}", "start_bytes", resident(), "stages");
    if (ok) {
        hold_every_map(&run, &maps);
        const struct fb_world_stats *stats = fb_world_stats(run.bare.world);
        json_object_update_new(result, json_pack("{s:I, s:I, s:I}", "peak_bytes", resident(),
                                                 "maps", (json_int_t)stats->maps_resident,
                                                 "objects", (json_int_t)stats->objects));
        add_stage(&run, result, "loaded");
        if (swaps > 0)
            swap_halves(&run, &maps, swaps, result);
        leave_and_wait(&run, NULL);
        json_object_set_new(result, "after_bytes", json_integer(resident()));
    }
    fb_map_list_free(&maps);
    bare_world_close(&run.bare);
    return keep_json_if(ok, result);
}

/* The benchmark. */

/* Whatever the config says, maps leave by a short timeout and for no other reason. */
#define TOUR_SETTINGS                                                                       \
    "--set", "swap.timeout=5s", "--set", "swap.reset=off", "--set", "swap.max_objects=off", \
        "--set", "swap.max_memory=off"

typedef ARRAY(const char *) string_array;

static size_t slide(const struct outdoors *outdoors, size_t tile, enum fb_edge edge, long steps)
{
    for (; steps > 0 && outdoors->tiles[tile].neighbours[edge] != NO_TILE; steps--)
        tile = outdoors->tiles[tile].neighbours[edge];
    return tile;
}

/* Appends the paths of a square of tiles around the start map, or else around the middle tile. */
static void choose_tiles(const struct outdoors *outdoors, const char *start, long wanted,
                         string_array *paths)
{
    size_t centre = outdoors->count / 2;
    for (size_t i = 0; i < outdoors->count; i++)
        if (strcmp(outdoors->tiles[i].path, start) == 0)
            centre = i;
    long side = lround(ceil(sqrt((double)wanted)));
    size_t row = slide(outdoors, slide(outdoors, centre, FB_WEST, side / 2), FB_NORTH, side / 2);
    for (long y = 0; y < side && row != NO_TILE;
         y++, row = outdoors->tiles[row].neighbours[FB_SOUTH]) {
        size_t tile = row;
        for (long x = 0; x < side && tile != NO_TILE && wanted-- > 0; x++) {
            array_push(paths, outdoors->tiles[tile].path);
            tile = outdoors->tiles[tile].neighbours[FB_EAST];
        }
    }
}

struct rss_trial {
    struct bench *bench;
    const struct rss_plan *plan;
    string_array tiles;
};

/* The variant is an index into the plan's settings. The one after the last loads every map. */
static json_t *sample_variant(void *context, const struct fb_backend *backend, size_t variant,
                              struct fb_error *error)
{
    const struct rss_trial *rss = context;
    const struct rss_plan *plan = rss->plan;
    struct short_text tours = fbi_short_text("--tours=%ld", plan->tours),
                      swaps = fbi_short_text("--swaps=%ld", plan->swaps);
    bool is_tour = variant < plan->settings;
    char setting[128];
    if (is_tour)
        snprintf(setting, sizeof setting, "--set=allocator.release_after=%s",
                 plan->release_after[variant]);
    struct sample_command command = {
        .benchmark = "rss",
        .options = {tours.text, swaps.text, is_tour ? setting : NULL, TOUR_SETTINGS},
        .operands = rss->tiles.items,
        .operand_count = is_tour ? rss->tiles.count : 0};
    return sample_in_new_process(rss->bench, backend, &command, error);
}

json_t *rss_measure(struct bench *bench, const struct rss_plan *plan, struct fb_error *error)
{
    struct outdoors outdoors = {0};
    struct rss_trial rss = {.bench = bench, .plan = plan};
    struct fb_folder *folder = config_open_folder(&bench->config, NULL, error);
    bool ok = folder && outdoors_load(&outdoors, folder, error);
    if (ok) {
        /* A missing start map is no error here: the tour is then centred elsewhere. */
        config_check_start(&bench->config, folder, false, error);
        choose_tiles(&outdoors, bench->config.start_map, plan->tiles, &rss.tiles);
        ok = !rss.tiles.failed || fb_fail_memory(error);
    }
    fb_folder_close(folder);

    json_t *measurement = measurement_new(
        "rss", json_pack("{s:I, s:i, s:I, s:[]}", "tiles", (json_int_t)rss.tiles.count, "tours",
                         (int)plan->tours, "reserve_bytes", (json_int_t)bench->config.heap.reserve,
                         "all_maps"));
    struct trial trial = {.sample = sample_variant, .context = &rss, .measurement = measurement};
    for (size_t i = 0; ok && i < bench->backend_count; i++) {
        for (size_t setting = 0; setting < plan->settings; setting++)
            trial_add(&trial, json_object_get(measurement, "results"), bench->backends[i], setting,
                      json_pack("{s:s}", "release_after", plan->release_after[setting]));
        trial_add(&trial, json_object_get(measurement, "all_maps"), bench->backends[i],
                  plan->settings, NULL);
    }
    ok = ok && trial_run(&trial, 1, error);
    array_free(&rss.tiles);
    outdoors_free(&outdoors);
    return keep_json_if(ok, measurement);
}

static json_t *sample_figures(void *context, const struct fb_backend *backend, size_t variant,
                              struct fb_error *error)
{
    json_t *all = sample_variant(context, backend, variant, error);
    json_t *sample =
        all ? json_pack("{s:{s:f, s:f, s:f}, s:{s:O, s:O}}", "figures", "start_bytes",
                        field_number(all, "start_bytes"), "peak_bytes",
                        field_number(all, "peak_bytes"), "after_bytes",
                        field_number(all, "after_bytes"), "work", "maps",
                        json_object_get(all, "maps"), "objects", json_object_get(all, "objects"))
            : NULL;
    json_decref(all);
    return sample;
}

json_t *rss_measure_every_map(struct bench *bench, long runs, struct fb_error *error)
{
    struct rss_trial rss = {.bench = bench, .plan = &(struct rss_plan){.tours = 1}};
    struct trial trial = {
        .sample = sample_figures, .context = &rss, .measurement = measurement_new("memory", NULL)};
    trial_add_backends(&trial, bench, NULL);
    return keep_json_if(trial_run(&trial, runs, error), trial.measurement);
}

/* The tables. */

static json_t *tour_row(const json_t *result)
{
    const json_t *afters = json_object_get(result, "after_each_tour_bytes"),
                 *carrying = json_object_get(result, "carrying");
    double start = field_number(result, "start_bytes"), peak = field_number(result, "peak_bytes");
    double first = json_number_value(json_array_get(afters, 0));
    double last = json_number_value(json_array_get(afters, json_array_size(afters) - 1));
    return json_pack(
        "{s:O, s:f, s:f, s:f, s:f, s:f}", "result", result, "growth", peak - start, "first", first,
        "returned", percent_returned(start, peak, first), "last", last, "pinned",
        field_number(carrying, "after_bytes") - field_number(carrying, "before_bytes"));
}

static struct short_text cell_returned(const json_t *row, const char *key, int decimals)
{
    return fbi_short_text("%.*f%%", decimals,
                          percent_returned(field_number(row, "start_bytes"),
                                           field_number(row, "peak_bytes"),
                                           field_number(row, key)));
}

static struct short_text cell_fragmentation(const json_t *row, const char *key, int decimals)
{
    if (json_is_null(json_object_get(row, key)))
        return fbi_short_text("unknown");
    double live = field_number(row, "live_bytes"), wasted = field_number(row, key);
    return fbi_short_text("%.*f%%", decimals, wasted > 0 ? 100 * wasted / (live + wasted) : 0);
}

static const struct column tour_columns[] = {
    {"backend", "result.backend", cell_backend, -9, 0},
    {"release", "result.release_after", cell_text, 7, 0},
    {"start", "result.start_bytes", cell_mebibytes, 6, 1},
    {"growth", "growth", cell_mebibytes, 7, 1},
    {"after", "first", cell_mebibytes, 6, 1},
    {"returned", "returned", cell_percent, 9, 0},
    {"last tour", "last", cell_mebibytes, 10, 1},
    {"pinned", "pinned", cell_mebibytes, 8, 2},
    {0},
};

static const struct column every_map_columns[] = {
    {"backend", "backend", cell_backend, -9, 0},
    {"maps", "maps", cell_number, 7, 0},
    {"objects", "objects", cell_number, 9, 0},
    {"resident", "peak_bytes", cell_mebibytes, 9, 1},
    {"after", "after_bytes", cell_mebibytes, 6, 1},
    {"returned", "after_bytes", cell_returned, 9, 0},
    {0},
};

static const struct column stage_columns[] = {
    {"backend", "result.backend", cell_backend, -9, 0},
    {"stage", "stage.stage", cell_text, -15, 0},
    {"maps", "stage.maps", cell_number, 7, 0},
    {"live", "stage.live_bytes", cell_mebibytes, 9, 1},
    {"resident", "stage.resident_bytes", cell_mebibytes, 9, 1},
    {"fragmentation", "stage.wasted_bytes", cell_fragmentation, 14, 1},
    {0},
};

void rss_print(const json_t *measurement)
{
    json_t *tours = json_array(), *stages = json_array(), *result, *stage;
    size_t i, j;
    json_array_foreach (json_object_get(measurement, "results"), i, result)
        json_array_append_new(tours, tour_row(result));
    json_array_foreach (json_object_get(measurement, "all_maps"), i, result)
        json_array_foreach (json_object_get(result, "stages"), j, stage)
            json_array_append_new(stages,
                                  json_pack("{s:O, s:O}", "result", result, "stage", stage));

    printf("Resident memory in MiB, touring %.0f tiles %.0f times; the start includes a reserve of "
           "%.1f\n",
           field_number(measurement, "tiles"), field_number(measurement, "tours"),
           field_number(measurement, "reserve_bytes") / (double)MIB);
    measurement_print_machine(measurement);
    putchar('\n');
    table_print(tours, tour_columns);
    puts("(pinned is what stays when one item is carried away from every tile)\n");
    table_print(json_object_get(measurement, "all_maps"), every_map_columns);
    putchar('\n');
    table_print(stages, stage_columns);
    puts("(fragmentation is the allocator's own figure; glibc's leaves out its chunks' headers)");
    json_decref(tours);
    json_decref(stages);
}
