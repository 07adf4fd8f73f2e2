/* Running the report's benchmarks, and writing the report as a page and as text. */
#include "server/lab/report/report.h"

#include "common/base/util.h"
#include "server/base/embed.h"
#include "server/base/json.h"
#include "server/lab/benchmarks/benchmarks.h"
#include "server/lab/harness/fixtures.h"

#include <string.h>

/* The page is one HTML file that needs no other. */

EMBED(report_html, "server/lab/report/page/report.html");
EMBED(report_style, "server/lab/report/page/report.css");
EMBED(report_charts, "server/lab/report/page/charts.js");
EMBED(report_script, "server/lab/report/page/report.js");

/* The data stands in a script element, which `</script>` in a map's name would end. JSON has `<`
 * only within strings, so it can always be escaped. */
static int append_escaped(const char *text, size_t size, void *buffer)
{
    for (size_t i = 0; i < size; i++) {
        if (text[i] == '<')
            fb_buffer_puts(buffer, "\\u003c");
        else
            fb_buffer_append(buffer, &text[i], 1);
    }
    return 0;
}

/* Appends the template up to `slot`, and moves `*rest` past that. */
static void advance_to(const char *slot, const char **rest, struct fb_buffer *page)
{
    const char *found = strstr(*rest, slot);
    fb_buffer_append(page, *rest, (size_t)(found - *rest));
    *rest = found + strlen(slot);
}

/* The two modules are joined into one script, so report.js loses its import of charts.js. */
static const char *after_import(const char *script)
{
    static const char end[] = "from \"./charts.js\";";
    return strstr(script, end) + strlen(end);
}

static bool render(const json_t *report, struct fb_buffer *page)
{
    const char *rest = report_html;
    advance_to("{{style}}", &rest, page);
    fb_buffer_puts(page, report_style);
    advance_to("{{data}}", &rest, page);
    int status = json_dump_callback(report, append_escaped, page, JSON_REAL_PRECISION(9));
    advance_to("{{script}}", &rest, page);
    fb_buffer_puts(page, report_charts);
    fb_buffer_puts(page, after_import(report_script));
    fb_buffer_puts(page, rest);
    return status == 0 && !page->failed;
}

static bool write_page(const json_t *report, const char *path, struct fb_error *error)
{
    struct fb_buffer page = {0};
    bool ok = (render(report, &page) || fb_fail_memory(error)) && output_write(path, &page, error);
    fb_buffer_free(&page);
    return ok;
}

/* The text. */

enum { MEASURE_WIDTH = 36, FIGURE_WIDTH = 11 };

static void print_figures(const char *label, const json_t *finding, const char *key)
{
    const json_t *figure;
    size_t i;
    printf("%-*s", MEASURE_WIDTH, label);
    json_array_foreach (json_object_get(finding, "figures"), i, figure)
        printf(" %*s",
               MAX(FIGURE_WIDTH, (int)strlen(backend_short_name(field_text(figure, "backend")))),
               backend_short_name(field_text(figure, key)));
    putchar('\n');
}

void report_print(const json_t *report)
{
    const json_t *verdict = json_object_get(report, "verdict"), *each;
    const json_t *findings = json_object_get(verdict, "findings");
    size_t i;
    puts(field_text(verdict, "headline"));
    json_array_foreach (json_object_get(verdict, "reasons"), i, each)
        puts(json_string_value(each));
    if (*field_text(verdict, "policy"))
        puts(field_text(verdict, "policy"));
    if (*field_text(verdict, "run_instead"))
        printf("For more samples, run this on a quiet machine:\n  %s\n",
               field_text(verdict, "run_instead"));

    putchar('\n');
    print_figures("means", json_array_get(findings, 0), "backend");
    json_array_foreach (findings, i, each) {
        print_figures(field_text(each, "measure"), each, "text");
        if (strcmp(field_text(each, "outcome"), "alone") != 0)
            printf("  %s\n", field_text(each, "text"));
    }
    if (json_object_get(json_object_get(report, "replay"), "advice")) {
        putchar('\n');
        replay_print(json_object_get(report, "replay"));
    }
}

/* Quotes the word for a shell, if it needs that. */
static void append_word(struct fb_buffer *command, const char *word)
{
    static const char plain[] =
        "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-+=.,:/@%";
    if (*word && word[strspn(word, plain)] == '\0') {
        fb_buffer_printf(command, " %s", word);
        return;
    }
    fb_buffer_puts(command, " '");
    for (; *word; word++) {
        if (*word == '\'')
            fb_buffer_puts(command, "'\\''");
        else
            fb_buffer_append(command, word, 1);
    }
    fb_buffer_puts(command, "'");
}

static void append_option(struct fb_buffer *command, const char *option, const char *value)
{
    append_word(command, option);
    append_word(command, value);
}

