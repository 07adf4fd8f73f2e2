/* `bench host`: the example host on a plain free list and on the slab. It measures how fast the
 * host builds its maps, how much memory they take, and how much comes back. It also sets
 * building from kinds and rows beside building attribute by attribute. */
#include "server/lab/benchmarks/benchmarks.h"

#include "common/base/util.h"
#include "docs/examples/host_game.h"
#include "server/base/json.h"
#include "server/base/system.h"
#include "server/lab/benchmarks/free_list.h"
#include "server/lab/harness/fixtures.h"

#include <stdio.h>

/* One sample, in a process of its own. Its clock is simulated, so it never waits. */

_Static_assert(offsetof(struct object, count) == offsetof(struct free_list_object, count) &&
                   offsetof(struct object, flags) == offsetof(struct free_list_object, flags) &&
                   (int)FLAG_FREED == (int)FREE_LIST_FREED,
               "the free list must find the host's fields");

/* About a second of play, in which the slab can fill its reserve again. */
enum { TICKS_PER_MAP = 8 };

/* One way to build the maps. The whole includes the loader's reading and freeing. */
struct way {
    int64_t build_ns, whole_ns;
    unsigned long objects;
};

struct host_run {
    struct host host; /* Its allocator is the slab, or NULL for the free list. */
    struct free_list list;
    int64_t now, tick_ms;
    long maps;
    const char *first_map;
    int64_t open_ns, first_load_ns, loads_ns, swap_out_ns, end_ticks_ns, longest_end_tick_ns;
    struct way by_attributes, by_rows;
};

struct object *host_new(struct host *host)
{
    return host->allocator ? fb_slab_new(host->allocator, &host_object_type)
                           : free_list_new(&CONTAINER_OF(host, struct host_run, host)->list,
                                           sizeof(struct object));
}

void host_free(struct host *host, struct object *object)
{
    if (host->allocator)
        fb_slab_free(host->allocator, &host_object_type, object);
    else
        free_list_free(&CONTAINER_OF(host, struct host_run, host)->list, object);
}

struct object *host_get(const struct host *host, struct reference reference)
{
    return host->allocator ? fb_slab_get(host->allocator, reference.object, reference.count)
                           : host_read_raw(reference);
}

static int64_t since(int64_t began)
{
    return clock_ns(CLOCK_MONOTONIC) - began;
}

static void pass_ticks(struct host_run *run, int64_t ticks)
{
    while (ticks-- > 0) {
        host_take_turns(&run->host);
        if (!run->host.allocator)
            continue;
        int64_t began = clock_ns(CLOCK_MONOTONIC);
        fb_slab_end_tick(run->host.allocator, run->now += run->tick_ms);
        int64_t cost = since(began);
        run->end_ticks_ns += cost;
        run->longest_end_tick_ns = MAX(run->longest_end_tick_ns, cost);
    }
}

/* Only the host's own work is timed. A map that the loader refuses is passed over. */
static bool visit(struct host_run *run, struct fb_loader *loader, const char *path,
                  struct fb_error *error)
{
    struct fb_rows *rows = fb_rows_open(loader, path, error);
    if (!rows)
        return error->status != FB_NO_MEMORY;
    int64_t began = clock_ns(CLOCK_MONOTONIC);
    bool ok = host_add_rows(&run->host, rows) || fb_fail_memory(error);
    run->loads_ns += since(began);
    fb_rows_close(rows);
    if (run->maps++ == 0) {
        run->first_load_ns = run->loads_ns;
        run->first_map = path;
    }
    pass_ticks(run, TICKS_PER_MAP);
    return ok;
}

/* Returns false if the map was not built. */
static bool time_way(struct host_run *run, struct way *way, struct fb_loader *loader,
                     const char *path, struct fb_error *error)
{
    int64_t began = clock_ns(CLOCK_MONOTONIC);
    struct fb_rows *rows = way == &run->by_rows ? fb_rows_open(loader, path, error) : NULL;
    struct fb_map *map = way == &run->by_rows ? NULL : fb_loader_load(loader, path, error);
    if (!rows && !map)
        return false;
    int64_t read = clock_ns(CLOCK_MONOTONIC);
    bool ok = rows ? host_add_rows(&run->host, rows) : host_add_map(&run->host, map);
    way->build_ns += since(read);
    fb_rows_close(rows);
    fb_map_free(map);
    way->whole_ns += since(began);
    way->objects += run->host.objects;
    host_swap_out(&run->host);
    return ok || fb_fail_memory(error);
}

