#include "server/lab/compare_files.h"

#include "server/lab/json_fields.h"
#include "server/lab/measurement.h"
#include "server/lab/sample_file.h"
#include "server/lab/sample_sets.h"

#include <string.h>

static size_t set_count(const json_t *saved)
{
    return json_array_size(json_object_get(saved, "sets"));
}

static void add_comparison(json_t *measurement, const json_t *baseline, const json_t *other)
{
    json_t *sets = json_pack("[o, o]", json_deep_copy(baseline), json_deep_copy(other));
    sample_sets_annotate(sets, &plain_keys);
    json_array_append_new(json_object_get(measurement, "comparisons"),
                          json_pack("{s:o}", "sets", sets));
}

/* If each file has one set, the two are compared whatever they measured, so that one backend can be
 * compared with another. */
static void pair_off(json_t *measurement, const json_t *baseline, const json_t *other)
{
    const json_t *set;
    size_t i;
    json_array_foreach (json_object_get(other, "sets"), i, set) {
        const json_t *match =
            set_count(baseline) == 1 && set_count(other) == 1
                ? json_array_get(json_object_get(baseline, "sets"), 0)
                : sample_file_find(baseline, field_text(set, "map"), field_text(set, "subject"));
        if (match)
            add_comparison(measurement, match, set);
    }
    size_t pairs = json_array_size(json_object_get(measurement, "comparisons"));
    json_int_t unmatched = (json_int_t)(set_count(baseline) + set_count(other) - 2 * pairs);
    json_object_set_new(measurement, "unmatched", json_integer(unmatched > 0 ? unmatched : 0));
}

static void print_subject(const json_t *set)
{
    const char *map = field_text(set, "map");
    printf("%s%s%s", map, *map ? " on " : "",
           field_text(set, *field_text(set, "subject") ? "subject" : "label"));
}

static void print_heading(const json_t *sets, const char *unit)
{
    const json_t *baseline = json_array_get(sets, 0), *other = json_array_get(sets, 1);
    print_subject(baseline);
    if (strcmp(field_text(baseline, "subject"), field_text(other, "subject")) != 0 ||
        strcmp(field_text(baseline, "map"), field_text(other, "map")) != 0) {
        fputs(" against ", stdout);
        print_subject(other);
    }
    printf(", in %s\n", unit);
}

static void print_table(const json_t *measurement)
{
    const json_t *comparison;
    size_t i;
    json_array_foreach (json_object_get(measurement, "comparisons"), i, comparison) {
        if (i > 0)
            putchar('\n');
        if (*field_text(measurement, "unit"))
            print_heading(json_object_get(comparison, "sets"), field_text(measurement, "unit"));
        sample_sets_print(json_object_get(comparison, "sets"), &plain_keys);
    }
    if (field_number(measurement, "unmatched") > 0)
        printf("\nResults left out, as only one file has them: %.0f\n",
               field_number(measurement, "unmatched"));
}

static bool are_commensurable(const json_t *baseline, const json_t *other)
{
    const char *before = field_text(baseline, "series"), *after = field_text(other, "series");
    return !*before || !*after || strcmp(before, after) == 0;
}

bool bench_compare(const struct bench *bench, const char *baseline_path, const char *other_path,
                   struct fb_error *error)
{
    json_t *baseline = sample_file_read(baseline_path, error);
    json_t *other = baseline ? sample_file_read(other_path, error) : NULL;
    json_t *measurement = json_pack("{s:s, s:O*, s:[]}", "benchmark", "compare", "unit",
                                    json_object_get(other, "unit"), "comparisons");
    if (other && are_commensurable(baseline, other))
        pair_off(measurement, baseline, other);
    bool ok = other &&
              (json_array_size(json_object_get(measurement, "comparisons")) > 0 ||
               fb_fail(error, FB_INVALID, "%s and %s have no benchmark, map and backend in common",
                       baseline_path, other_path));
    json_decref(baseline);
    json_decref(other);
    return measurement_deliver(bench, measurement, ok, print_table);
}