/* The shell command that runs `plan` with the same config and backends. */
static json_t *command_for(const struct bench *bench, const struct report_plan *plan)
{
    const struct config_source *source = bench->source;
    struct fb_buffer command = {0};
    fb_buffer_puts(&command, "firebreak bench report");
    if (plan->quick)
        append_word(&command, "--quick");
    if (plan->repeat > 1)
        fb_buffer_printf(&command, " --repeat %ld", plan->repeat);
    if (source->file)
        append_option(&command, "--config", source->file);
    for (size_t i = 0; i < source->override_count; i++)
        append_option(&command, source->overrides[i].option, source->overrides[i].text);
    for (size_t i = 0; !bench->has_all_backends && i < bench->backend_count; i++)
        append_option(&command, "--backend", bench->backends[i]->name);
    if (strcmp(plan->output, REPORT_DEFAULT_OUTPUT) != 0)
        append_option(&command, "--output", plan->output);
    if (plan->trace)
        append_option(&command, "--replay", plan->trace);
    if (plan->budget)
        append_option(&command, "--budget", config_size_text(plan->budget).text);
    if (plan->map)
        append_word(&command, plan->map);
    json_t *text = json_text(fb_buffer_text(&command), MASK_CONTROLS);
    fb_buffer_free(&command);
    return text;
}

/* The benchmarks. */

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

    /* load_measure() changes the config's cache, which the later benchmarks must not inherit. */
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
                               .with_heaps = true,
                               .quick = plan->quick};
    return alloc_measure(bench, &alloc, error);
}

/* The policy is judged on one backend, since loads and bytes are the same on each. */
static json_t *run_replay(struct bench *bench, const struct report_plan *plan,
                          struct fb_error *error)
{
    struct replay_plan replay = {.trace = plan->trace,
                                 .crowd = USUAL_CROWD,
                                 .sweeps = (const char *[]){"swap.timeout=10s,60s,5m,15m,off"},
                                 .sweep_count = 1,
                                 .budget = plan->budget,
                                 .runs = 1};
    /* Ten minutes cannot tell the longer timeouts apart. */
    static const char *const short_sweep[] = {"swap.timeout=10s,60s,5m"};
    if (plan->quick && !plan->trace) {
        replay.crowd = (struct crowd_plan){.players = 5, .seconds = 600, .seed = 1};
        replay.sweeps = short_sweep;
    }
    struct bench alone = *bench;
    alone.backends[0] = bench->has_all_backends ? bench->config.backend : bench->backends[0];
    alone.backend_count = 1;
    *alone.scratch = '\0';
    json_t *measurement = replay_measure(&alone, &replay, error);
    bench_close(&alone);
    return measurement;
}

static const struct part {
    const char *name, *activity;
    json_t *(*run)(struct bench *bench, const struct report_plan *plan, struct fb_error *error);
} parts[] = {
    {"replay", "replaying a trace under several timeouts", run_replay},
    {"load", "timing map loads", run_load},
    {"compiled", "timing compiled loads", run_compiled},
    {"storm", "timing ticks in a swap storm", run_storm},
    {"memory", "loading every map", run_memory},
    {"rss", "watching resident memory on a tour", run_rss},
    {"host", "timing the example host", run_host},
    {"alloc", "timing the allocators", run_alloc},
};

/* FB_INVALID means that a benchmark cannot run on this world, so it is left out. Any other failure
 * ends the report, as does a fault in the user's own trace. */
static bool run_parts(struct bench *bench, const struct report_plan *plan, json_t *report,
                      struct fb_error *error)
{
    for (size_t i = 0; i < COUNT_OF(parts); i++) {
        progress_note("[%zu/%zu] %s", i + 1, COUNT_OF(parts), parts[i].activity);
        json_t *measurement = parts[i].run(bench, plan, error);
        if (!measurement &&
            (error->status != FB_INVALID || (parts[i].run == run_replay && plan->trace)))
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
    json_t *report = measurement_new(
        "report", json_pack("{s:s, s:s, s:o, s:I, s:b}", "version", PACKAGE_VERSION, "date", date,
                            "world", json_text(bench->config.world_path, MASK_CONTROLS), "maps",
                            (json_int_t)maps, "quick", plan->quick));
    json_object_del(report, "results");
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
    json_object_set_new(verdict, "run_instead", more > 0 ? command_for(bench, &next) : json_null());
    const json_t *replay = json_object_get(report, "replay"),
                 *advice = json_object_get(replay, "advice");
    const json_t *chosen =
        json_array_get(json_object_get(replay, "results"), (size_t)field_number(advice, "result"));
    if (advice)
        json_object_set_new(verdict, "policy",
                            json_sprintf("The replay favours %s%s.", field_text(chosen, "scenario"),
                                         plan->trace ? ""
                                         : plan->quick
                                             ? ", but on ten made-up minutes of five players"
                                             : ", on a made-up hour"));
    json_object_set_new(report, "verdict", verdict);
}

json_t *report_measure(struct bench *bench, const struct report_plan *plan, struct fb_error *error)
{
    /* The page's name is tried first, so that a bad one does not waste the benchmarks' time. */
    struct map_choice maps = {0};
    bool ok = output_check(plan->output, error) &&
              choose_map(&maps, &bench->config, plan->map, NULL, error);
    struct report_plan settled = *plan;
    settled.map = maps.target;
    json_t *report = new_report(bench, plan, maps.all.count);
    ok = ok && run_parts(bench, &settled, report, error);
    fb_map_list_free(&maps.all);
    if (ok) {
        conclude(bench, plan, report);
        ok = write_page(report, plan->output, error);
    }
    if (ok)
        progress_note("wrote %s", plan->output);
    return keep_json_if(ok, report);
}
