/* The memory benchmark: choosing its tiles, running its processes, and comparing them. */
#include "server/lab/rss.h"

#include "common/base/array.h"
#include "common/base/util.h"
#include "server/lab/json_fields.h"
#include "server/lab/measurement.h"
#include "server/lab/outdoors.h"
#include "server/lab/progress.h"

#include <math.h>
#include <string.h>

/* The tours keep maps for no longer than they must, whatever the config says. */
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

/* Appends the paths of a square of tiles around the start map, or around Scorn. */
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

static json_t *spawn(struct bench *bench, const struct fb_backend *backend, const char *const *head,
                     size_t head_count, const string_array *tail, struct fb_error *error)
{
    char state[PATH_MAX];
    string_array arguments = {0};
    for (size_t i = 0; i < head_count; i++)
        array_push(&arguments, head[i]);
    for (size_t i = 0; i < tail->count; i++)
        array_push(&arguments, tail->items[i]);
    array_push(&arguments, NULL);
    json_t *result =
        (!arguments.failed || fb_fail_memory(error)) && bench_scratch(bench, state, error)
            ? bench_spawn(bench, arguments.items, backend, state, error)
            : NULL;
    array_free(&arguments);
    json_object_set_new(result, "backend", json_string(backend->name));
    return result;
}

static json_t *load_every_map(struct bench *bench, const struct fb_backend *backend, long swaps,
                              struct fb_error *error)
{
    char count[24];
    snprintf(count, sizeof count, "%ld", swaps);
    progress_show("%s: loading every map", backend->name);
    const char *const head[] = {"bench", "rss", "--sample", "--swaps", count, TOUR_SETTINGS};
    return spawn(bench, backend, head, COUNT_OF(head), &(string_array){0}, error);
}

static bool measure_backend(struct bench *bench, const struct fb_backend *backend,
                            const struct rss_plan *plan, const string_array *tiles,
                            json_t *measurement, struct fb_error *error)
{
    char tours[24], setting[128];
    snprintf(tours, sizeof tours, "%ld", plan->tours);
    for (size_t i = 0; i < plan->settings; i++) {
        progress_show("%s: touring with release_after %s", backend->name, plan->release_after[i]);
        snprintf(setting, sizeof setting, "allocator.release_after=%s", plan->release_after[i]);
        const char *const head[] = {"bench", "rss",   "--sample", "--tours",
                                    tours,   "--set", setting,    TOUR_SETTINGS};
        json_t *result = spawn(bench, backend, head, COUNT_OF(head), tiles, error);
        if (!result)
            return false;
        json_object_set_new(result, "release_after", json_string(plan->release_after[i]));
        measurement_add_result(measurement, result);
    }

    json_t *result = load_every_map(bench, backend, plan->swaps, error);
    return result && json_array_append_new(json_object_get(measurement, "all_maps"), result) == 0;
}

static double mebibytes(const json_t *object, const char *key)
{
    return field_number(object, key) / (double)MIB;
}

static void print_tour(const json_t *result)
{
    const json_t *afters = json_object_get(result, "after_each_tour_bytes"),
                 *carrying = json_object_get(result, "carrying");
    double start = mebibytes(result, "start_bytes"), peak = mebibytes(result, "peak_bytes");
    double first = json_number_value(json_array_get(afters, 0)) / (double)MIB;
    double last =
        json_number_value(json_array_get(afters, json_array_size(afters) - 1)) / (double)MIB;
    printf("%-9s %7s %6.1f %7.1f %6.1f %8.0f%% %10.1f %8.2f\n", field_text(result, "backend"),
           field_text(result, "release_after"), start, peak - start, first,
           measurement_returned(start, peak, first), last,
           mebibytes(carrying, "after_bytes") - mebibytes(carrying, "before_bytes"));
}

static void print_stages(const json_t *result)
{
    const json_t *stage;
    size_t i;
    json_array_foreach (json_object_get(result, "stages"), i, stage) {
        double live = mebibytes(stage, "live_bytes"), wasted = mebibytes(stage, "wasted_bytes");
        printf("%-9s %-15s %7.0f %9.1f %9.1f %13.1f%%\n", field_text(result, "backend"),
               field_text(stage, "stage"), field_number(stage, "maps"), live,
               mebibytes(stage, "resident_bytes"), wasted > 0 ? 100 * wasted / (live + wasted) : 0);
    }
}