/* The two ways take turns to go first, because the second finds the processor's cache warm. */
static bool visit_both_ways(struct host_run *run, struct fb_loader *loader, const char *path,
                            struct fb_error *error)
{
    struct way *ways[] = {&run->by_attributes, &run->by_rows};
    if (!time_way(run, ways[run->maps % 2], loader, path, error) ||
        !time_way(run, ways[1 - run->maps % 2], loader, path, error))
        return error->status != FB_NO_MEMORY;
    run->maps++;
    return true;
}

typedef bool map_visitor(struct host_run *run, struct fb_loader *loader, const char *path,
                         struct fb_error *error);

/* Takes the maps in the order of their paths, from the start map on and then from the first. */
static bool load_maps(struct host_run *run, const struct config *config,
                      const struct fb_folder *folder, const struct fb_map_list *list, long wanted,
                      map_visitor *visitor, struct fb_error *error)
{
    size_t first = 0;
    run->maps = 0;
    while (first < list->count && strcmp(list->paths[first], config->start_map) != 0)
        first++;
    struct fb_loader *loader = fb_loader_open(&(struct fb_loader_options){.folder = folder}, error);
    bool ok = loader != NULL;
    for (size_t i = 0; ok && i < list->count && run->maps < wanted; i++)
        ok = visitor(run, loader, list->paths[(first + i) % list->count], error);
    fb_loader_close(loader);
    return ok && (run->maps > 0 || fb_fail(error, FB_NOT_FOUND, "there is no map that loads in %s",
                                           fb_folder_maps(folder)));
}

static void swap_out_and_wait(struct host_run *run, int64_t release_after, size_t peak_bytes)
{
    int64_t began = clock_ns(CLOCK_MONOTONIC);
    host_swap_out(&run->host);
    run->swap_out_ns = since(began);

    /* Wait out `release_after`, and then a tick for each MiB. The slab gives back more than that in
     * a tick, so it will have finished. */
    pass_ticks(run, (release_after == FB_NEVER ? 0 : release_after / run->tick_ms) + TICKS_PER_MAP +
                        (int64_t)(peak_bytes / MIB));
}

static json_t *figures(const struct host_run *run, double start, double peak, double after)
{
    int64_t total_ns = run->open_ns + run->loads_ns + run->swap_out_ns + run->end_ticks_ns;
    json_t *all =
        json_pack("{s:f, s:f, s:f, s:f, s:f, s:f, s:f, s:f, s:f, s:f, s:f}", "open_us",
                  to_us(run->open_ns), "first_load_us", to_us(run->first_load_ns), "loads_us",
                  to_us(run->loads_ns), "swap_out_us", to_us(run->swap_out_ns), "end_ticks_us",
                  to_us(run->end_ticks_ns), "longest_end_tick_us", to_us(run->longest_end_tick_ns),
                  "total_us", to_us(total_ns), "start_bytes", start, "peak_bytes", peak,
                  "after_bytes", after, "returned_percent", percent_returned(start, peak, after));
    if (!run->host.allocator)
        json_object_update_new(all,
                               json_pack("{s:f, s:f, s:f, s:f}", "build_by_attributes_us",
                                         to_us(run->by_attributes.build_ns), "build_by_rows_us",
                                         to_us(run->by_rows.build_ns), "whole_by_attributes_us",
                                         to_us(run->by_attributes.whole_ns), "whole_by_rows_us",
                                         to_us(run->by_rows.whole_ns)));
    return all;
}

static json_t *measure(struct host_run *run, const struct config *config,
                       const struct fb_folder *folder, const struct fb_map_list *list, long maps,
                       struct fb_error *error)
{
    size_t start = system_resident_bytes();
    if (!load_maps(run, config, folder, list, maps, visit, error))
        return NULL;
    size_t peak = system_resident_bytes();
    json_int_t objects = (json_int_t)run->host.objects;
    swap_out_and_wait(run, config->policy.release_after, peak);
    size_t after = system_resident_bytes();

    /* The free list now has memory for every map, so neither way pays for page faults. */
    if (!run->host.allocator && !load_maps(run, config, folder, list, maps, visit_both_ways, error))
        return NULL;
    if (run->by_attributes.objects != run->by_rows.objects) {
        fb_fail(error, FB_INVALID, "the two ways to build the maps made different objects");
        return NULL;
    }
    return json_pack("{s:{s:o, s:I, s:I, s:i}, s:o}", "work", "map",
                     json_text(run->first_map, MASK_CONTROLS), "maps", (json_int_t)run->maps,
                     "objects", objects, "size", (int)sizeof(struct object), "figures",
                     figures(run, (double)start, (double)peak, (double)after));
}

