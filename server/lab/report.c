#include "server/lab/report.h"

#include "common/base/util.h"
#include "server/base/json.h"
#include "server/lab/alloc.h"
#include "server/lab/host.h"
#include "server/lab/json_fields.h"
#include "server/lab/load.h"
#include "server/lab/measurement.h"
#include "server/lab/progress.h"
#include "server/lab/report_html.h"
#include "server/lab/report_text.h"
#include "server/lab/rss.h"
#include "server/lab/setup.h"
#include "server/lab/storm.h"
#include "server/lab/verdict.h"

/* The storm runs in real time, and nearly all of a 120 ms tick would be spent waiting. */
enum { STORM_TICK_MS = 40 };

static long count_runs(const struct report_plan *plan, long if_quick, long otherwise)
{
    return (plan->quick ? if_quick : otherwise) * plan->repeat;
}

static json_t *time_loads(struct bench *bench, const struct report_plan *plan, bool compiled,
                          struct fb_error *error)
{
    struct load_plan load = {
        .maps = &plan->map, .map_count = 1, .runs = count_runs(plan, 3, 40), .compiled = compiled};

    /* It chooses its own cache, which the benchmarks after it must not inherit. */
    struct config configured = bench->config;
    json_t *measurement = load_measure(bench, &load, error);
    bench->config.cache = configured.cache;
    return measurement;
}

static json_t *run_load(struct bench *bench, const struct report_plan *plan, struct fb_error *error)
{
    return time_loads(bench, plan, false, error);
}

static json_t *run_compiled(struct bench *bench, const struct report_plan *plan,
                            struct fb_error *error)
{
    return time_loads(bench, plan, true, error);
}

static json_t *run_storm(struct bench *bench, const struct report_plan *plan,
                         struct fb_error *error)
{
    struct storm_plan storm = {
        .map = plan->map, .idle_maps = plan->quick ? 20 : 500, .runs = count_runs(plan, 1, 5)};
    int64_t configured = bench->config.tick;
    bench->config.tick = MIN(configured, STORM_TICK_MS);
    json_t *measurement = storm_measure(bench, &storm, error);
    json_object_set_new(measurement, "tick_ms", json_integer(bench->config.tick));
    bench->config.tick = configured;
    return measurement;
}

static json_t *run_rss(struct bench *bench, const struct report_plan *plan, struct fb_error *error)
{
    static const char *const release_after[] = {"10s"};
    struct rss_plan rss = {.tiles = plan->quick ? 4 : 49,
                           .tours = 1,
                           .release_after = release_after,
                           .settings = COUNT_OF(release_after)};
    return rss_measure(bench, &rss, error);
}

static json_t *run_memory(struct bench *bench, const struct report_plan *plan,
                          struct fb_error *error)
{
    return rss_measure_every_map(bench, count_runs(plan, 2, 3), error);
}

static json_t *run_host(struct bench *bench, const struct report_plan *plan, struct fb_error *error)
{
    struct host_plan host = {.maps = plan->quick ? 4 : 65, .runs = count_runs(plan, 1, 5)};
    return host_measure(bench, &host, error);
}

static json_t *run_alloc(struct bench *bench, const struct report_plan *plan,
                         struct fb_error *error)
{
    struct alloc_plan alloc = {.runs = count_runs(plan, 3, 5),
                               .most_aligned = plan->quick ? 1000 : 200000,
                               .quick = plan->quick};
    return alloc_measure(bench, &alloc, error);
}

static const struct part {
    const char *name, *activity;
    json_t *(*run)(struct bench *bench, const struct report_plan *plan, struct fb_error *error);
} parts[] = {
    {"load", "timing map loads", run_load},
    {"compiled", "timing compiled loads", run_compiled},
    {"storm", "timing ticks in a swap storm", run_storm},
    {"memory", "loading every map", run_memory},
    {"rss", "watching resident memory on a tour", run_rss},
    {"host", "timing the example host", run_host},
    {"alloc", "timing the allocators", run_alloc},
};

/* FB_INVALID means that a benchmark cannot run on this world, so it is left out. Any other failure
 * ends the report. */
static bool run_parts(struct bench *bench, const struct report_plan *plan, json_t *report,
                      struct fb_error *error)
{
    for (size_t i = 0; i < COUNT_OF(parts); i++) {
        progress_note("[%zu/%zu] %s", i + 1, COUNT_OF(parts), parts[i].activity);
        json_t *measurement = parts[i].run(bench, plan, error);
        if (!measurement && error->status != FB_INVALID)
            return false;
        if (!measurement) {
            measurement = json_pack("{s:o}", "left_out", json_text(error->message, MASK_CONTROLS));
            progress_note("leaving out %s: %s", parts[i].name, field_text(measurement, "left_out"));
        }
        json_object_set_new(report, parts[i].name, measurement);
    }
    return true;
}

static json_t *new_report(const struct bench *bench, const struct report_plan *plan, size_t maps)
{
    char date[32];
    struct tm now;
    strftime(date, sizeof date, "%Y-%m-%d %H:%M UTC", gmtime_r(&(time_t){time(NULL)}, &now));
    json_t *report = measurement_new("report");
    json_object_del(report, "results");
    json_object_update_new(report, json_pack("{s:s, s:s, s:o, s:I, s:b}", "version",
                                             PACKAGE_VERSION, "date", date, "world",
                                             json_text(bench->config.world_path, MASK_CONTROLS),
                                             "maps", (json_int_t)maps, "quick", plan->quick));
    return report;
}

/* Adds the verdict, with the command to run instead if it lacks samples. */
static void conclude(const struct bench *bench, const struct report_plan *plan, json_t *report)
{
    json_t *verdict = verdict_reach(report);
    long more = (long)field_number(verdict, "more_samples");
    struct report_plan next = *plan;
    next.quick = false;
    next.repeat = plan->quick ? 1 : MIN(plan->repeat * more, REPORT_MOST_REPEATS);
    json_object_set_new(verdict, "run_instead",
                        more > 0 ? report_text_command(bench, &next) : json_null());
    json_object_set_new(report, "verdict", verdict);
}

bool bench_report(struct bench *bench, const struct report_plan *plan, struct fb_error *error)
{
    struct report_plan settled = *plan;
    struct fb_map_list maps = {0};
    struct fb_folder *folder = report_html_check_destination(plan->output, error)
                                   ? config_open_folder(&bench->config, NULL, error)
                                   : NULL;
    bool ok = folder && fb_folder_list(folder, &maps, error);
    if (ok && !settled.map)
        settled.map = setup_largest_map(folder, &maps, error);
    fb_folder_close(folder);

    json_t *report = new_report(bench, plan, maps.count);
    ok = ok && settled.map && run_parts(bench, &settled, report, error);
    fb_map_list_free(&maps);
    if (ok) {
        conclude(bench, plan, report);
        ok = report_html_write(report, plan->output, error);
    }
    if (ok)
        progress_note("wrote %s", plan->output);
    return measurement_deliver(bench, report, ok, report_text_print);
}
