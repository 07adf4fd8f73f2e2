/* The budget and the baseline that `bench load` passes or fails by. */
#include "server/lab/benchmarks/benchmarks.h"

#include "common/base/util.h"
#include "server/base/text.h"

#include <math.h>
#include <string.h>

/* The config's parser of durations counts whole milliseconds, and most loads take less than one. */
bool load_criteria_set_budget(struct load_criteria *criteria, const char *text,
                              struct fb_error *error)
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
            criteria->budget_us = number * units[i].microseconds;
    return (isfinite(criteria->budget_us) && criteria->budget_us > 0) ||
           fb_fail(error, FB_INVALID,
                   "--budget %s: expected a time above zero, such as 250us, 2ms or 1s", text);
}

bool load_criteria_set_baseline(struct load_criteria *criteria, const char *path,
                                const struct load_plan *plan, struct fb_error *error)
{
    criteria->baseline_path = path;
    criteria->baseline = sample_file_read(path, (struct column_choice){0}, error);
    if (!criteria->baseline)
        return false;
    if (!json_object_get(
            json_array_get(
                json_object_get(json_object_get(criteria->baseline, "measurement"), "results"), 0),
            "samples_us"))
        return fb_fail(error, FB_INVALID, "%s: it is not the output of `bench load --json`", path);

    const struct {
        const char *key, *option;
        bool planned;
    } modes[] = {{"neighbours", "--neighbours", plan->neighbours},
                 {"from_store", "--from-store", plan->from_store},
                 {"compiled", "--compiled", plan->compiled},
                 {"cold", "--cold", plan->cold},
                 {"state", "--state", plan->state != NULL},
                 {"after_release", "--after-release", plan->after_release}};
    for (size_t i = 0; i < COUNT_OF(modes); i++)
        if (field_flag(json_object_get(criteria->baseline, "measurement"), modes[i].key) !=
            modes[i].planned)
            return fb_fail(error, FB_INVALID, "%s: it was measured %s %s, unlike this run", path,
                           modes[i].planned ? "without" : "with", modes[i].option);
    return true;
}

void load_criteria_close(struct load_criteria *criteria)
{
    json_decref(criteria->baseline);
    criteria->baseline = NULL;
}

/* The failure takes over the reference to `message`. */
static void add_failure(json_t *failures, const char *kind, const json_t *result, json_t *message)
{
    json_array_append_new(failures, json_pack("{s:s, s:s, s:s, s:o}", "kind", kind, "map",
                                              field_text(result, "map"), "label",
                                              field_text(result, "label"), "message", message));
}

static void check_budget(const struct load_criteria *criteria, const json_t *result,
                         json_t *failures)
{
    double median = field_number(result, "median_us");
    if (criteria->budget_us > 0 && median > criteria->budget_us)
        add_failure(failures, "budget", result,
                    json_sprintf("over budget: the median is %.1f us, and the budget %.10g us",
                                 median, criteria->budget_us));
}

/* Returns whether the baseline has this map and backend, with enough samples for a t-test. */
static bool check_baseline(const struct load_criteria *criteria, const json_t *result,
                           json_t *failures)
{
    json_t *like = json_pack("{s:s, s:s}", "map", field_text(result, "map"), "contender",
                             field_text(result, "label"));
    const json_t *set = sample_file_find(criteria->baseline, like);
    json_decref(like);
    if (!set)
        return false;
    struct sample_summary before = field_summarise(set, "samples"),
                          now = field_summarise(result, "samples_us");
    struct difference d = stats_compare(&before, &now);
    struct rank_test ranks = field_rank_test(set, "samples", 1 + (double)criteria->tolerance / 100,
                                             result, "samples_us");
    if (d.proven &&
        d.absolute - d.absolute_margin > before.mean * (double)criteria->tolerance / 100)
        add_failure(failures, "regression", result,
                    json_sprintf("regression at 95%% confidence: the mean went from %.1f to %.1f "
                                 "us, up by %.1f +/- %.1f us (%.1f%%)",
                                 before.mean, now.mean, d.absolute, d.absolute_margin, d.percent));
    else if (ranks.proven && ranks.share_higher > 0.5)
        add_failure(
            failures, "regression", result,
            json_sprintf(
                "regression by the rank test (p = %.2g): the median went from %.1f to %.1f us",
                ranks.p, before.median, now.median));
    else if (ranks.too_few && before.max > before.high_fence)
        progress_note(
            "%s on %s: the baseline's outlier of %.1f us can hide a regression from so few "
            "samples; give --runs 4 or more",
            field_text(result, "map"), field_text(result, "label"), before.max);
    return before.n + now.n > 2;
}

bool load_criteria_judge(const struct load_criteria *criteria, json_t *measurement,
                         struct fb_error *error)
{
    json_t *failures = json_array(), *result;
    size_t i, judged = 0;
    json_array_foreach (json_object_get(measurement, "results"), i, result) {
        check_budget(criteria, result, failures);
        judged += check_baseline(criteria, result, failures);
    }
    json_object_update_new(measurement, json_pack("{s:o, s:I}", "failures", failures,
                                                  "judged_by_baseline", (json_int_t)judged));

    note_differences(json_object_get(measurement, "notes"),
                     json_object_get(criteria->baseline, "measurement"), measurement);

    /* A baseline that matches no result must not count as a pass. */
    return !criteria->baseline || judged > 0 ||
           fb_fail(error, FB_INVALID,
                   "%s: nothing to compare: it must have these maps on these backends, and it or "
                   "this run must have --runs of 2 or more",
                   criteria->baseline_path);
}

bool load_criteria_announce(const struct load_criteria *criteria, const json_t *measurement)
{
    const json_t *failures = json_object_get(measurement, "failures"), *failure;
    size_t i, results = json_array_size(json_object_get(measurement, "results"));
    json_array_foreach (failures, i, failure)
        progress_note("%s on %s: %s", field_text(failure, "map"), field_text(failure, "label"),
                      field_text(failure, "message"));
    size_t judged = (size_t)field_number(measurement, "judged_by_baseline");
    if (criteria->baseline && judged < results)
        progress_note("the baseline could judge only %zu of %zu results", judged, results);
    if (json_array_size(failures) > 0)
        return false;
    if (criteria->budget_us > 0)
        progress_note("within the budget of %s", text_nanoseconds(criteria->budget_us * 1e3).text);
    if (criteria->baseline)
        progress_note("no regression proven");
    return true;
}