json_t *host_sample(struct config *config, long maps, bool on_free_list, struct fb_error *error)
{
    struct host_run run = {.tick_ms = config->tick};
    struct fb_map_list list = {0};
    struct fb_folder *folder = config_open_folder(config, NULL, error);
    bool ok = folder && fb_folder_list(folder, &list, error);

    /* A missing start map is no error here: the maps are then taken from the first. */
    if (ok)
        config_check_start(config, folder, false, error);
    if (ok && !on_free_list) {
        struct fb_allocator_settings settings = {config->backend, config->heap,
                                                 config->policy.release_after};
        int64_t began = clock_ns(CLOCK_MONOTONIC);
        ok = (run.host.allocator = fb_slab_open(&host_object_type, &settings, error)) != NULL;
        run.open_ns = since(began);
    }
    json_t *sample = ok ? measure(&run, config, folder, &list, maps, error) : NULL;

    host_swap_out(&run.host);
    fb_slab_close(run.host.allocator);
    free_list_close(&run.list);
    fb_map_list_free(&list);
    fb_folder_close(folder);
    return sample;
}

/* The benchmark. */

struct host_trial {
    struct bench *bench;
    long maps;
};

/* A NULL backend is the free list. */
static json_t *sample_backend(void *context, const struct fb_backend *backend, size_t lacks_reserve,
                              struct fb_error *error)
{
    const struct host_trial *host = context;
    struct short_text maps = fbi_short_text("--maps=%ld", host->maps);
    struct sample_command command = {
        .benchmark = "host",
        .options = {maps.text, backend ? NULL : "--free-list",
                    lacks_reserve ? "--set=allocator.reserve=off" : NULL}};
    return sample_in_new_process(host->bench, backend ? backend : host->bench->config.backend,
                                 &command, error);
}

/* Crossfire's developers found these in 2020: calloc's extra time over the free list's. */
#define PERCENT_IN_2020 10.9
#define MARGIN_IN_2020 4.7

static json_t *describe_difference(const json_t *free_list, const json_t *calloc, const char *key)
{
    struct sample_summary before = field_summarise(free_list, key),
                          after = field_summarise(calloc, key);
    struct difference d = stats_compare(&before, &after);
    return json_pack("{s:f, s:f, s:o?, s:o?, s:b}", "us", d.absolute, "margin_us",
                     d.absolute_margin, "percent", json_real(d.percent), "margin_percent",
                     before.n > 1 ? json_real(d.percent_margin) : NULL, "proven", d.proven);
}

/* The reserve takes the first load's page faults before the clock starts, and 2020's calloc had no
 * such help. So the comparison has a contender of its own. */
static void add_control(struct trial *trial, const struct bench *bench)
{
    const struct fb_backend *calloc = fb_backend_find("calloc");
    for (size_t i = 0; i < bench->backend_count; i++) {
        if (bench->backends[i] != calloc)
            continue;
        json_object_set_new(trial->measurement, "controls", json_array());
        trial_add(trial, json_object_get(trial->measurement, "controls"), calloc, true,
                  json_pack("{s:s}", "scenario", "no reserve"));
        return;
    }
}

static void compare_calloc(json_t *measurement)
{
    const json_t *free_list = json_array_get(json_object_get(measurement, "results"), 0),
                 *calloc = json_array_get(json_object_get(measurement, "controls"), 0);
    if (calloc)
        json_object_set_new(measurement, "calloc_against_free_list",
                            json_pack("{s:o, s:o, s:{s:f, s:f}}", "first_load",
                                      describe_difference(free_list, calloc, "first_load_us"),
                                      "loads", describe_difference(free_list, calloc, "loads_us"),
                                      "in_2020", "percent", PERCENT_IN_2020, "margin_percent",
                                      MARGIN_IN_2020));
}

