/* The latency test: taking its samples, and comparing the backends. */
#include "bench/load.h"

/* About what an evening's play leaves on a busy map. */
enum { CHANGED_SQUARES = 50 };

/* Makes the store that the samples will find, and loads the maps once, which warms the disk cache
 * and shows any fault in them here and not once per sample. */
static bool prepare(const struct config *config, const struct load_plan *plan,
                    struct fb_error *error)
{
    struct fb_folder *folder = config_open_folder(config, NULL, error);
    struct fb_world *world = folder ? bench_open_world(config, folder, error) : NULL;
    struct fb_site *site = world ? bench_hold(world, plan->map, error) : NULL;
    bool ok = site != NULL;
    for (int edge = 0; ok && plan->neighbours && edge < FB_EDGES; edge++)
        ok = !fb_site_map(site)->tiles[edge] ||
             bench_hold(world, fb_site_map(site)->tiles[edge], error);
    for (site = NULL; ok && plan->from_store && (site = fb_world_next_site(world, site));)
        if (fb_site_map(site))
            bench_change_squares(world, fb_site_map(site), CHANGED_SQUARES);

    if (world && !ok && !fb_folder_has(folder, plan->map)) {
        struct fb_buffer hint = {0};
        config_suggest_map(folder, plan->map, &hint);
        fb_fail(error, FB_NOT_FOUND, "there is no map `%s` in %s%s", plan->map,
                fb_folder_maps(folder), fb_buffer_text(&hint));
        fb_buffer_free(&hint);
    }
    struct fb_error later;
    if (world)
        ok = fb_world_close(world, ok ? error : &later) && ok;
    fb_folder_close(folder);
    return ok;
}

static bool take_sample(struct bench *bench, const struct load_plan *plan, json_t *report,
                        size_t backend, struct fb_error *error)
{
    const char *arguments[10] = {"bench", "load", "--sample", plan->map, "--set", "swap.reset=off"};
    size_t count = 6;
    if (plan->neighbours)
        arguments[count++] = "--neighbours";
    if (plan->after_release)
        arguments[count++] = "--after-release";
    json_t *sample =
        bench_spawn(bench, arguments, bench->backends[backend], bench->config.state, error);
    if (!sample)
        return false;

    json_t *result = json_array_get(json_object_get(report, "results"), backend);
    bench_append(result, "samples_us", bench_number(sample, "us"));
    bench_append(result, "request_us", bench_number(sample, "request_us"));
    bench_append(result, "page_faults", bench_number(sample, "page_faults"));
    json_object_set(result, "objects", json_object_get(sample, "objects"));
    json_object_set(result, "maps", json_object_get(sample, "maps"));
    json_decref(sample);
    return true;
}

static void add_statistics(json_t *report)
{
    json_t *results = json_object_get(report, "results"), *result;
    const json_t *first = json_array_get(results, 0);
    struct summary baseline = bench_summarise(first, "samples_us");
    size_t i;
    json_array_foreach (results, i, result) {
        struct summary s = bench_summarise(result, "samples_us");
        json_object_update_new(result,
                               json_pack("{s:i, s:f, s:f, s:f, s:f, s:f}", "n", (int)s.n, "min_us",
                                         s.min, "max_us", s.max, "median_us", s.median, "mean_us",
                                         s.mean, "stddev_us", s.stddev));
        struct difference d = stats_compare(&baseline, &s);
        if (i > 0)
            json_object_set_new(result, "difference",
                                json_pack("{s:O, s:f, s:f, s:f, s:f, s:b}", "from",
                                          json_object_get(first, "backend"), "us", d.absolute,
                                          "margin_us", d.absolute_margin, "percent", d.percent,
                                          "margin_percent", d.percent_margin, "proven", d.proven));
    }
}

static void print_table(const json_t *report)
{
    const json_t *results = json_object_get(report, "results"), *result;
    printf("%s%s%s%s: %.0f objects, in microseconds\n", bench_text(report, "map"),
           json_is_true(json_object_get(report, "neighbours")) ? " and its neighbours" : "",
           json_is_true(json_object_get(report, "from_store")) ? ", from the store" : "",
           json_is_true(json_object_get(report, "after_release")) ? ", after a release" : "",
           bench_number(json_array_get(results, 0), "objects"));
    bench_print_machine(report);
    printf("\n%-9s %4s %9s %9s %9s %9s %8s %7s %9s\n", "backend", "N", "min", "max", "median",
           "mean", "stddev", "faults", "request");
    size_t i;
    json_array_foreach (results, i, result)
        printf("%-9s %4.0f %9.1f %9.1f %9.1f %9.1f %8.1f %7.0f %9.1f\n",
               bench_text(result, "backend"), bench_number(result, "n"),
               bench_number(result, "min_us"), bench_number(result, "max_us"),
               bench_number(result, "median_us"), bench_number(result, "mean_us"),
               bench_number(result, "stddev_us"), bench_summarise(result, "page_faults").median,
               bench_summarise(result, "request_us").median);
    puts("(faults and request are medians; request adds the hand-over between threads)");

    json_array_foreach (results, i, result) {
        const json_t *d = json_object_get(result, "difference");
        if (d)
            printf("\n%s against %s: %s at 95%% confidence\n  %+.1f +/- %.1f us\n  %+.1f%% +/- "
                   "%.1f%%\n",
                   bench_text(result, "backend"), bench_text(d, "from"),
                   json_is_true(json_object_get(d, "proven")) ? "Difference"
                                                              : "No difference proven",
                   bench_number(d, "us"), bench_number(d, "margin_us"), bench_number(d, "percent"),
                   bench_number(d, "margin_percent"));
    }
}

bool bench_load(struct bench *bench, const struct load_plan *plan, struct fb_error *error)
{
    if (!bench_scratch(bench, bench->config.state, error) || !prepare(&bench->config, plan, error))
        return false;

    json_t *report = bench_report("load");
    json_object_update_new(report,
                           json_pack("{s:s?, s:b, s:b, s:b, s:I}", "map", plan->map, "neighbours",
                                     plan->neighbours, "from_store", plan->from_store,
                                     "after_release", plan->after_release, "reserve_bytes",
                                     (json_int_t)bench->config.heap.reserve));
    for (size_t i = 0; i < bench->backend_count; i++)
        bench_add_result(report, json_pack("{s:s}", "backend", bench->backends[i]->name));

    /* The backends take turns, so that a slow spell of the machine falls on them all alike. */
    bool ok = true;
    for (long run = 0; ok && run < plan->runs; run++) {
        bench_progress("run %ld of %ld", run + 1, plan->runs);
        for (size_t i = 0; ok && i < bench->backend_count; i++)
            ok = take_sample(bench, plan, report, i, error);
    }
    if (ok)
        add_statistics(report);
    return bench_deliver(bench, report, ok, print_table);
}
