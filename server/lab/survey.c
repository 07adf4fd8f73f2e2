#include "server/lab/survey.h"

#include "common/base/util.h"
#include "server/base/json.h"
#include "server/lab/alloc.h"
#include "server/lab/load.h"
#include "server/lab/page.h"
#include "server/lab/rss.h"
#include "server/lab/storm.h"
#include "server/lab/verdict.h"

/* The storm runs in real time, and nearly all of a 120 ms tick would be spent waiting. */
enum { STORM_TICK_MS = 40 };

static json_t *run_load(struct bench *bench, const struct survey_plan *plan, struct fb_error *error)
{
    struct load_plan load = {.maps = &plan->map, .map_count = 1, .runs = plan->quick ? 3 : 40};
    return load_measure(bench, &load, error);
}

static json_t *run_storm(struct bench *bench, const struct survey_plan *plan,
                         struct fb_error *error)
{
    struct storm_plan storm = {
        .map = plan->map, .idle_maps = plan->quick ? 20 : 500, .runs = plan->quick ? 1 : 3};
    int64_t configured = bench->config.tick;
    bench->config.tick = MIN(configured, STORM_TICK_MS);
    json_t *report = storm_measure(bench, &storm, error);
    json_object_set_new(report, "tick_ms", json_integer(bench->config.tick));
    bench->config.tick = configured;
    return report;
}

static json_t *run_rss(struct bench *bench, const struct survey_plan *plan, struct fb_error *error)
{
    static const char *const release_after[] = {"10s"};
    struct rss_plan rss = {.tiles = plan->quick ? 4 : 49,
                           .tours = 1,
                           .release_after = release_after,
                           .settings = COUNT_OF(release_after)};
    return rss_measure(bench, &rss, error);
}

static json_t *run_alloc(struct bench *bench, const struct survey_plan *plan,
                         struct fb_error *error)
{
    struct alloc_plan alloc = {.runs = plan->quick ? 3 : 5,
                               .most_aligned = plan->quick ? 1000 : 200000,
                               .quick = plan->quick};
    return alloc_measure(bench, &alloc, error);
}

static const struct part {
    const char *name, *activity;
    json_t *(*run)(struct bench *bench, const struct survey_plan *plan, struct fb_error *error);
} parts[] = {
    {"load", "timing map loads", run_load},
    {"storm", "timing ticks in a swap storm", run_storm},
    {"rss", "watching resident memory", run_rss},
    {"alloc", "timing the allocators", run_alloc},
};

/* A benchmark that has no use for this world fails with FB_INVALID. Any other failure is real. */
static bool run_parts(struct bench *bench, const struct survey_plan *plan, json_t *survey,
                      struct fb_error *error)
{
    for (size_t i = 0; i < COUNT_OF(parts); i++) {
        bench_note("[%zu/%zu] %s", i + 1, COUNT_OF(parts), parts[i].activity);
        json_t *report = parts[i].run(bench, plan, error);
        if (!report && error->status != FB_INVALID)
            return false;
        if (!report) {
            report = json_pack("{s:o}", "left_out", json_text(error->message, MASK_CONTROLS));
            bench_note("leaving out %s: %s", parts[i].name, bench_text(report, "left_out"));
        }
        json_object_set_new(survey, parts[i].name, report);
    }
    return true;
}

static json_t *new_survey(const struct bench *bench, const struct survey_plan *plan, size_t maps)
{
    char date[32];
    struct tm now;
    strftime(date, sizeof date, "%Y-%m-%d %H:%M UTC", gmtime_r(&(time_t){time(NULL)}, &now));
    json_t *survey = bench_report("report");
    json_object_del(survey, "results");
    json_object_update_new(survey, json_pack("{s:s, s:s, s:o, s:I, s:b}", "version",
                                             PACKAGE_VERSION, "date", date, "world",
                                             json_text(bench->config.world_path, MASK_CONTROLS),
                                             "maps", (json_int_t)maps, "quick", plan->quick));
    return survey;
}

static void print_verdict(const json_t *survey)
{
    const json_t *verdict = json_object_get(survey, "verdict"), *finding;
    size_t i;
    json_array_foreach (json_object_get(verdict, "findings"), i, finding)
        printf("On %s, %s.\n", bench_text(finding, "measure"), bench_text(finding, "text"));
    printf("\n%s\n", bench_text(verdict, "headline"));
}

bool bench_survey(struct bench *bench, const struct survey_plan *plan, struct fb_error *error)
{
    struct survey_plan settled = *plan;
    struct fb_map_list maps = {0};
    struct fb_folder *folder = page_check_destination(plan->output, error)
                                   ? config_open_folder(&bench->config, NULL, error)
                                   : NULL;
    bool ok = folder && fb_folder_list(folder, &maps, error);
    if (ok && !settled.map)
        settled.map = bench_largest_map(folder, &maps, error);
    fb_folder_close(folder);

    json_t *survey = new_survey(bench, plan, maps.count);
    ok = ok && settled.map && run_parts(bench, &settled, survey, error);
    fb_map_list_free(&maps);
    if (ok) {
        json_object_set_new(survey, "verdict", verdict_reach(survey));
        ok = page_write(survey, plan->output, error);
    }
    if (ok)
        bench_note("wrote %s", plan->output);
    return bench_deliver(bench, survey, ok, print_verdict);
}