json_t *host_measure(struct bench *bench, const struct host_plan *plan, struct fb_error *error)
{
    /* A bad world is the user's mistake, and should not be reported as a failed sample. */
    struct fb_folder *folder = config_open_folder(&bench->config, NULL, error);
    if (!folder)
        return NULL;
    fb_folder_close(folder);

    json_t *measurement = measurement_new("host", json_pack("{s:i}", "runs", (int)plan->runs));
    struct host_trial host = {bench, plan->maps};
    struct trial trial = {.sample = sample_backend, .context = &host, .measurement = measurement};
    trial_add(&trial, json_object_get(measurement, "results"), NULL, 0,
              json_pack("{s:s}", "backend", "free list"));
    trial_add_backends(&trial, bench, NULL);
    add_control(&trial, bench);
    bool ok = trial_run(&trial, plan->runs, error);
    compare_calloc(measurement);
    return keep_json_if(ok, measurement);
}

static void print_difference(const char *name, const json_t *difference)
{
    printf("%-20s %+6.1f%%", name, field_number(difference, "percent"));
    if (json_is_null(json_object_get(difference, "margin_percent")))
        puts(" (an interval needs --runs 2 or more)");
    else if (!json_object_get(difference, "us"))
        printf(" +/- %.1f%%\n", field_number(difference, "margin_percent"));
    else
        printf(" +/- %.1f%%, or %+.0f +/- %.0f us%s\n", field_number(difference, "margin_percent"),
               field_number(difference, "us"), field_number(difference, "margin_us"),
               field_flag(difference, "proven") ? "" : "; not proven");
}

static void print_calloc(const json_t *comparison)
{
    if (!comparison)
        return;
    puts("\ncalloc's time against the free list's, with Student's interval at 95% confidence");
    print_difference("first load", json_object_get(comparison, "first_load"));
    print_difference("all loads", json_object_get(comparison, "loads"));
    print_difference("Crossfire, in 2020", json_object_get(comparison, "in_2020"));
    puts("(2020's is of one load of Scorn, parsing included, which makes the share smaller.\n"
         " As then, this calloc has no reserve, unlike the one in the tables)");
}

static void print_ways(const json_t *free_list, const char *name, const char *by_attributes,
                       const char *by_rows)
{
    double slow = field_summarise(free_list, by_attributes).median;
    double fast = field_summarise(free_list, by_rows).median;
    printf("%-26s %13.3f %11.3f %7.2fx\n", name, slow / 1000, fast / 1000, slow / fast);
}

void host_print(const json_t *measurement)
{
    static const struct column times[] = {
        {"milliseconds", "backend", cell_backend, -12, 0},
        {"open", "open_us", cell_us_as_ms, 11, 3},
        {"first load", "first_load_us", cell_us_as_ms, 11, 3},
        {"all loads", "loads_us", cell_us_as_ms, 11, 3},
        {"swap-out", "swap_out_us", cell_us_as_ms, 11, 3},
        {"tick ends", "end_ticks_us", cell_us_as_ms, 11, 3},
        {"longest end", "longest_end_tick_us", cell_us_as_ms, 11, 3},
        {"total", "total_us", cell_us_as_ms, 11, 3},
        {0},
    };
    static const struct column memory[] = {
        {"RSS in MiB", "backend", cell_backend, -12, 0},
        {"start", "start_bytes", cell_mebibytes, 11, 1},
        {"peak", "peak_bytes", cell_mebibytes, 11, 1},
        {"after", "after_bytes", cell_mebibytes, 11, 1},
        {"returned", "returned_percent", cell_percent, 11, 0},
        {0},
    };
    printf("The example host, with %.0f maps from %s and %.0f objects of %.0f bytes; medians of "
           "%.0f\n",
           field_number(measurement, "maps"), field_text(measurement, "map"),
           field_number(measurement, "objects"), field_number(measurement, "size"),
           field_number(measurement, "runs"));
    measurement_print_machine(measurement);
    putchar('\n');
    table_print(json_object_get(measurement, "results"), times);
    puts("(total is open, all loads, swap-out and the ends of all ticks)\n");
    table_print(json_object_get(measurement, "results"), memory);
    puts("(returned is of the growth, so it passes 100% if the reserve or the start-up's memory "
         "goes too)");

    const json_t *free_list = json_array_get(json_object_get(measurement, "results"), 0);
    printf("\n%-26s %13s %11s %8s\n", "milliseconds, warm", "by attributes", "by rows", "gain");
    print_ways(free_list, "building the objects", "build_by_attributes_us", "build_by_rows_us");
    print_ways(free_list, "with parsing the text", "whole_by_attributes_us", "whole_by_rows_us");
    print_calloc(json_object_get(measurement, "calloc_against_free_list"));
}