static void print_table(const json_t *measurement)
{
    printf("Resident memory in MiB, touring %.0f tiles %.0f times; the start includes a reserve of "
           "%.1f\n",
           field_number(measurement, "tiles"), field_number(measurement, "tours"),
           mebibytes(measurement, "reserve_bytes"));
    measurement_print_machine(measurement);
    printf("\n%-9s %7s %6s %7s %6s %9s %10s %8s\n", "backend", "release", "start", "growth",
           "after", "returned", "last tour", "pinned");
    const json_t *result;
    size_t i;
    json_array_foreach (json_object_get(measurement, "results"), i, result)
        print_tour(result);
    puts("(pinned is what stays when one item is carried away from every tile)");

    printf("\n%-9s %7s %9s %9s %6s %9s\n", "backend", "maps", "objects", "resident", "after",
           "returned");
    json_array_foreach (json_object_get(measurement, "all_maps"), i, result) {
        double peak = mebibytes(result, "peak_bytes"), after = mebibytes(result, "after_bytes");
        printf("%-9s %7.0f %9.0f %9.1f %6.1f %8.0f%%\n", field_text(result, "backend"),
               field_number(result, "maps"), field_number(result, "objects"), peak, after,
               measurement_returned(mebibytes(result, "start_bytes"), peak, after));
    }

    printf("\n%-9s %-15s %7s %9s %9s %14s\n", "backend", "stage", "maps", "live", "resident",
           "fragmentation");
    json_array_foreach (json_object_get(measurement, "all_maps"), i, result)
        print_stages(result);
    puts("(fragmentation is the allocator's own figure; glibc's leaves out its chunks' headers)");
}

json_t *rss_measure(struct bench *bench, const struct rss_plan *plan, struct fb_error *error)
{
    struct outdoors outdoors = {0};
    string_array tiles = {0};
    struct fb_folder *folder = config_open_folder(&bench->config, NULL, error);
    bool ok = folder && outdoors_load(&outdoors, folder, error);
    if (ok) {
        /* A missing start map is no error here: the tour is then centred
         * elsewhere. */
        config_check_start(&bench->config, folder, false, error);
        choose_tiles(&outdoors, bench->config.start_map, plan->tiles, &tiles);
    }
    fb_folder_close(folder);

    json_t *measurement = measurement_new("rss");
    json_object_update_new(measurement,
                           json_pack("{s:I, s:i, s:I, s:[]}", "tiles", (json_int_t)tiles.count,
                                     "tours", (int)plan->tours, "reserve_bytes",
                                     (json_int_t)bench->config.heap.reserve, "all_maps"));
    for (size_t i = 0; ok && i < bench->backend_count; i++)
        ok = measure_backend(bench, bench->backends[i], plan, &tiles, measurement, error);
    array_free(&tiles);
    outdoors_free(&outdoors);
    return keep_json_if(ok, measurement);
}

json_t *rss_measure_every_map(struct bench *bench, long runs, struct fb_error *error)
{
    static const char *const figures[] = {"start_bytes", "peak_bytes", "after_bytes"};
    json_t *measurement = measurement_new("memory");
    bool ok = true;
    for (size_t i = 0; ok && i < bench->backend_count; i++) {
        json_t *result = json_pack("{s:s}", "backend", bench->backends[i]->name);
        for (long run = 0; ok && run < runs; run++) {
            json_t *sample = load_every_map(bench, bench->backends[i], 0, error);
            ok = sample != NULL;
            for (size_t figure = 0; figure < COUNT_OF(figures); figure++)
                field_append(result, figures[figure], field_number(sample, figures[figure]));
            json_object_set(measurement, "maps", json_object_get(sample, "maps"));
            json_object_set(measurement, "objects", json_object_get(sample, "objects"));
            json_decref(sample);
        }
        measurement_add_result(measurement, result);
    }
    return keep_json_if(ok, measurement);
}

bool bench_rss(struct bench *bench, const struct rss_plan *plan, struct fb_error *error)
{
    json_t *measurement = rss_measure(bench, plan, error);
    return measurement_deliver(bench, measurement, measurement != NULL, print_table);
}
