#include "server/lab/gate.h"

#include "common/base/util.h"
#include "server/base/text.h"
#include "server/lab/saved.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

/* The config's durations are whole milliseconds, and most loads take less than one. */
bool gate_set_budget(struct gate *gate, const char *text, struct fb_error *error)
{
    static const struct {
        const char *name;
        double microseconds;
    } units[] = {{"us", 1}, {"\u00b5s", 1}, {"ms", 1e3}, {"s", 1e6}};
    char *unit;
    double number = strtod(text, &unit);
    unit += strspn(unit, " ");
    for (size_t i = 0; i < COUNT_OF(units); i++)
        if (strcmp(unit, units[i].name) == 0)
            gate->budget_us = number * units[i].microseconds;
    return (isfinite(gate->budget_us) && gate->budget_us > 0) ||
           fb_fail(error, FB_INVALID,
                   "--budget %s: expected a time above zero, such as 250us, 2ms or 1s", text);
}

bool gate_set_baseline(struct gate *gate, const char *path, const struct load_plan *plan,
                       struct fb_error *error)
{
    gate->baseline_path = path;
    gate->baseline = saved_read(path, error);
    if (!gate->baseline)
        return false;
    if (strcmp(bench_text(gate->baseline, "series"), "samples_us") != 0)
        return fb_fail(error, FB_INVALID, "%s: it is not the output of `bench load --json`", path);

    const struct {
        const char *key, *option;
        bool planned;
    } modes[] = {{"neighbours", "--neighbours", plan->neighbours},
                 {"from_store", "--from-store", plan->from_store},
                 {"after_release", "--after-release", plan->after_release}};
    for (size_t i = 0; i < COUNT_OF(modes); i++)
        if (bench_flag(json_object_get(gate->baseline, "report"), modes[i].key) != modes[i].planned)
            return fb_fail(error, FB_INVALID, "%s: it was measured %s %s, unlike this run", path,
                           modes[i].planned ? "without" : "with", modes[i].option);
    return true;
}

void gate_close(struct gate *gate)
{
    json_decref(gate->baseline);
    gate->baseline = NULL;
}

/* Takes `message`. */
static void add_failure(json_t *failures, const char *kind, const json_t *result, json_t *message)
{
    json_array_append_new(failures, json_pack("{s:s, s:s, s:s, s:o}", "kind", kind, "map",
                                              bench_text(result, "map"), "label",
                                              bench_text(result, "label"), "message", message));
}

static void check_budget(const struct gate *gate, const json_t *result, json_t *failures)
{
    double median = bench_number(result, "median_us");
    if (gate->budget_us > 0 && median > gate->budget_us)
        add_failure(failures, "budget", result,
                    json_sprintf("over budget: the median is %.1f us, and the budget %.10g us",
                                 median, gate->budget_us));
}

/* Returns whether the baseline has enough of the same load for a regression to be provable. */
static bool check_baseline(const struct gate *gate, const json_t *result, json_t *failures)
{
    const json_t *set =
        saved_find(gate->baseline, bench_text(result, "map"), bench_text(result, "label"));
    if (!set)
        return false;
    struct summary before = bench_summarise(set, "samples"),
                   now = bench_summarise(result, "samples_us");
    struct difference d = stats_compare(&before, &now);
    if (d.proven && d.absolute - d.absolute_margin > before.mean * (double)gate->tolerance / 100)
        add_failure(failures, "regression", result,
                    json_sprintf("regression at 95%% confidence: the mean went from %.1f to %.1f "
                                 "us, up by %.1f +/- %.1f us (%.1f%%)",
                                 before.mean, now.mean, d.absolute, d.absolute_margin, d.percent));
    return before.n + now.n > 2;
}

bool gate_judge(const struct gate *gate, json_t *report, struct fb_error *error)
{
    json_t *failures = json_array(), *result;
    size_t i, judged = 0;
    json_array_foreach (json_object_get(report, "results"), i, result) {
        check_budget(gate, result, failures);
        judged += check_baseline(gate, result, failures);
    }
    json_object_update_new(report, json_pack("{s:o, s:I}", "failures", failures,
                                             "judged_by_baseline", (json_int_t)judged));

    /* A gate that looked at nothing must not pass for one that found nothing. */
    return !gate->baseline || judged > 0 ||
           fb_fail(error, FB_INVALID,
                   "%s: nothing to compare: it must have these maps on these backends, and it or "
                   "this run must have --runs of 2 or more",
                   gate->baseline_path);
}

bool gate_announce(const struct gate *gate, const json_t *report)
{
    const json_t *failures = json_object_get(report, "failures"), *failure;
    size_t i, results = json_array_size(json_object_get(report, "results"));
    json_array_foreach (failures, i, failure)
        bench_note("%s on %s: %s", bench_text(failure, "map"), bench_text(failure, "label"),
                   bench_text(failure, "message"));
    size_t judged = (size_t)bench_number(report, "judged_by_baseline");
    if (gate->baseline && judged < results)
        bench_note("the baseline could judge only %zu of %zu results", judged, results);
    if (json_array_size(failures) > 0)
        return false;
    if (gate->budget_us > 0)
        bench_note("within the budget of %s", text_nanoseconds(gate->budget_us * 1e3).text);
    if (gate->baseline)
        bench_note("no regression proven");
    return true;
}
